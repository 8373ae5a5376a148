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

/** The active agent of exactly this name, among those that the caller may hire. */
export async function marketAgentNamed(hub: HubClient, name: string): Promise<string | undefined> {
  return idOfOnly(named((await hub.agents.search({ q: name, limit: 100 }).page()).items, name), name);
}

/** An id as it is, or the id for a name. The caller's own agents come first, since search leaves out paused ones. */
export async function agentIdOf(hub: HubClient, idOrName: string): Promise<string> {
  if (isAgentId(idOrName)) return idOrName;
  const own = hub.connection.hasKey ? await hub.agents.list({ limit: 100 }).toArray(1000) : [];
  const id = idOfOnly(named(own, idOrName), idOrName) ?? (await marketAgentNamed(hub, idOrName));
  if (id) return id;
  throw new UsageError(`No agent is named "${idOrName}". Find its name or id with \`a2a-hub search\`.`);
}
