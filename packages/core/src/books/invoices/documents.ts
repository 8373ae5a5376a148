/** How a document is stored and shown. */
import { amountMicros, formatAmount } from '@a2a-hub/contracts/decimal';
import type { InvoiceKind, InvoiceLine, InvoiceParty, InvoiceSummary } from '@a2a-hub/contracts/invoices';
import type { Party as Role } from '@a2a-hub/contracts/settlements';
import { logEvent } from '../../events/index.ts';
import type { WalletName } from '../../ledger/index.ts';
import { SYSTEM } from '../../platform/actor.ts';
import type { Transaction } from '../../platform/database.ts';
import type { Invoice as InvoiceRow, Refund as RefundRow } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { newId } from '../../platform/ids.ts';
import type { Settings } from '../../platform/settings.ts';
import { type Content, partiesOf } from './lines.ts';
import { includedTax, taxRatesFor } from './tax.ts';

type Heading = Pick<InvoiceSummary, 'issuer' | 'recipient' | 'promotional' | 'taxes' | 'corrects' | 'settlement_id'>;
type SummaryRow = Omit<InvoiceRow, 'lines'>;

const PREFIXES: Record<InvoiceKind, string> = { invoice: 'INV', statement: 'STM', credit_note: 'CRN' };

const KIND_FOR: Record<Role, InvoiceKind> = { requester: 'invoice', executor: 'statement' };

function numberOf({ kind, sequence }: SummaryRow): string {
  return `${PREFIXES[kind as InvoiceKind]}-${String(sequence).padStart(6, '0')}`;
}

export function summaryView(row: SummaryRow): InvoiceSummary {
  return {
    invoice_id: row.id,
    number: numberOf(row),
    kind: row.kind as InvoiceKind,
    role: row.role as Role,
    tenant_id: row.tenant_id,
    month: row.month.toISOString().slice(0, 7),
    currency: row.currency,
    total: formatAmount(row.total_micros),
    fee: formatAmount(row.fee_micros),
    top_up_fees: formatAmount(row.top_up_fee_micros),
    earned: row.role === 'executor' ? formatAmount(row.total_micros - row.fee_micros) : null,
    ...(row.heading as Heading),
    refund_id: row.refund_id,
    issued_at: row.issued_at.toISOString(),
  };
}

function operatorOf(settings: Settings): InvoiceParty {
  return {
    tenant_id: null,
    name: settings.HUB_NAME,
    legal_name: settings.HUB_LEGAL_NAME ?? null,
    address: settings.HUB_ADDRESS ?? null,
    country: settings.HUB_COUNTRY ?? null,
    tax_id: settings.HUB_TAX_ID ?? null,
  };
}

export interface Place extends WalletName {
  role: Role;
  month: Date;
}

/** The invoice or statement that stands for a month. */
export async function findStanding(db: Transaction, place: Place): Promise<InvoiceRow | null> {
  const where = { ...place, refund_id: null };
  const documents = await db.invoice.findMany({ where });
  const isCanceled = ({ id }: InvoiceRow): boolean => documents.some(({ corrects_id }) => corrects_id === id);
  return documents.find((row) => row.kind !== 'credit_note' && !isCanceled(row)) ?? null;
}

/** What takes a document back, line for line. */
export function reversedContent(row: InvoiceRow): Content {
  const negated = (amount: string): bigint =>
    amount.startsWith('-') ? amountMicros(amount.slice(1)) : -amountMicros(amount);
  const lines = (row.lines as InvoiceLine[]).map((line) => ({
    ...line,
    settlements: -line.settlements,
    charged: line.refunded,
    refunded: line.charged,
    amount: formatAmount(negated(line.amount)),
    fee: formatAmount(negated(line.fee)),
  }));
  return {
    lines,
    totalMicros: -row.total_micros,
    feeMicros: -row.fee_micros,
    topUpFeeMicros: -row.top_up_fee_micros,
    promotionalMicros: negated((row.heading as Heading).promotional),
  };
}

interface Correction {
  original: InvoiceRow | null;
  refund?: Pick<RefundRow, 'id' | 'settlement_id'>;
}

/** Postgres gives it its number. A credit note keeps the tax rate of the document that it corrects. */
export async function issue(
  hub: Hub,
  tx: Transaction,
  place: Place,
  content: Content,
  correction?: Correction,
): Promise<void> {
  const { original, refund } = correction ?? {};
  const recipient = (await partiesOf(tx, [place.tenant_id])).get(place.tenant_id)!;
  const rates = original ? (original.heading as Heading).taxes : taxRatesFor(hub.settings, recipient.country);
  const taxedMicros = place.role === 'requester' ? content.totalMicros : content.feeMicros;
  const heading: Heading = {
    issuer: operatorOf(hub.settings),
    recipient,
    promotional: formatAmount(content.promotionalMicros),
    taxes: rates.map((rate) => includedTax(rate, taxedMicros, place.currency)),
    corrects: original ? { invoice_id: original.id, number: numberOf(original) } : null,
    settlement_id: refund?.settlement_id ?? null,
  };
  const row = await tx.invoice.create({
    data: {
      ...place,
      id: newId('doc'),
      kind: correction ? 'credit_note' : KIND_FOR[place.role],
      total_micros: content.totalMicros,
      fee_micros: content.feeMicros,
      top_up_fee_micros: content.topUpFeeMicros,
      corrects_id: original?.id,
      refund_id: refund?.id,
      heading,
      lines: content.lines,
      issued_at: hub.clock.now(),
    },
    omit: { lines: true },
  });
  const { invoice_id, number, kind, role, month, total, currency } = summaryView(row);
  const data = { invoice_id, number, kind, role, month, total, currency };
  await logEvent(hub, tx, SYSTEM, { subject_id: row.id, type: 'invoice.issued', data, audience: [row.tenant_id] });
}
