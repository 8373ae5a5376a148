import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { EventType } from '@a2a-hub/contracts/events';
import { say } from '@a2a-hub/contracts/reasons';
import type { Subscription } from '@a2a-hub/contracts/subscriptions';
import { daysWithoutAccess, type Listing } from '../../agents/index.ts';
import { logEvent, scheduleJobs } from '../../events/index.ts';
import { endHold, holdIdOf, insufficientFunds, moveHolds, placeHold, type TransferCause } from '../../ledger/index.ts';
import { type Actor, actorLabel } from '../../platform/actor.ts';
import { DAY_MS, later } from '../../platform/clock.ts';
import { capBeforePaying, moveCounters } from '../../platform/counters.ts';
import type { Transaction } from '../../platform/database.ts';
import { HubError } from '../../platform/errors.ts';
import type { PeriodSettlement, Subscription as SubscriptionRow } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { newId } from '../../platform/ids.ts';
import { refusalIn } from '../../platform/refusals.ts';
import { afterCommit } from '../../platform/transaction.ts';
import { costOf, feeOn } from '../charges.ts';
import { refusalError, type SpendCap } from '../caps.ts';
import { periodCaps } from '../funding.ts';
import { runningSubscriptions } from './coverage.ts';

export type { SubscriptionRow };

export const PERIOD_DAYS = 30;
export const PERIOD_END_JOB = 'subscription.period_end';

/** The fields of a subscription that depend on more than its own row. */
export type Outlook = Pick<
  Subscription,
  'agent_name' | 'has_access' | 'refunded_days' | 'renewal_obstacle' | 'renewal_price'
>;

export function subscriptionTerms(row: SubscriptionRow, showsBudget: boolean): Omit<Subscription, keyof Outlook> {
  const ended = row.lapse_reason === null ? 'canceled' : 'lapsed';
  return {
    subscription_id: row.id,
    agent_id: row.agent_id,
    subscriber_id: row.tenant_id,
    status: row.live ? 'active' : ended,
    renews: row.renews,
    lapse_reason: row.lapse_reason as Subscription['lapse_reason'],
    price: formatAmount(row.price_micros),
    currency: row.currency,
    budget: showsBudget ? { amount: formatAmount(row.budget_micros), currency: row.currency } : null,
    period_start: row.period_start.toISOString(),
    period_end: row.period_end.toISOString(),
    settlement_id: row.settlement_id,
    created_at: row.created_at.toISOString(),
  };
}

/** Tells both tenants, and lets every process see the subscription as it now is. */
export async function announce(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  row: SubscriptionRow,
  type: EventType,
  data: Record<string, unknown> = subscriptionTerms(row, false),
): Promise<void> {
  const audience = [...new Set([row.tenant_id, row.agent_tenant_id])];
  await logEvent(hub, tx, actor, { subject_id: row.id, type, data, audience });
  afterCommit(tx, () => runningSubscriptions.forget(hub, row.tenant_id));
}

function announceSettlement(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  row: SubscriptionRow,
  { id, status, amount_micros, fee_micros, currency }: PeriodSettlement,
): Promise<void> {
  return announce(hub, tx, actor, row, `settlement.${status}` as EventType, {
    subscription_id: row.id,
    agent_id: row.agent_id,
    settlement: {
      settlement_id: id,
      status,
      amount: formatAmount(amount_micros),
      fee: formatAmount(fee_micros),
      currency,
    },
  });
}

function causeOf(
  hub: Hub,
  actor: Actor,
  { currency, key_id, agent_id }: SubscriptionRow | PeriodSettlement,
  settlementId: string,
): TransferCause {
  return {
    currency,
    key_id,
    agent_id,
    subject_id: settlementId,
    actor: actorLabel(actor),
    created_at: hub.clock.now(),
  };
}

/** A period that is yet to be paid for. */
export interface Period {
  fields: Pick<SubscriptionRow, 'price_micros' | 'period_start' | 'period_end' | 'settlement_id'>;
  caps: SpendCap[];
}

/** Null when the agent is not sold by subscription. */
export function periodPriceMicros({ version: { pricing } }: Listing): bigint | null {
  return (pricing.model === 'subscription' && costOf(pricing.rate)) || null;
}

