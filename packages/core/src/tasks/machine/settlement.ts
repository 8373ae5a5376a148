import { amountMicros, formatAmount } from '@a2a-hub/contracts/decimal';
import { meterUnits } from '@a2a-hub/contracts/prices';
import { say } from '@a2a-hub/contracts/reasons';
import { endHold, holdIdOf, placeHold, type TransferCause } from '../../ledger/index.ts';
import { actorLabel } from '../../platform/actor.ts';
import { HOUR_MS, later } from '../../platform/clock.ts';
import { feeOn, meter, refusalError, type SpendCap } from '../../pricing/index.ts';
import { type CheckFunding, fundCheck } from './checks.ts';
import { addEvent, type Draft, invalidState, type TaskEventData, type TaskEventType } from './draft.ts';
import type { SettlementRow } from './state.ts';
import { reserveTrial, returnTrial, useTrial } from './trials.ts';

export const ACCEPTANCE_WINDOW_MS = 72 * HOUR_MS;

function causeOf({ task, settlement, actor, now }: Draft): TransferCause {
  const { currency, key_id, agent_id } = settlement;
  return { currency, key_id, agent_id, subject_id: task.id, actor: actorLabel(actor), created_at: now };
}

export function settlementSummary({ settlement }: Draft): TaskEventData['settlement'] {
  const { id, status, amount_micros, fee_micros, currency } = settlement;
  return { settlement_id: id, status, amount: formatAmount(amount_micros), fee: formatAmount(fee_micros), currency };
}

export function addSettlementEvent(draft: Draft, type: TaskEventType): void {
  addEvent(draft, type, { settlement: settlementSummary(draft) });
}

function hold(draft: Draft, micros: bigint, alreadyHeld: boolean): void {
  const { task, settlement } = draft;
  const move = placeHold(causeOf(draft), task.version, settlement.payer_id, micros);
  draft.holds.push(alreadyHeld ? { ...move, already_held: true } : move);
  settlement.hold_id = holdIdOf(move);
}

/** Lowers the amount, and gives the difference back to every limit that counted it. */
function lowerAmount(draft: Draft, micros: bigint): void {
  const { settlement } = draft;
  const delta = micros - settlement.amount_micros;
  if (delta > 0n) throw new Error(`settlement ${settlement.id} cannot charge more than it holds`);
  if (delta < 0n) draft.counters.push(...settlement.counter_keys.map((key) => ({ key, delta })));
  settlement.amount_micros = micros;
  settlement.fee_micros = feeOn(micros, settlement.fee_bps);
}

/** Ends the open hold, if there is one, and pays this much of it. */
function release(draft: Draft, chargeMicros: bigint): void {
  const { amount_micros, hold_id, payer_id, payee_id, fee_bps } = draft.settlement;
  if (amount_micros === 0n || hold_id === null) return;
  const parties = { payerTenantId: payer_id, payeeTenantId: payee_id };
  const feeMicros = feeOn(chargeMicros, fee_bps);
  draft.holds.push(endHold(causeOf(draft), { holdId: hold_id, ...parties, chargeMicros, feeMicros }));
}

export interface Funding {
  holdMicros: bigint;
  caps: SpendCap[];
  subscriptionId: string | null;
  check?: CheckFunding | undefined;
  /** Set when the task is one of the listing's so many free ones. */
  freeTasks?: number | undefined;
}

