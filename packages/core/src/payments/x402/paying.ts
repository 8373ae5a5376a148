// The x402 exchange around one command. This folder's use of the x402 package begins here, and is loaded on demand.
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { X402Asset, X402Terms } from '@a2a-hub/contracts/x402';
import { encodePaymentRequiredHeader, encodePaymentResponseHeader } from '@x402/core/http';
import type { Network, PaymentRequired, PaymentRequirements } from '@x402/core/types';
import { type Shortfall, walletIdOf, WalletShort } from '../../ledger/index.ts';
import { later, SECOND_MS } from '../../platform/clock.ts';
import { HubError } from '../../platform/errors.ts';
import type { Hub } from '../../platform/hub.ts';
import { x402Terms } from '../../platform/x402-settings.ts';
import { countProviderCall } from '../../tenants/index.ts';
import { awaitSettlement, findPayment, firstPresenter, recordPayment } from './accept.ts';
import { fromTokenUnits, toTokenUnits } from './amounts.ts';
import type { PaymentChannel } from './channel.ts';
import { verify } from './facilitator.ts';
import { type Payment, readPayment, sameAddress } from './payload.ts';
import type { PaymentRecord } from './records.ts';

/** How long a signed payment lasts, and so how long the hub can go on trying after a fault. */
const PAYMENT_SECONDS = 300;
/** A first try that has taken longer than this has probably been cut off. */
const USUAL_SETTLING_MS = 10 * SECOND_MS;
const ANOTHERS = 'This payment was presented by another tenant. Sign a new one.';
const SPENT = 'This payment has been credited already, and the wallet is short again.';

/** A request that its own tenant's wallet could not cover. */
interface Bill {
  tenantId: string;
  refusal: HubError;
  short: Shortfall;
  terms: X402Terms;
  /** Those that count as the wallet's currency. */
  assets: X402Asset[];
  channel: PaymentChannel;
}

function billFor(hub: Hub, tenantId: string, channel: PaymentChannel, error: unknown): Bill | null {
  if (!(error instanceof WalletShort)) return null;
  const { shortfall: short } = error;
  if (short.walletId !== walletIdOf(tenantId, short.currency)) return null;
  const terms = x402Terms(hub.settings)!;
  const assets = terms.assets.filter(({ currency }) => currency === short.currency);
  return assets.length > 0 ? { tenantId, refusal: error, short, terms, assets, channel } : null;
}

function requirementsOf({ terms }: Bill, { address, name, version }: X402Asset, units: bigint): PaymentRequirements {
  return {
    scheme: 'exact',
    network: terms.network as Network,
    amount: String(units),
    asset: address,
    payTo: terms.pay_to,
    maxTimeoutSeconds: PAYMENT_SECONDS,
    extra: { name, version },
  };
}

function resourceOf({ channel, short }: Bill): PaymentRequired['resource'] {
  const description = `A top-up of ${formatAmount(short.shortMicros)} ${short.currency} to your wallet at the hub`;
  return { url: channel.url, description, mimeType: 'application/json' };
}

/** Tells the caller what to pay, and returns the refusal that goes with it. `problem` is why its payment was not taken. */
function askForPayment(bill: Bill, problem?: string): HubError {
  const { refusal, short, assets, channel } = bill;
  const required: PaymentRequired = {
    x402Version: 2,
    error: problem ?? refusal.message,
    resource: resourceOf(bill),
    accepts: assets.map((asset) => requirementsOf(bill, asset, toTokenUnits(short.shortMicros, asset.decimals))),
  };
  channel.tell('payment-required', encodePaymentRequiredHeader(required), required);
  if (!problem) return refusal;
  return new HubError(refusal.code, `${problem} ${refusal.message}`, { ...refusal.members, payment_error: problem });
}

function tellOutcome(channel: PaymentChannel, row: PaymentRecord): void {
  const success = row.top_up.status === 'paid';
  const outcome = {
    success,
    ...(!success && { errorReason: row.failure ?? 'not_settled' }),
    transaction: row.transaction_hash ?? '',
    network: row.network as Network,
    payer: row.payer,
  };
  channel.tell('payment-response', encodePaymentResponseHeader(outcome), outcome);
}

function stillSettling({ top_up_id, needs_review }: PaymentRecord): HubError {
  const advice = needs_review
    ? "The hub's operator will look into it."
    : 'Repeat the request shortly, and do not pay again.';
  const detail = `The outcome of your payment is not known yet. The wallet is credited if it went through. ${advice}`;
  return new HubError('provider_unavailable', detail, { top_up_id, retry_after_seconds: needs_review ? 3600 : 2 });
}