/** Prices a period at the listing's present rate. Refuses one that the budget or the key does not allow. */
export async function planPeriod(
  hub: Hub,
  listing: Listing,
  terms: Pick<SubscriptionRow, 'key_id' | 'currency' | 'budget_micros'>,
  start: Date,
): Promise<Period> {
  const { currency } = listing.version.pricing;
  const priceMicros = periodPriceMicros(listing);
  if (priceMicros === null) {
    throw new HubError('conflict', say('not_sold_by_subscription'));
  }
  if (listing.status !== 'active') {
    throw new HubError('agent_unavailable', say('subscribe_when_active', { status: listing.status }));
  }
  if (currency !== terms.currency || priceMicros > terms.budget_micros) {
    const [price, budget] = [`${formatAmount(priceMicros)} ${currency}`, formatAmount(terms.budget_micros)];
    const said = say('budget_below_period', { price, budget, currency: terms.currency });
    throw new HubError('budget_too_low', said, { errors: [{ path: 'budget', ...said }] });
  }
  return {
    fields: {
      price_micros: priceMicros,
      period_start: start,
      period_end: later(start, PERIOD_DAYS * DAY_MS),
      settlement_id: newId('stl'),
    },
    caps: await periodCaps(hub, terms.key_id, listing, priceMicros),
  };
}

/** Holds the price of the subscription's latest period, and sets the timer that ends it. */
export async function openPeriod(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  row: SubscriptionRow,
  caps: SpendCap[],
): Promise<void> {
  const cause = causeOf(hub, actor, row, row.settlement_id);
  const hold = placeHold(cause, 0, row.tenant_id, row.price_micros);
  const counted = caps.map(({ key, capMicros }) => ({ key, delta: row.price_micros, cap: capMicros }));
  const passedCap = await capBeforePaying(hub, counted, tx);
  try {
    await moveHolds(tx, [hold]);
    await moveCounters(tx, counted);
  } catch (error) {
    const refusal = refusalIn(error) && (passedCap ?? refusalIn(error));
    if (refusal?.reason === 'insufficient_funds') throw insufficientFunds(refusal);
    const reached = caps.find(({ key }) => refusal?.reason === 'cap_reached' && key === refusal.key);
    throw reached ? refusalError(reached.refusal()) : error;
  }
  const settlement = await tx.periodSettlement.create({
    data: {
      id: row.settlement_id,
      subscription_id: row.id,
      payer_id: row.tenant_id,
      payee_id: row.agent_tenant_id,
      key_id: row.key_id,
      agent_id: row.agent_id,
      status: 'held',
      currency: row.currency,
      amount_micros: row.price_micros,
      fee_micros: feeOn(row.price_micros, hub.settings.HUB_FEE_BPS),
      fee_bps: hub.settings.HUB_FEE_BPS,
      hold_id: holdIdOf(hold),
      counter_keys: caps.map((cap) => cap.key),
      created_at: cause.created_at,
    },
  });
  await scheduleJobs(hub, tx, [
    { kind: PERIOD_END_JOB, subject_id: row.id, tenant_id: row.tenant_id, due_at: row.period_end },
  ]);
  await announceSettlement(hub, tx, actor, row, settlement);
}

/** Rounded down. */
export function refundForDays(priceMicros: bigint, days: number): bigint {
  return (priceMicros * BigInt(days)) / BigInt(PERIOD_DAYS);
}

/** Pays for the days on which the subscriber had access throughout, and returns the rest. */
export async function closePeriod(hub: Hub, tx: Transaction, actor: Actor, row: SubscriptionRow): Promise<void> {
  const held = await tx.periodSettlement.findUniqueOrThrow({ where: { id: row.settlement_id } });
  const lostDays = await daysWithoutAccess(tx, row, row.period_start, row.period_end);
  const returnedMicros = refundForDays(held.amount_micros, lostDays);
  const chargeMicros = held.amount_micros - returnedMicros;
  const feeMicros = feeOn(chargeMicros, held.fee_bps);
  const cause = causeOf(hub, actor, held, held.id);
  const parties = { payerTenantId: held.payer_id, payeeTenantId: held.payee_id };
  await moveHolds(tx, [endHold(cause, { ...parties, holdId: held.hold_id, chargeMicros, feeMicros })]);
  await moveCounters(
    tx,
    held.counter_keys.map((key) => ({ key, delta: -returnedMicros })),
  );
  const settlement = await tx.periodSettlement.update({
    where: { id: held.id },
    data: {
      status: chargeMicros > 0n ? 'settled' : 'refunded',
      amount_micros: chargeMicros,
      fee_micros: feeMicros,
      refunded_days: lostDays,
      settled_at: cause.created_at,
    },
  });
  await announceSettlement(hub, tx, actor, row, settlement);
}

/** Reads a subscription, and keeps others from changing it until the commit. */
export async function lockSubscription(tx: Transaction, id: string): Promise<SubscriptionRow | undefined> {
  return (await tx.$queryRaw<SubscriptionRow[]>`SELECT * FROM subscriptions WHERE id = ${id} FOR NO KEY UPDATE`)[0];
}
