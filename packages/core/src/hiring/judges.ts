/** What a check means for a hire: the judge's part of the budget, and whether an agent guarantees it. */
import type { CheckTerms } from '@a2a-hub/contracts/checks';
import { amountMicros, formatAmount } from '@a2a-hub/contracts/decimal';
import { CHECK_LIMITS } from '@a2a-hub/contracts/limits';
import { leastCostMicros } from '@a2a-hub/contracts/prices';
import { say } from '@a2a-hub/contracts/reasons';
import { canSee, getListing, type Listing, vetSchema } from '../agents/index.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { holdFor } from '../pricing/index.ts';
import { checkTermsOf, type Offer, type TaskRow, wholeBudgetMicros } from '../tasks/index.ts';
import { type CheckPlan, judgeTakesBudget } from './guarantees.ts';
import { candidatesFor, type Need, offerFrom } from './offers.ts';

/** Whoever pays for the checked task pays the judge, within the same limits. */
export type JudgeNeed = Pick<Need, 'viewer' | 'payer' | 'budget' | 'parent'>;

async function visibleJudge(hub: Hub, { viewer }: JudgeNeed, judgeId: string): Promise<Listing> {
  const judge = await getListing(hub, judgeId);
  if (!judge || !canSee(hub, viewer, judge))
    throw invalidField('check.agent_id', say('judge_unknown'), 'no_matching_agent');
  if (judge.version.pricing.model === 'offer') throw invalidField('check.agent_id', say('judge_needs_price'));
  return judge;
}

/** Other tasks can use up a judge's trial before it is hired, so its tries are planned at the full price. */
function withoutTrial(judge: Listing): Listing {
  const { version } = judge;
  return { ...judge, version: { ...version, pricing: { ...version.pricing, free_tasks: undefined } } };
}

/** The terms on which the judge would rule once, within the need's budget. Without a case, they are those to plan by. */
export async function judgeOffer(hub: Hub, need: JudgeNeed, judgeId: string, input?: unknown): Promise<Offer> {
  const { viewer, payer, budget, parent } = need;
  const anySkill = {
    skill: null,
    text: '',
    prefer: undefined,
    standards: undefined,
    takesOffers: false,
    extensions: null,
  };
  const listed = await visibleJudge(hub, need, judgeId);
  const judge = input === undefined ? withoutTrial(listed) : listed;
  // What the judge can cost was part of whatever the checked task asked approval for.
  const approvedMicros = budget.micros;
  return offerFrom(hub, { viewer, payer, budget, parent, input, approvedMicros, ...anySkill }, judge).catch(
    (cause: unknown) => {
      if (!(cause instanceof HubError) || cause.status !== 422) throw cause;
      throw invalidField('check.agent_id', say('judge_unusable', { cause }), cause.code);
    },
  );
}

/** The price of a task, unless it can cost whatever it is allowed to. */
function fixedPrice({ version: { pricing } }: Listing): bigint | null {
  const price = holdFor(pricing, 0n);
  return pricing.model !== 'offer' && price === holdFor(pricing, 1n) ? price : null;
}

type Asked = Pick<CheckPlan, 'terms' | 'hasSchema' | 'judgeId' | 'redos'>;

/** The need, with the most that the judge can cost taken out of its budget. */
async function plan(hub: Hub, need: Need, asked: Asked, perTryLimit: bigint): Promise<Need> {
  const { micros: wholeMicros, currency } = need.budget;
  const once = { ...need, budget: { micros: perTryLimit, currency } };
  const offer = asked.judgeId === null ? null : await judgeOffer(hub, once, asked.judgeId);
  const perTryMicros = offer?.holdMicros ?? 0n;
  const reserveMicros = perTryMicros * BigInt(asked.redos + 1);
  const check: CheckPlan = {
    ...asked,
    judgeOwnerId: offer?.listing.tenantId ?? null,
    perTryMicros,
    reserveMicros,
    caps: offer?.caps ?? [],
    agentBudgetMicros: wholeMicros - reserveMicros,
  };
  if (reserveMicros > wholeMicros) throw judgeTakesBudget(check, currency);
  return { ...need, check, budget: { micros: check.agentBudgetMicros, currency } };
}

/** A metered judge's tries share what a named agent's price leaves of the budget, or else half of the budget. */
async function usualLimit(hub: Hub, need: Need, { judgeId, redos }: Asked, agentId?: string): Promise<bigint> {
  const { micros } = need.budget;
  if (judgeId === null || fixedPrice(await visibleJudge(hub, need, judgeId)) !== null) return micros;
  const agent = agentId === undefined ? null : await getListing(hub, agentId);
  const price = agent && canSee(hub, need.viewer, agent) ? fixedPrice(agent) : null;
  return (price !== null && price < micros ? micros - price : micros / 2n) / BigInt(redos + 1);
}

/** Adds a send's check to its need, or refuses a check that could not be made. */
export async function withCheck(hub: Hub, need: Need, check: CheckTerms, agentId?: string): Promise<Need> {
  const terms = JSON.stringify({ schema: check.schema ?? undefined, criteria: check.criteria ?? undefined });
  if (Buffer.byteLength(terms) > CHECK_LIMITS.termsBytes) {
    throw invalidField('check', say('check_too_large', { kib: CHECK_LIMITS.termsBytes / 1024 }), 'too_large');
  }
  await vetSchema(check.schema ?? null, 'check.schema', need.payer.tenantId);
  const redos = check.redos ?? CHECK_LIMITS.defaultRedos;
  const asked = { terms, hasSchema: check.schema != null, judgeId: check.agent_id ?? null, redos };
  if (!check.budget) return plan(hub, need, asked, await usualLimit(hub, need, asked, agentId));
  const { currency } = need.budget;
  if ((check.budget.currency ?? currency) === currency)
    return plan(hub, need, asked, amountMicros(check.budget.amount));
  throw invalidField('check.budget.currency', say('judge_currency_differs', { currency }));
}

/** The same for a task that is to be offered to an agent anew, out of what its judge has left of its budget. */
export async function withCheckOf(hub: Hub, need: Need, task: TaskRow): Promise<Need> {
  const { check_state: check, check_terms: terms, currency } = task;
  if (!check || terms === null) return need;
  const hasSchema = checkTermsOf(task).schema !== undefined;
  const asked = { terms, hasSchema, judgeId: check.judge_id, redos: check.redos };
  const budget = { micros: wholeBudgetMicros(task) - BigInt(check.spent_micros), currency };
  return plan(hub, { ...need, budget }, asked, BigInt(check.per_try_micros));
}

/** For a need that no agent fitted: says so when it was the judge's part that left too little. */
export async function requireRoomBesideJudge(hub: Hub, need: Need): Promise<void> {
  const { check, budget } = need;
  if (!check?.reserveMicros) return;
  const whole = { ...budget, micros: budget.micros + check.reserveMicros };
  for await (const listing of candidatesFor(hub, { ...need, budget: whole }, { exclude: [] })) {
    const required = leastCostMicros(listing.version.pricing);
    if (required <= budget.micros) continue;
    throw judgeTakesBudget(check, budget.currency, { required: formatAmount(required + check.reserveMicros) });
  }
}