/** A client that repeats its request after a fault has often lost its signature, and would pay a second time if asked. */
async function refuseWhileSettling(hub: Hub, { tenantId, short }: Bill): Promise<void> {
  const cutOff = { top_up: { created_at: { lt: later(hub.clock.now(), -USUAL_SETTLING_MS) } } };
  const unsettled = await hub.db.x402Payment.findFirst({
    where: {
      top_up: { method: 'x402', status: 'pending', tenant_id: tenantId, currency: short.currency },
      needs_review: false,
      OR: [{ tries: { gt: 1 } }, cutOff],
    },
    include: { top_up: true },
  });
  if (unsettled) throw stillSettling(unsettled);
}

/** Has a payment that fits the bill verified, and records it. The facilitator is given the hub's terms, never the payer's. */
async function admitPayment(hub: Hub, bill: Bill, payment: Payment): Promise<void> {
  const { tenantId, short, terms, assets } = bill;
  const { accepted, payload } = payment;
  const asset = assets.find(({ address }) => sameAddress(address, accepted.asset));
  const isAsAsked = accepted.scheme === 'exact' && accepted.network === terms.network;
  if (!asset || !isAsAsked || !sameAddress(payload.authorization.to, terms.pay_to)) {
    throw askForPayment(bill, 'The payment has another scheme, network, token or recipient than the hub asks for.');
  }
  // The wallet may have gained money since the caller was asked.
  const units = BigInt(payload.authorization.value);
  if (
    units < toTokenUnits(short.shortMicros, asset.decimals) ||
    units > toTokenUnits(short.neededMicros, asset.decimals)
  ) {
    throw askForPayment(bill, 'The payment is for another amount than the wallet lacks. Nothing was taken.');
  }
  const submission = {
    x402Version: 2,
    resource: resourceOf(bill),
    accepted: requirementsOf(bill, asset, units),
    payload,
  };
  await countProviderCall(hub, 'x402', tenantId);
  const verdict = await verify(hub, submission);
  if (verdict.kind === 'unanswered') {
    const detail = 'The payment service did not answer, and nothing was taken. Try again shortly.';
    throw new HubError('provider_unavailable', detail, { retry_after_seconds: 2 });
  }
  const topUp = { tenant_id: tenantId, currency: asset.currency, amount_micros: fromTokenUnits(units, asset.decimals) };
  if (verdict.kind !== 'refused') return recordPayment(hub, topUp, submission);
  // A twin of this request may have settled it meanwhile.
  const twin = await findPayment(hub, payment);
  if (!twin || twin.top_up.status === 'failed')
    throw askForPayment(bill, `The payment was refused: ${verdict.reason}.`);
}

/** Returns once the payment is in the wallet. */
async function collect(hub: Hub, bill: Bill, payment: Payment): Promise<PaymentRecord> {
  let row = await findPayment(hub, payment);
  if (!row || (row.top_up.status === 'failed' && row.top_up.tenant_id === bill.tenantId)) {
    await admitPayment(hub, bill, payment);
    row = await findPayment(hub, payment);
  }
  if (row?.top_up.tenant_id !== bill.tenantId) throw askForPayment(bill, ANOTHERS);
  if (row.top_up.status === 'pending') row = await awaitSettlement(hub, row);
  if (row.top_up.status === 'pending') throw stillSettling(row);
  if (row.top_up.status === 'paid') return row;
  tellOutcome(bill.channel, row);
  throw askForPayment(bill, `The payment was not settled: ${row.failure ?? 'it lapsed'}.`);
}

/** Passes on a command's refusal, with what to pay if a payment would cure it. */
export async function refuseWithBill(
  hub: Hub,
  tenantId: string,
  channel: PaymentChannel,
  error: unknown,
): Promise<never> {
  const bill = billFor(hub, tenantId, channel, error);
  if (!bill) throw error;
  await refuseWhileSettling(hub, bill);
  throw askForPayment(bill);
}

/** The command runs first, so a payment is taken only for a request that nothing but the wallet holds back. */
export async function runWithPayment<Result>(
  hub: Hub,
  tenantId: string,
  channel: PaymentChannel,
  command: () => Promise<Result>,
): Promise<Result> {
  const payment = readPayment(channel.payment);
  const known = await findPayment(hub, payment);
  const isOwn = (known?.top_up.tenant_id ?? (await firstPresenter(hub, tenantId, payment))) === tenantId;
  const wasCredited = isOwn && known?.top_up.status === 'paid';
  try {
    const result = await command();
    if (wasCredited) tellOutcome(channel, known);
    return result;
  } catch (error) {
    const bill = billFor(hub, tenantId, channel, error);
    if (!bill) throw error;
    if (!isOwn || wasCredited) throw askForPayment(bill, isOwn ? SPENT : ANOTHERS);
    tellOutcome(channel, await collect(hub, bill, payment));
  }
  return command().catch((error: unknown) => refuseWithBill(hub, tenantId, channel, error));
}
