import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { ApiKey, KeyChange, KeyInput, KeyQuery, KeyRotation, NewApiKey } from '@a2a-hub/contracts/keys';
import { say } from '@a2a-hub/contracts/reasons';
import { type GrantedScope, SCOPES } from '@a2a-hub/contracts/scopes';
import { recordAudit } from '../events/index.ts';
import { type Actor, readableTenant, requireTenant } from '../platform/actor.ts';
import { later, SECOND_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, invalidField, notFound } from '../platform/errors.ts';
import type { ApiKey as KeyRow, Prisma } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { newestFirst } from '../platform/pages.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { withdrawInvitationsBy } from './inviters.ts';
import { newKeySecret } from './key-secret.ts';
import { keyRows, type KeyTerms, startingTerms, termsOf } from './key-terms.ts';

const DEFAULT_SCOPES = SCOPES.filter((scope) => scope !== 'admin');

export function keyView(key: KeyRow): ApiKey {
  const { defaultBudget, limits } = termsOf(key);
  const amount = (micros: bigint | null): string | null => (micros === null ? null : formatAmount(micros));
  return {
    key_id: key.id,
    tenant_id: key.tenant_id,
    name: key.name,
    hint: key.hint,
    scopes: SCOPES.filter((scope) => key.scopes.includes('*') || key.scopes.includes(scope)),
    ...(key.project_id && { project_id: key.project_id }),
    default_budget: { amount: formatAmount(defaultBudget.micros), currency: defaultBudget.currency },
    limits: {
      currency: limits.currency,
      per_task: amount(limits.perTaskMicros),
      per_day: amount(limits.perDayMicros),
      per_month: amount(limits.perMonthMicros),
      approve_above: amount(limits.approveAboveMicros),
      allowed_agents: limits.allowedAgents,
      allowed_skills: limits.allowedSkills,
    },
    created_at: key.created_at.toISOString(),
    client: (key.client as ApiKey['client'] | null) ?? undefined,
    rotated_at: key.rotated_at?.toISOString() ?? null,
    revoked_at: key.revoked_at?.toISOString() ?? null,
  };
}

type TermColumns = Pick<
  Prisma.ApiKeyCreateManyInput,
  Extract<keyof KeyRow, `${string}_micros` | `${string}_currency` | 'allowed'>
>;

/** The columns for `terms` with a change laid over them: what it leaves out stays, and null lifts a limit. */
function termColumns(hub: Hub, terms: KeyTerms, { default_budget: budget, limits: given }: KeyChange): TermColumns {
  const { limits } = given === null ? startingTerms(terms.limits.currency) : terms;
  const changed = <Value>(next: Value | undefined, current: Value): Value => (next === undefined ? current : next);
  return {
    default_budget_micros: budget?.micros ?? terms.defaultBudget.micros,
    default_budget_currency: budget ? (budget.currency ?? hub.settings.HUB_CURRENCY) : terms.defaultBudget.currency,
    limits_currency: given?.currency ?? limits.currency,
    per_task_micros: changed(given?.per_task, limits.perTaskMicros),
    per_day_micros: changed(given?.per_day, limits.perDayMicros),
    per_month_micros: changed(given?.per_month, limits.perMonthMicros),
    approve_above_micros: changed(given?.approve_above, limits.approveAboveMicros),
    allowed: {
      agents: changed(given?.allowed_agents, limits.allowedAgents),
      skills: changed(given?.allowed_skills, limits.allowedSkills),
    },
  };
}

function storedScopes(scopes: GrantedScope[]): GrantedScope[] {
  const full = scopes.includes('*') || SCOPES.every((scope) => scopes.includes(scope));
  return full ? ['*'] : [...new Set(scopes)];
}

/** Records the key as it now stands, ends the invitations that it could not make, and has every process read it afresh. */
async function announce(hub: Hub, tx: Transaction, actor: Actor, action: string, key: KeyRow): Promise<ApiKey> {
  const view = keyView(key);
  const { amount, currency } = view.default_budget;
  const details = { name: view.name, scopes: view.scopes, default_budget: `${amount} ${currency}`, ...view.limits };
  await recordAudit(hub, tx, actor, { action, subject_id: key.id, tenant_id: key.tenant_id, details });
  if (key.revoked_at || !view.scopes.includes('admin'))
    await withdrawInvitationsBy(hub, tx, actor, key.tenant_id, `key:${key.id}`);
  afterCommit(tx, () => keyRows.forget(hub, key.id));
  return view;
}

/** Adds a key for a caller whose right to do so is already checked. */
export async function addKey(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  tenantId: string,
  input: KeyInput,
  confinement?: Pick<KeyRow, 'project_id' | 'maker_key_id'>,
): Promise<NewApiKey> {
  const id = newId('key');
  const { apiKey, ...secret } = newKeySecret(id);
  const key = await tx.apiKey.create({
    data: {
      id,
      tenant_id: tenantId,
      name: input.name,
      scopes: storedScopes(input.scopes ?? DEFAULT_SCOPES),
      created_at: hub.clock.now(),
      ...secret,
      ...confinement,
      ...termColumns(hub, startingTerms(input.default_budget?.currency ?? hub.settings.HUB_CURRENCY), input),
    },
  });
  return { ...(await announce(hub, tx, actor, 'key.created', key)), api_key: apiKey };
}

