import { type Said, say } from '@a2a-hub/contracts/reasons';
import { type Actor, keyIdOf, requireTenant } from '../platform/actor.ts';
import { sharedCache } from '../platform/cache.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { ApiKey as KeyRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';

/** What a key may spend. Null is no limit. */
export interface KeyTerms {
  defaultBudget: { micros: bigint; currency: string };
  /** Of a project's key: the key that made it, which its spending counts against too. */
  makerKeyId: string | null;
  limits: {
    currency: string;
    perTaskMicros: bigint | null;
    perDayMicros: bigint | null;
    perMonthMicros: bigint | null;
    approveAboveMicros: bigint | null;
    allowedAgents: string[] | null;
    allowedSkills: string[] | null;
  };
}

/** The default budget of a new key, and of a person in the console: one unit of the hub's currency. */
export const STARTING_BUDGET_MICROS = 1_000_000n;

export const keyRows = sharedCache<KeyRow>('key', (hub, id) => hub.db.apiKey.findUnique({ where: { id } }));

export function termsOf(key: KeyRow): KeyTerms {
  const allowed = key.allowed as Record<'agents' | 'skills', string[] | null>;
  return {
    defaultBudget: { micros: key.default_budget_micros, currency: key.default_budget_currency },
    makerKeyId: key.maker_key_id,
    limits: {
      currency: key.limits_currency,
      perTaskMicros: key.per_task_micros,
      perDayMicros: key.per_day_micros,
      perMonthMicros: key.per_month_micros,
      approveAboveMicros: key.approve_above_micros,
      allowedAgents: allowed.agents,
      allowedSkills: allowed.skills,
    },
  };
}

export function startingTerms(currency: string): KeyTerms {
  return {
    defaultBudget: { micros: STARTING_BUDGET_MICROS, currency },
    makerKeyId: null,
    limits: {
      currency,
      perTaskMicros: null,
      perDayMicros: null,
      perMonthMicros: null,
      approveAboveMicros: null,
      allowedAgents: null,
      allowedSkills: null,
    },
  };
}

/** Cached. A revoked key keeps its terms for the tasks that it began; a caller with no key has the starting terms. */
export async function keyTerms(hub: Hub, keyId: string | null): Promise<KeyTerms> {
  if (keyId === null) return startingTerms(hub.settings.HUB_CURRENCY);
  const key = await keyRows.get(hub, keyId);
  if (!key) throw notFound('key');
  return termsOf(key);
}

/** The actor's tenant, when it has `billing` as a person or as a key without limits. */
export async function requireUnlimited(hub: Hub, actor: Actor, refusal: Said): Promise<string> {
  const tenantId = requireTenant(actor, 'billing');
  const { currency: _currency, ...limits } = (await keyTerms(hub, keyIdOf(actor))).limits;
  if (Object.values(limits).every((limit) => limit === null)) return tenantId;
  throw new HubError('forbidden', refusal);
}

/** The tenant whose earnings the actor may take out of the hub. A key with limits may not: a payout would pass them all. */
export function requireWithdrawer(hub: Hub, actor: Actor): Promise<string> {
  return requireUnlimited(hub, actor, say('key_cannot_pay_out'));
}

/** The tenant whose spending the actor may approve. */
export function requireApprover(hub: Hub, actor: Actor): Promise<string> {
  return requireUnlimited(hub, actor, say('key_cannot_approve'));
}