/** Holds the money for the draft's attempt. After a failover or an offer, the earlier hold ends in the same commit. */
export function fund(draft: Draft, { holdMicros, caps, subscriptionId, check, freeTasks }: Funding): void {
  const { settlement, attempt } = draft;
  // An offer that lowers the price only keeps money that was held.
  const alreadyHeld = settlement.agreed_micros !== null && holdMicros <= settlement.amount_micros;
  returnTrial(draft);
  if (check) fundCheck(draft, check);
  release(draft, 0n);
  lowerAmount(draft, 0n);
  Object.assign(settlement, {
    payee_id: attempt.agent_tenant_id,
    agent_id: attempt.agent_id,
    subscription_id: subscriptionId,
    currency: attempt.currency,
    fee_bps: attempt.fee_bps,
    amount_micros: holdMicros,
    fee_micros: feeOn(holdMicros, attempt.fee_bps),
    hold_id: null,
    trial: null,
    counter_keys: caps.filter((cap) => !cap.uses).map((cap) => cap.key),
  } satisfies Partial<typeof settlement>);
  for (const { key, capMicros, uses, refusal } of caps) {
    draft.counters.push({ key, delta: uses ? 1n : holdMicros, cap: capMicros });
    draft.refusals.set(key, () => refusalError(refusal()));
  }
  if (freeTasks) reserveTrial(draft, freeTasks);
  if (holdMicros === 0n) return;
  hold(draft, holdMicros, alreadyHeld);
  addSettlementEvent(draft, 'settlement.held');
}

/** Ends the settlement for good, with this charge. */
export function close(draft: Draft, status: 'settled' | 'refunded', chargeMicros: bigint): void {
  const { settlement } = draft;
  release(draft, chargeMicros);
  lowerAmount(draft, chargeMicros);
  settlement.status = status;
  settlement.settled_at = draft.now;
  settlement.locked_out = null;
  addSettlementEvent(draft, `settlement.${status}`);
}

export function refund(draft: Draft): void {
  returnTrial(draft);
  close(draft, 'refunded', 0n);
}

/** What the requester has received, whole or in part. */
export interface Received {
  sha256: string;
  bytes: number;
  tokens?: number | undefined;
  units?: number | undefined;
  selection?: TaskEventData['selection'];
}

/** Null when the price is fixed. */
function usageOf({ task, attempt, settlement }: Draft, received: Received): SettlementRow['usage'] {
  const { price_model, rate, unit_price } = attempt;
  const budgetMicros = settlement.amount_micros;
  if (budgetMicros === 0n || settlement.agreed_micros !== null) return null;
  if (price_model === 'per_unit') return meterUnits({ ...unit_price, rate }, received.units ?? null, budgetMicros);
  if (price_model !== 'per_token') return null;
  return meter(rate, budgetMicros, task.input_bytes + received.bytes, received.tokens).usage;
}

/** Prices what was received, and either settles or leaves the charge to the requester's acceptance. */
export function charge(draft: Draft, received: Received): void {
  const { task, settlement } = draft;
  const usage = usageOf(draft, received);
  const chargeMicros = usage && !usage.capped ? amountMicros(usage.cost) : settlement.amount_micros;
  settlement.usage = usage;
  settlement.output_sha256 = received.sha256;
  useTrial(draft);

  const doubtful = task.status !== 'completed' || usage?.capped || (usage && 'tokens' in usage && usage.implausible);
  const isInstant = task.acceptance === 'instant' && (task.check_state?.status ?? 'passed') === 'passed';
  if (chargeMicros === 0n || (isInstant && !doubtful)) return close(draft, 'settled', chargeMicros);

  // Only the charge stays held while the requester decides.
  if (chargeMicros < settlement.amount_micros) {
    release(draft, 0n);
    hold(draft, chargeMicros, true);
    lowerAmount(draft, chargeMicros);
  }
  settlement.status = 'awaiting_acceptance';
  settlement.accept_by = later(draft.now, ACCEPTANCE_WINDOW_MS);
  addSettlementEvent(draft, 'settlement.awaiting_acceptance');
}

const WHY_NOT_AWAITING = {
  held: say('not_delivered'),
  disputed: say('in_dispute'),
  settled: say('already_settled'),
  refunded: say('already_refunded'),
};

export function requireAwaitingAcceptance({ settlement }: Draft): void {
  if (settlement.status !== 'awaiting_acceptance') throw invalidState(WHY_NOT_AWAITING[settlement.status]);
}

export function accept(draft: Draft): void {
  requireAwaitingAcceptance(draft);
  close(draft, 'settled', draft.settlement.amount_micros);
}
