import { z } from 'zod';
import { choice, choices, Flag, Id, PageQuery, Timestamp } from './common.ts';
import { MandateRecord } from './mandates.ts';
import { Amount, Currency } from './money.ts';
import { Settlement, SETTLEMENT_STATUSES } from './settlements.ts';
import { Format, Period } from './statements.ts';
import { TenantFilter } from './wallets.ts';

/** The `typ` in a receipt's header. The same key signs quotes, so a verifier checks it. */
export const RECEIPT_TYPE = 'receipt+jwt';

export const ReceiptClaims = z.object({
  iss: z.string(),
  iat: z.int(),
  settlement_id: z.string(),
  task_id: z.string().nullable(),
  subscription_id: z.string().nullable(),
  requester_id: z.string(),
  executor_id: z.string(),
  executor_tenant_id: z.string(),
  status: z.enum(['settled', 'refunded']),
  amount: Amount,
  fee: Amount,
  currency: z.string(),
  input_sha256: z.string().nullable().describe('Hex SHA-256 of the input as RFC 8785 JSON.'),
  output_sha256: z.string().nullable(),
  settled_at: Timestamp,
});
export type ReceiptClaims = z.infer<typeof ReceiptClaims>;

export const SettlementWithReceipt = Settlement.extend({
  receipt: z.string().nullable().describe('A compact JWS, once the settlement is settled or refunded.'),
  payment_receipt: z.string().nullable().describe('The AP2 Payment Receipt, where a mandate paid.'),
  mandate: MandateRecord.nullable().describe('Never shown to the executor.'),
}).meta({ id: 'SettlementWithReceipt' });
export type SettlementWithReceipt = z.infer<typeof SettlementWithReceipt>;

export const SettlementQuery = PageQuery.extend({
  role: choice(['requester', 'executor']).optional().describe('Both, when left out.'),
  status: choices(SETTLEMENT_STATUSES).optional().describe('One or more, separated by commas.'),
  currency: Currency.optional(),
  agent_id: Id.optional(),
  task_id: Id.optional(),
  subscription_id: Id.optional(),
  project_id: Id.optional(),
  batch_id: Id.optional().describe('Those of one batch, or with `none` those of no batch.'),
  locked_out: Flag.optional().describe('True keeps only those whose timer pauses for a suspended party.'),
  tenant_id: TenantFilter,
  q: z
    .string()
    .trim()
    .max(128)
    .optional()
    .describe(
      "Part of the agent's or the requester's name, or the end of an id. For the operator, also of the payee's name.",
    ),
  ...Period.shape,
  date: choice(['created', 'settled'])
    .optional()
    .describe('What `from` and `to` go by; `created` when left out. Totals and volume go by `settled`.'),
  format: Format,
});
export type SettlementQuery = z.output<typeof SettlementQuery>;
