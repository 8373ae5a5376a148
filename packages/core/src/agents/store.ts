import { nameKey } from '@a2a-hub/contracts/agents';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { type Actor, readableTenant, requireTenant } from '../platform/actor.ts';
import { postgresError, type Transaction } from '../platform/database.ts';
import { HubError, invalidField, notFound } from '../platform/errors.ts';
import { type Agent as AgentRow, type AgentVersion as VersionRow, Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { afterCommit } from '../platform/transaction.ts';
import { recordAudience } from './access.ts';
import { forgetListing } from './listings.ts';
import { vetName } from './names.ts';
import { announceReview, reviewAfter } from './review.ts';
import { forgetSecrets } from './secrets.ts';
import { recordStatus, statusOf } from './status.ts';
import { type VersionCause, type VersionDraft, versionRow } from './versions.ts';

export type { AgentRow };

function found(agent: AgentRow | null): AgentRow {
  if (!agent) throw notFound('agent');
  return agent;
}

/** An agent that the actor may change. Another tenant's looks the same as none. */
export async function ownedAgent(hub: Hub, actor: Actor, agentId: string): Promise<AgentRow> {
  const tenantId = requireTenant(actor, 'agents:write');
  return found(await hub.db.agent.findFirst({ where: { id: agentId, tenant_id: tenantId } }));
}

/** An agent whose private details the actor may read, as its owner or the operator. */
export async function managedAgent(hub: Hub, actor: Actor, agentId: string): Promise<AgentRow> {
  const tenantId = readableTenant(actor, 'read', 'agents:write');
  return found(await hub.db.agent.findFirst({ where: { id: agentId, tenant_id: tenantId } }));
}

/** Locks the listing until the commit. Every change of a listing, or of its health, takes this lock first. */
export async function lockAgent(tx: Transaction, agentId: string): Promise<AgentRow> {
  const [agent] = await tx.$queryRaw<AgentRow[]>`SELECT * FROM agents WHERE id = ${agentId} FOR NO KEY UPDATE`;
  return found(agent ?? null);
}

export function refuseRetired(agent: AgentRow): void {
  if (agent.status === 'retired') throw new HubError('invalid_state', say('retired_for_good'));
}

export function nameTaken(name: string): HubError {
  return invalidField('agent_name', say('name_taken', { name }), 'name_taken');
}

export function refuseTakenName(error: unknown, name: string): never {
  const { code, message } = postgresError(error);
  throw code === '23505' && message.includes('name_key') ? nameTaken(name) : error;
}

/** The keys under which a listing holds its name. A rejected one leaves the public name to others. */
export function nameKeys(
  agent: Pick<AgentRow, 'name' | 'visibility' | 'owner_state' | 'review'>,
): Pick<AgentRow, 'tenant_name_key' | 'public_name_key'> {
  const key = agent.owner_state === 'retired' ? null : nameKey(agent.name);
  return {
    tenant_name_key: key,
    public_name_key: agent.visibility === 'public' && agent.review !== 'rejected' ? key : null,
  };
}

/**
 * The one way to change a locked listing. It vets the name, derives the review, the status and the name's keys, records
 * a change of status or of audience, and has every process forget its copy. `reason` says why the status changed, where
 * the usual reason would mislead.
 */
export async function saveAgent(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  before: AgentRow,
  changes: Partial<AgentRow>,
  reason?: Said,
): Promise<AgentRow> {
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
  vetName(hub, { ...before, ...given }, before);
  Object.assign(given, await reviewAfter(hub, tx, before, { ...before, ...given }));
  const next = { ...before, ...given };
  const derived = statusOf(next);
  const said = reason ?? derived.reason;
  const data = {
    ...given,
    ...nameKeys(next),
    status: derived.status,
    status_reason: said?.message ?? null,
    status_why: said?.why ?? Prisma.DbNull,
    updated_at: hub.clock.now(),
  };
  const saved = await tx.agent
    .update({ where: { id: before.id }, data })
    .catch((error: unknown) => refuseTakenName(error, next.name));
  if (saved.status !== before.status) await recordStatus(hub, tx, actor, saved, before.status);
  if (saved.review === 'pending' && before.review !== 'pending') await announceReview(hub, tx, actor, saved);
  await recordAudience(hub, tx, before, saved);
  afterCommit(tx, () => Promise.all([forgetListing(hub, saved.id), forgetSecrets(hub, saved.id)]));
  return saved;
}

/** Stores the next version of a locked listing, without making it current. */
export async function addVersion(
  hub: Hub,
  tx: Transaction,
  agentId: string,
  draft: VersionDraft,
  cause: VersionCause,
): Promise<VersionRow> {
  const { _max: last } = await tx.agentVersion.aggregate({ where: { agent_id: agentId }, _max: { number: true } });
  const identity = { id: newId('ver'), agent_id: agentId, number: (last.number ?? 0) + 1, created_at: hub.clock.now() };
  const row = versionRow(draft, { ...identity, cause });
  await tx.agentVersion.createMany({ data: row });
  return row;
}

/** Retires a locked listing. Its credentials stay, since its open tasks still run to their end. */
export async function retire(hub: Hub, tx: Transaction, actor: Actor, agent: AgentRow, reason?: Said): Promise<void> {
  await saveAgent(hub, tx, actor, agent, { owner_state: 'retired' }, reason);
  await tx.agentHealth.updateMany({
    where: { agent_id: agent.id },
    data: { check_due_at: null, refresh_due_at: null, proof_due_at: null },
  });
}