export async function createKey(hub: Hub, actor: Actor, input: KeyInput): Promise<NewApiKey> {
  const tenantId = requireTenant(actor, 'admin');
  return transact(hub, actor, (tx) => addKey(hub, tx, actor, tenantId, input));
}

/** `tenantId` narrows the operator's list to one tenant. */
export async function listKeys(hub: Hub, actor: Actor, query: KeyQuery, tenantId?: string): Promise<Page<ApiKey>> {
  const filter = {
    tenant_id: readableTenant(actor, 'admin') ?? tenantId,
    revoked_at: query.include_revoked ? undefined : null,
  };
  return newestFirst(
    query,
    (page) => hub.db.apiKey.findMany({ ...page, where: { ...page.where, ...filter } }),
    keyView,
  );
}

export async function getKey(hub: Hub, actor: Actor, keyId: string): Promise<ApiKey> {
  const tenantId = readableTenant(actor, 'admin');
  const key = await hub.db.apiKey.findFirst({ where: { id: keyId, tenant_id: tenantId } });
  if (!key) throw notFound('key');
  return keyView(key);
}

async function lockKey(tx: Transaction, keyId: string, tenantId: string | undefined): Promise<KeyRow> {
  await tx.$executeRaw`SELECT FROM api_keys WHERE id = ${keyId} FOR UPDATE`;
  const key = await tx.apiKey.findFirst({ where: { id: keyId, tenant_id: tenantId } });
  if (!key) throw notFound('key');
  return key;
}

async function lockWorkingKey(tx: Transaction, keyId: string, tenantId: string): Promise<KeyRow> {
  const key = await lockKey(tx, keyId, tenantId);
  if (key.revoked_at) throw new HubError('invalid_state', say('key_revoked'));
  return key;
}

export async function changeKey(hub: Hub, actor: Actor, keyId: string, change: KeyChange): Promise<ApiKey> {
  const tenantId = requireTenant(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    const key = await lockWorkingKey(tx, keyId, tenantId);
    const terms = termsOf(key);
    const scopes = change.scopes && storedScopes(change.scopes);
    if (key.project_id && scopes && scopes.toSorted().join() !== key.scopes.toSorted().join()) {
      throw invalidField('scopes', say('project_key_scopes'));
    }
    const data = { name: change.name, scopes, ...termColumns(hub, terms, change) };
    return announce(hub, tx, actor, 'key.changed', await tx.apiKey.update({ where: { id: keyId }, data }));
  });
}

/** Gives the key a new secret. Its id, limits and spending so far stay. */
export async function rotateKey(hub: Hub, actor: Actor, keyId: string, rotation: KeyRotation): Promise<NewApiKey> {
  const tenantId = requireTenant(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    const old = await lockWorkingKey(tx, keyId, tenantId);
    if (old.client) throw new HubError('invalid_state', say('grant_has_no_secret'));
    const now = hub.clock.now();
    const { apiKey, ...secret } = newKeySecret(keyId);
    const overlap =
      rotation.overlap_seconds > 0
        ? { previous_hash: old.secret_hash, previous_expires_at: later(now, rotation.overlap_seconds * SECOND_MS) }
        : { previous_hash: null, previous_expires_at: null };
    const key = await tx.apiKey.update({ where: { id: keyId }, data: { ...secret, ...overlap, rotated_at: now } });
    return { ...(await announce(hub, tx, actor, 'key.rotated', key)), api_key: apiKey };
  });
}

/** Revokes the keys of a project that has closed, or those that a revoked key made. */
export async function revokeProjectKeys(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  which: { project_id: string } | { maker_key_id: string },
): Promise<void> {
  const data = { revoked_at: hub.clock.now() };
  for (const key of await tx.apiKey.updateManyAndReturn({ where: { ...which, revoked_at: null }, data })) {
    await announce(hub, tx, actor, 'key.revoked', key);
  }
}

/** Ends the key, with its access tokens, console sessions and project keys. Doing it again changes nothing. */
export async function revokeKey(hub: Hub, actor: Actor, keyId: string): Promise<ApiKey> {
  const tenantId = readableTenant(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    const key = await lockKey(tx, keyId, tenantId);
    if (key.revoked_at) return keyView(key);
    const revoked = await tx.apiKey.update({ where: { id: keyId }, data: { revoked_at: hub.clock.now() } });
    await revokeProjectKeys(hub, tx, actor, { maker_key_id: keyId });
    return announce(hub, tx, actor, 'key.revoked', revoked);
  });
}
