import { z } from 'zod';
import { choice, Id, PageQuery, Timestamp } from './common.ts';
import { Amount, Currency } from './money.ts';
import { asIssue, say } from './reasons.ts';
import { Format } from './statements.ts';
import { TenantFilter } from './wallets.ts';

export const INVOICE_KINDS = ['invoice', 'statement', 'credit_note'] as const;
export type InvoiceKind = (typeof INVOICE_KINDS)[number];

/** The largest lines stand by themselves, and one more line gathers the rest. */
export const MAX_INVOICE_LINES = 1000;

export const InvoiceParty = z
  .object({
    tenant_id: z.string().nullable().describe("Null for the hub's operator."),
    name: z.string(),
    legal_name: z.string().nullable().describe('This and the next three are null without a billing profile.'),
    address: z.string().nullable(),
    country: z.string().nullable(),
    tax_id: z.string().nullable(),
  })
  .meta({ id: 'InvoiceParty', description: 'A party, as it was when the document was issued.' });
export type InvoiceParty = z.infer<typeof InvoiceParty>;

export const InvoiceLine = z
  .object({
    type: z.enum(['agent', 'other_agents', 'top_up_fees']),
    agent_id: z.string().nullable(),
    agent_name: z.string().nullable(),
    counterparty: InvoiceParty.nullable().describe("The seller on a buyer's document, and the buyer on a seller's."),
    settlements: z.int(),
    charged: Amount,
    refunded: Amount,
    amount: Amount.describe('`charged` less `refunded`.'),
    fee: Amount.describe("The hub's part of an agent's `amount`."),
  })
  .meta({ id: 'InvoiceLine' });
export type InvoiceLine = z.infer<typeof InvoiceLine>;

export const TaxLine = z
  .object({
    name: z.string(),
    rate: z.string().describe('In percent.'),
    gross: Amount.describe("What includes the tax: a buyer's `total`, or a seller's `fee`."),
    net: Amount,
    amount: Amount,
  })
  .meta({ id: 'TaxLine' });
export type TaxLine = z.infer<typeof TaxLine>;

export const InvoiceSummary = z
  .object({
    invoice_id: z.string(),
    number: z.string().describe('Such as "INV-000012". Each kind is numbered from 1, without gaps.'),
    kind: z.enum(INVOICE_KINDS),
    role: z.enum(['requester', 'executor']).describe('Whether it is about what the tenant bought, or sold.'),
    tenant_id: z.string(),
    month: z.string().describe('The UTC month in which its money moved, such as "2030-01".'),
    currency: z.string(),
    issuer: InvoiceParty,
    recipient: InvoiceParty,
    total: Amount.describe('The sum of its lines. The amounts of a credit note are negative.'),
    fee: Amount.describe("The hub's part of the charges for work."),
    top_up_fees: Amount.describe('Also a part of `total`.'),
    earned: Amount.nullable().describe('For a seller: `total` less `fee`.'),
    promotional: Amount.describe('The part of `total` that was paid with promotional credit.'),
    taxes: z.array(TaxLine),
    corrects: z.object({ invoice_id: z.string(), number: z.string() }).nullable().describe('Of a credit note.'),
    refund_id: z.string().nullable().describe('A credit note without one cancels the whole document that it corrects.'),
    settlement_id: z.string().nullable().describe("The refund's."),
    issued_at: Timestamp,
  })
  .meta({ id: 'InvoiceSummary' });
export type InvoiceSummary = z.infer<typeof InvoiceSummary>;

export const Invoice = InvoiceSummary.extend({ lines: z.array(InvoiceLine) }).meta({ id: 'Invoice' });
export type Invoice = z.infer<typeof Invoice>;

/** Parses to the month's first moment. */
const MonthInput = z
  .string()
  .trim()
  .refine((text) => /^[1-9]\d{3}[-/.](0?[1-9]|1[0-2])$/.test(text), asIssue(say('month_expected')))
  .transform((text) => new Date(Date.UTC(Number(text.slice(0, 4)), Number(text.slice(5)) - 1)));

export const InvoiceListQuery = PageQuery.extend({
  kind: choice(INVOICE_KINDS).optional(),
  role: choice(['requester', 'executor']).optional(),
  month: MonthInput.optional().describe('Such as "2030-01".'),
  currency: Currency.optional(),
  tenant_id: TenantFilter,
  format: Format,
});
export type InvoiceListQuery = z.output<typeof InvoiceListQuery>;

export const InvoiceParams = z.object({ invoice_id: Id });

export const INVOICE_LANGUAGES = ['en', 'zh-CN'] as const;
export type InvoiceLanguage = (typeof INVOICE_LANGUAGES)[number];

export const InvoiceQuery = z.object({
  format: choice(['json', 'html']).default('json').describe('`html` is a page to print.'),
  language: z
    .preprocess(
      (tag: string) => (/^\s*zh\b/i.test(tag) ? 'zh-CN' : /^\s*en\b/i.test(tag) ? 'en' : tag),
      z.enum(INVOICE_LANGUAGES),
    )
    .optional()
    .describe('Of the page. Without it, `Accept-Language` decides.'),
});
