import type { Page } from '@a2a-hub/contracts/common';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import type { Wallet, WalletQuery } from '@a2a-hub/contracts/wallets';
import { logEvent } from '../events/index.ts';
import { type Actor, readableTenant } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { Wallet as WalletRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newestFirst } from '../platform/pages.ts';
import type { Refusal } from '../platform/refusals.ts';
import { markPaid } from '../tenants/index.ts';
import { walletIdOf } from './holds.ts';
import { type Cause, type Legs, postTransfer, smaller, type WalletAccount } from './transfers.ts';

export type { WalletRow };

export function walletView(row: WalletRow): Wallet {
  const funds = row.promotional_micros + row.paid_in_micros + row.earned_micros;
  return {
    wallet_id: row.id,
    tenant_id: row.tenant_id,
    currency: row.currency,
    available: formatAmount(row.debt_micros < 0n ? 0n : funds),
    held: formatAmount(row.held_micros),
    promotional: formatAmount(row.promotional_micros),
    paid_in: formatAmount(row.paid_in_micros),
    earned: formatAmount(row.earned_micros),
    debt: formatAmount(-row.debt_micros),
    created_at: row.created_at.toISOString(),
  };
}

/** The tenant whose money the actor reads: its own, or for the operator the one it names, or else every tenant's. */
export function billedTenant(actor: Actor, query: { tenant_id?: string }): string | undefined {
  return readableTenant(actor, 'read', 'billing') ?? query.tenant_id;
}

export async function listWallets(hub: Hub, actor: Actor, query: WalletQuery): Promise<Page<Wallet>> {
  const filter = { tenant_id: billedTenant(actor, query), currency: query.currency };
  return newestFirst(
    query,
    (window) => hub.db.wallet.findMany({ ...window, where: { ...window.where, ...filter } }),
    walletView,
  );
}

/** Whether the wallet covers a hold as things stand. Only the hold's own commit can promise it. */
export async function canHold(hub: Hub, tenantId: string, currency: string, micros: bigint): Promise<boolean> {
  const wallet = await hub.db.wallet.findUnique({ where: { id: walletIdOf(tenantId, currency) } });
  if (!wallet || wallet.debt_micros !== 0n) return false;
  return wallet.promotional_micros + wallet.paid_in_micros + wallet.earned_micros >= micros;
}

/** Opens the wallet if it is new, and locks it until the commit, so that its balances can be relied on. */
export async function lockWallet(hub: Hub, tx: Transaction, tenantId: string, currency: string): Promise<WalletRow> {
  const id = walletIdOf(tenantId, currency);
  await tx.$executeRaw`
    INSERT INTO wallets (id, tenant_id, currency, created_at)
    SELECT ${id}, id, ${currency}, ${hub.clock.now()} FROM tenants WHERE id = ${tenantId} ON CONFLICT DO NOTHING`;
  const [wallet] = await tx.$queryRaw<WalletRow[]>`SELECT * FROM wallets WHERE id = ${id} FOR NO KEY UPDATE`;
  if (!wallet) throw notFound('tenant');
  return wallet;
}

/** Takes up to `micros` from the accounts in turn. `missing` is what they could not cover. */
export function drawFrom(
  wallet: WalletRow,
  accounts: WalletAccount[],
  micros: bigint,
): { legs: Legs; missing: bigint } {
  const legs: Legs = {};
  let missing = micros;
  for (const account of accounts) {
    const taken = smaller(missing, wallet[`${account}_micros`]);
    legs[account] = -taken;
    missing -= taken;
  }
  return { legs, missing };
}

/** Cash that arrives repays the wallet's debt, and the rest goes to `account`. */
export function depositInto(wallet: WalletRow, account: 'paid_in' | 'earned', micros: bigint): Legs {
  const repaid = smaller(micros, -wallet.debt_micros);
  return { debt: repaid, [account]: micros - repaid };
}

/** Posts money that enters or leaves the hub, and tells the wallet's tenant. Returns the transfer's id. */
export async function postAndTell(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  wallet: WalletRow,
  cause: Cause,
  legs: Legs,
): Promise<string> {
  const transferId = await postTransfer(hub, tx, actor, wallet, cause, legs);
  if ((legs.outside ?? 0n) < 0n) await markPaid(hub, tx, wallet.tenant_id);
  const gained = -((legs.outside ?? 0n) + (legs.promotions ?? 0n) + (legs.fees ?? 0n));
  await logEvent(hub, tx, actor, {
    subject_id: wallet.id,
    type: gained > 0n ? 'wallet.credited' : 'wallet.debited',
    data: {
      wallet_id: wallet.id,
      transfer_id: transferId,
      kind: cause.kind,
      amount: formatAmount(gained > 0n ? gained : -gained),
      currency: wallet.currency,
    },
    audience: [wallet.tenant_id],
  });
  return transferId;
}

/** For money that is to leave a wallet. `what` names the money that counts, such as "paid-in money". */
export function tooLittle(what: Said, currency: string, requiredMicros: bigint, availableMicros: bigint): HubError {
  const [required, available] = [formatAmount(requiredMicros), formatAmount(availableMicros)];
  return new HubError('insufficient_funds', say('too_little_to_take', { required, currency, available, what }), {
    required,
    available,
    currency,
  });
}

/** What a top-up would have to bring to a wallet, its debt included. */
export interface Shortfall {
  walletId: string;
  currency: string;
  shortMicros: bigint;
  /** What would be short if the wallet had nothing. */
  neededMicros: bigint;
}

/** A refusal that a top-up would cure. */
export class WalletShort extends HubError {
  readonly shortfall: Shortfall;

  constructor({ message, why, members }: HubError, shortfall: Shortfall) {
    super('insufficient_funds', { message, why }, members);
    this.shortfall = shortfall;
  }
}

/** For a hold that the wallet could not cover. */
export function insufficientFunds(refusal: Extract<Refusal, { reason: 'insufficient_funds' }>): HubError {
  const { currency } = refusal;
  const amountOf = (micros: string): string => formatAmount(BigInt(micros));
  const [required, available, debt] = [amountOf(refusal.required), amountOf(refusal.available), amountOf(refusal.debt)];
  const detail =
    refusal.debt === '0'
      ? say('wallet_short', { required, currency, available })
      : say('wallet_in_debt', { debt, currency });
  const neededMicros = BigInt(refusal.required) + BigInt(refusal.debt);
  const shortfall = {
    walletId: refusal.key,
    currency,
    neededMicros,
    shortMicros: neededMicros - BigInt(refusal.available),
  };
  return new WalletShort(
    new HubError('insufficient_funds', detail, { required, available, currency, debt }),
    shortfall,
  );
}
