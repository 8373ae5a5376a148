import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type {
  Billing,
  BillingQuery,
  ManualPayoutInput,
  Payout,
  PayoutInput,
  PayoutQuery,
} from '@a2a-hub/contracts/payments';
import { say } from '@a2a-hub/contracts/reasons';
import { recordAudit, scheduleJobs } from '../events/index.ts';
import {
  billedTenant,
  inSnapshot,
  lockWallet,
  postTransfer,
  readClosedUntil,
  smaller,
  spanOf,
  tooLittle,
  walletChange,
  type WalletRow,
} from '../ledger/index.ts';
import { type Actor, requireOperator } from '../platform/actor.ts';
import { DAY_MS, later } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { newestFirst } from '../platform/pages.ts';
import { transact } from '../platform/transaction.ts';
import { requireWithdrawer } from '../tenants/index.ts';
import { payoutsPaused } from './payout-permit.ts';
import { announcePayout, type PayoutRow, payoutView, SEND_PAYOUT_JOB } from './payout-records.ts';
import { requireWholeSteps, stepMicros } from './stripe/amounts.ts';
import { hasStripe, requireStripe } from './stripe/client.ts';
import { payoutAccountOf, payoutAccountStatus } from './stripe/connect.ts';

/** The wallet's earnings that are still in their waiting period. Spending uses up the oldest first. */
async function waitingMicros(hub: Hub, db: Transaction, wallet: WalletRow): Promise<bigint> {
  const since = later(hub.clock.now(), -hub.settings.HUB_PAYOUT_DELAY_DAYS * DAY_MS);
  if (wallet.earned_micros === 0n) return 0n;
  const recent = await walletChange(db, wallet, spanOf({ from: later(since, 1) }), await readClosedUntil(db));
  // A refund takes back the earnings of its own settlement, so one of an old charge frees nothing that still waits.
  const where = { payee_id: wallet.tenant_id, currency: wallet.currency, settled_at: { gt: since } };
  const { _sum: refunded } = await db.refund.aggregate({ where, _sum: { earnings_micros: true } });
  return smaller(recent.earnings - (refunded.earnings_micros ?? 0n), wallet.earned_micros);
}

/** Nothing leaves a wallet that is in debt. */
function payableMicros(wallet: WalletRow, waiting = 0n): bigint {
  return wallet.debt_micros < 0n ? 0n : wallet.earned_micros - waiting;
}

export async function readBilling(hub: Hub, actor: Actor, query: BillingQuery): Promise<Billing> {
  const tenantId = billedTenant(actor, query);
  const earnings: Billing['earnings'] = [];
  if (tenantId !== undefined) {
    await inSnapshot(hub, async (db) => {
      for (const wallet of await db.wallet.findMany({ where: { tenant_id: tenantId }, orderBy: { currency: 'asc' } })) {
        const waiting = await waitingMicros(hub, db, wallet);
        const payable = payableMicros(wallet, waiting);
        const remainder = hasStripe(hub) ? payable % stepMicros(wallet.currency, 'out') : 0n;
        earnings.push({
          currency: wallet.currency,
          withdrawable: formatAmount(payable - remainder),
          ...(remainder > 0n && { remainder: formatAmount(remainder) }),
          waiting: formatAmount(waiting),
        });
      }
    });
  }
  return {
    stripe: hasStripe(hub),
    fee_bps: hub.settings.HUB_FEE_BPS,
    payout_delay_days: hub.settings.HUB_PAYOUT_DELAY_DAYS,
    payouts_paused: hasStripe(hub) && (await payoutsPaused(hub.db)),
    ...(tenantId === undefined ? { payout_account: 'none' } : await payoutAccountStatus(hub, tenantId)),
    earnings,
  };
}

