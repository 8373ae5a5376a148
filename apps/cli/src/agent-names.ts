import { type Agent, nameKey } from '@a2a-hub/contracts/agents';
import type { HubClient } from '@a2a-hub/sdk/client';
import { UsageError } from './exit.ts';

export function isAgentId(text: string): boolean {
  return /^\s*agt_\w+\s*$/.test(text);
}

function named(agents: Agent[], name: string): Agent[] {
  return agents.filter((agent) => agent.status !== 'retired' && nameKey(agent.name) === nameKey(name));
}

function idOfOnly(agents: Agent[], name: string): string | undefined {
  const ids = agents.map(({ agent_id }) => agent_id);
  if (ids.length > 1) throw new UsageError(`Several agents are named "${name}". Give one id: ${ids.join(', ')}.`);
  return ids[0];
}

/** A listing that is hired only by its id still counts as a namesake, or a stranger could take what was meant for it. */
function idToHire(agents: Agent[], name: string): string | undefined {
  const id = idOfOnly(agents, name);
  if (agents[0]?.auto_match !== false) return id;
  throw new UsageError(`"${name}" is hired only by its id, so nothing was spent. If you mean it, give ${id}.`);
}

async function onMarket(hub: HubClient, name: string): Promise<Agent[]> {
  return named((await hub.agents.search({ q: name, limit: 100 }).page()).items, name);
}

/** The caller's own agents come first, since search leaves out paused ones. */
async function ownOrOnMarket(hub: HubClient, name: string): Promise<Agent[]> {
  const own = named(hub.connection.hasKey ? await hub.agents.list({ limit: 100 }).toArray(1000) : [], name);
  const agents = own.length > 0 ? own : await onMarket(hub, name);
  if (agents.length > 0) return agents;
  throw new UsageError(`No agent is named "${name}". Find its name or id with \`a2a-hub search\`.`);
}

/** The active agent of exactly this name, among those that the caller may hire by name. */
export async function marketAgentNamed(hub: HubClient, name: string): Promise<string | undefined> {
  return idToHire(await onMarket(hub, name), name);
}

/** An id as it is, or the id for a name. */
export async function agentIdOf(hub: HubClient, idOrName: string): Promise<string> {
  return isAgentId(idOrName) ? idOrName : idOfOnly(await ownOrOnMarket(hub, idOrName), idOrName)!;
}

/** As `agentIdOf`, for an agent that is to be paid or to see a task. */
export async function hiredAgentIdOf(hub: HubClient, idOrName: string): Promise<string> {
  return isAgentId(idOrName) ? idOrName : idToHire(await ownOrOnMarket(hub, idOrName), idOrName)!;
}
