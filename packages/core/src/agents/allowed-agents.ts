import { type CardWarning, nameKey } from '@a2a-hub/contracts/agents';
import type { ChangedApiKey, CreatedApiKey, KeyChange, KeyInput } from '@a2a-hub/contracts/keys';
import { say } from '@a2a-hub/contracts/reasons';
import { type Actor, requireTenant } from '../platform/actor.ts';
import { HubError } from '../platform/errors.ts';
import type { Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { changeKey, createKey, getKey } from '../tenants/index.ts';
import { audienceOf, canSee } from './listings.ts';

const PATH = 'limits.allowed_agents';

async function visibleAgents(hub: Hub, actor: Actor, where: Prisma.AgentWhereInput): Promise<string[]> {
  const rows = await hub.db.agent.findMany({
    where: { ...where, status: { not: 'retired' } },
    select: { id: true, tenant_id: true, visibility: true, shared_with: true, review: true },
  });
  return rows.filter((row) => canSee(hub, actor, audienceOf(row))).map(({ id }) => id);
}

/** A name can pass to another tenant's agent, so the hub offers the ids and picks none. */
async function nameRefusal(hub: Hub, actor: Actor, name: string, index: number): Promise<HubError> {
  const key = nameKey(name);
  const OR = [{ public_name_key: key }, { tenant_id: actor.tenantId ?? '', tenant_name_key: key }];
  const agent_ids = await visibleAgents(hub, actor, { OR });
  const advice =
    agent_ids.length > 0 ? `Agents of that name: ${agent_ids.join(', ')}.` : 'Search for the agent to find its id.';
  const error = { path: `${PATH}.${index}`, message: `"${name}" is not an agent's id. ${advice}` };
  return new HubError('agent_id_expected', `${error.path}: ${error.message}`, { errors: [error], name, agent_ids });
}

/**
 * Refuses a name, which could never match. An unknown id is only warned of, since its agent may be shared with the
 * tenant later. What the key has stored passes, so that a key can be read and written back.
 */
async function vet(
  hub: Hub,
  actor: Actor,
  { limits }: KeyChange,
  stored: string[],
): Promise<{ warnings?: CardWarning[] }> {
  const given = limits?.allowed_agents ?? [];
  if (given.length === 0) return {};
  const name = given.find((entry) => !/^agt_\w+$/.test(entry) && !stored.includes(entry));
  if (name !== undefined) throw await nameRefusal(hub, actor, name, given.indexOf(name));
  const known = await visibleAgents(hub, actor, { id: { in: given } });
  const warnings = given.flatMap((id, index) => {
    const said = say('agent_unknown', { id });
    return known.includes(id) ? [] : [{ code: 'agent_unknown', path: `${PATH}.${index}`, ...said }];
  });
  return warnings.length > 0 ? { warnings } : {};
}

export async function createVettedKey(hub: Hub, actor: Actor, input: KeyInput): Promise<CreatedApiKey> {
  requireTenant(actor, 'admin');
  const doubts = await vet(hub, actor, input, []);
  return { ...(await createKey(hub, actor, input)), ...doubts };
}

export async function changeVettedKey(
  hub: Hub,
  actor: Actor,
  keyId: string,
  change: KeyChange,
): Promise<ChangedApiKey> {
  const { limits } = await getKey(hub, actor, keyId);
  const doubts = await vet(hub, actor, change, limits.allowed_agents ?? []);
  return { ...(await changeKey(hub, actor, keyId, change)), ...doubts };
}