/** Takes a new payout out of the wallet's earnings: to `payouts` while it is on its way, or straight outside. */
async function withdraw(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  wallet: WalletRow,
  facts: Pick<PayoutRow, 'amount_micros' | 'account_id' | 'reference'>,
): Promise<PayoutRow> {
  const { tenant_id, currency } = wallet;
  const { amount_micros: micros } = facts;
  const now = hub.clock.now();
  const paid = facts.account_id === null;
  const state = paid ? { status: 'paid', paid_at: now } : { status: 'pending' };
  const row = await tx.payout.create({
    data: { ...facts, ...state, id: newId('pyo'), tenant_id, currency, created_at: now },
  });
  const cause = { kind: 'payout', reference: `payout:${row.id}`, note: facts.reference } as const;
  await postTransfer(hub, tx, actor, wallet, cause, { earned: -micros, [paid ? 'outside' : 'payouts']: micros });
  await recordAudit(hub, tx, actor, {
    action: paid ? 'payout.recorded' : 'payout.requested',
    subject_id: row.id,
    tenant_id,
    details: { amount: formatAmount(micros), currency },
  });
  return row;
}

/** Sets earnings aside, for a job to send through Stripe. What is below Stripe's smallest step stays in the wallet. */
export async function requestPayout(hub: Hub, actor: Actor, { amount, currency }: PayoutInput): Promise<Payout> {
  const tenantId = await requireWithdrawer(hub, actor);
  requireStripe(hub);
  if (amount !== undefined) requireWholeSteps(amount, currency, 'out');
  const account = await payoutAccountOf(hub, tenantId);
  if (!account?.ready) {
    throw new HubError('invalid_state', say('onboarding_unfinished'));
  }
  return transact(hub, actor, async (tx) => {
    if (await payoutsPaused(tx)) {
      throw new HubError('invalid_state', say('payouts_paused'));
    }
    const wallet = await lockWallet(hub, tx, tenantId, currency);
    const payable = payableMicros(wallet, await waitingMicros(hub, tx, wallet));
    const step = stepMicros(currency, 'out');
    const micros = amount ?? (payable < step ? step : payable - (payable % step));
    if (micros > payable) {
      throw tooLittle(say('matured_earnings', { days: hub.settings.HUB_PAYOUT_DELAY_DAYS }), currency, micros, payable);
    }
    const row = await withdraw(hub, tx, actor, wallet, {
      amount_micros: micros,
      account_id: account.account_id,
      reference: null,
    });
    await scheduleJobs(hub, tx, [
      { kind: SEND_PAYOUT_JOB, subject_id: row.id, tenant_id: row.tenant_id, due_at: row.created_at },
    ]);
    return payoutView(row);
  });
}

/** Books a payout that the operator made by other means. It has happened, so the waiting period does not apply. */
export async function recordPayout(
  hub: Hub,
  actor: Actor,
  tenantId: string,
  input: ManualPayoutInput,
): Promise<Payout> {
  requireOperator(actor);
  const { amount: micros, currency, reference } = input;
  return transact(hub, actor, async (tx) => {
    const wallet = await lockWallet(hub, tx, tenantId, currency);
    if (micros > payableMicros(wallet)) throw tooLittle(say('earnings'), currency, micros, payableMicros(wallet));
    const row = await withdraw(hub, tx, actor, wallet, { amount_micros: micros, account_id: null, reference });
    await announcePayout(hub, tx, actor, row);
    return payoutView(row);
  });
}

export async function getPayout(hub: Hub, actor: Actor, id: string): Promise<Payout> {
  const row = await hub.db.payout.findFirst({ where: { id, tenant_id: billedTenant(actor, {}) } });
  if (!row) throw notFound('payout');
  return payoutView(row);
}

export async function listPayouts(hub: Hub, actor: Actor, query: PayoutQuery): Promise<Page<Payout>> {
  const filter = { tenant_id: billedTenant(actor, query), status: query.status };
  return newestFirst(
    query,
    (window) => hub.db.payout.findMany({ ...window, where: { ...window.where, ...filter } }),
    payoutView,
  );
}
