import { z } from 'zod';
import { choice, Note, PageQuery, Timestamp } from './common.ts';
import { Amount, Currency, PositiveAmountInput } from './money.ts';
import { asIssue, Reason, say } from './reasons.ts';
import { MoneyInput, TenantFilter } from './wallets.ts';
import { X402Payment } from './x402.ts';

const ReturnUrl = z
  .url({ protocol: /^https?$/, error: 'Use an http or https URL.' })
  .max(2000)
  .optional()
  .describe("Where Stripe sends the browser afterwards. Defaults to the hub's console.");

export const TOP_UP_STATUSES = ['pending', 'paid', 'failed', 'expired'] as const;
export type TopUpStatus = (typeof TOP_UP_STATUSES)[number];

const TOP_UP_METHODS = ['stripe', 'x402'] as const;

export const TopUp = z
  .object({
    top_up_id: z.string(),
    tenant_id: z.string(),
    method: z.enum(TOP_UP_METHODS),
    status: z.enum(TOP_UP_STATUSES),
    amount: Amount.describe('What the wallet gets.'),
    fee: Amount.describe("The hub's fee, which is paid on top of the amount."),
    currency: z.string(),
    refunded: Amount,
    charged_back: Amount,
    checkout_url: z.string().nullable().describe("Stripe's payment page, until it has been used or has expired."),
    x402: X402Payment.optional(),
    created_at: Timestamp,
    paid_at: Timestamp.nullable(),
  })
  .meta({ id: 'TopUp' });
export type TopUp = z.infer<typeof TopUp>;

export const TopUpInput = MoneyInput.extend({ return_url: ReturnUrl });
export type TopUpInput = z.output<typeof TopUpInput>;

export const TopUpQuery = PageQuery.extend({
  status: choice(TOP_UP_STATUSES).optional(),
  method: choice(TOP_UP_METHODS).optional(),
  tenant_id: TenantFilter,
});
export type TopUpQuery = z.output<typeof TopUpQuery>;

export const RefundInput = z.object({
  amount: PositiveAmountInput.optional().describe('Defaults to all that has not gone back yet.'),
});
export type RefundInput = z.output<typeof RefundInput>;

export const PAYOUT_STATUSES = ['pending', 'paid', 'failed', 'reversed'] as const;

export const Payout = z
  .object({
    payout_id: z.string(),
    tenant_id: z.string(),
    method: z.enum(['stripe', 'manual']).describe('`manual` was paid by other means and recorded by the operator.'),
    status: z.enum(PAYOUT_STATUSES).describe('A failed or reversed payout is back in the wallet.'),
    amount: Amount,
    currency: z.string(),
    reversed: Amount,
    reference: z.string().nullable().describe("Stripe's transfer id, or the operator's reference."),
    failure: z.string().nullable(),
    failure_why: Reason.optional(),
    created_at: Timestamp,
    paid_at: Timestamp.nullable(),
  })
  .meta({ id: 'Payout' });
export type Payout = z.infer<typeof Payout>;

export const PayoutInput = z.object({
  currency: Currency,
  amount: PositiveAmountInput.optional().describe('Defaults to all that can be withdrawn.'),
});
export type PayoutInput = z.output<typeof PayoutInput>;

export const ManualPayoutInput = MoneyInput.extend({
  reference: Note.min(1, 'Say how it was paid, such as the number of the bank transfer.'),
});
export type ManualPayoutInput = z.output<typeof ManualPayoutInput>;

export const PayoutQuery = PageQuery.extend({ status: choice(PAYOUT_STATUSES).optional(), tenant_id: TenantFilter });
export type PayoutQuery = z.output<typeof PayoutQuery>;

export const BillingQuery = z.object({ tenant_id: TenantFilter });
export type BillingQuery = z.output<typeof BillingQuery>;

export const Billing = z
  .object({
    stripe: z.boolean().describe('Whether this hub takes top-ups and pays out through Stripe.'),
    fee_bps: z.int().describe("The hub's fee, in hundredths of a percent."),
    payout_delay_days: z.int().describe('How long earnings wait before they can be withdrawn.'),
    payouts_paused: z.boolean().describe('True after a restore, until the operator has reconciled with Stripe.'),
    payout_account: z.enum(['none', 'onboarding', 'ready']),
    stripe_problem: z
      .string()
      .optional()
      .describe('Set when Stripe could not be asked. `payout_account` is then its last answer.'),
    stripe_problem_why: Reason.optional(),
    earnings: z.array(
      z.object({
        currency: z.string(),
        withdrawable: Amount.describe('What a payout can take now. Through Stripe, that is whole cents or their like.'),
        remainder: Amount.optional().describe(
          "Ready, but less than Stripe's smallest step. Left out when there is none.",
        ),
        waiting: Amount.describe('Earned too recently to be withdrawn.'),
      }),
    ),
  })
  .meta({ id: 'Billing', description: 'How money enters and leaves the hub, and what the tenant can withdraw.' });
export type Billing = z.infer<typeof Billing>;

export const OnboardingInput = z.object({
  country: z
    .string()
    .trim()
    .toUpperCase()
    .refine((code) => /^[A-Z]{2}$/.test(code), asIssue(say('country_expected')))
    .optional()
    .describe(
      "Where the payee is based. Defaults to the country of the hub's Stripe account. To change it, remove the account.",
    ),
  email: z
    .string()
    .trim()
    .max(254)
    .pipe(z.email())
    .optional()
    .describe("Stripe writes to it, and a newer platform needs one. Defaults to the signed-in person's."),
  return_url: ReturnUrl,
});
export type OnboardingInput = z.output<typeof OnboardingInput>;

export const Onboarding = z
  .object({ url: z.string().describe("Stripe's onboarding page. It works once."), expires_at: Timestamp })
  .meta({ id: 'Onboarding' });
export type Onboarding = z.infer<typeof Onboarding>;

export const Reconciliation = z
  .object({
    checked: z.int().describe('How many of the sessions, refunds, disputes and transfers at Stripe were compared.'),
    unmatched: z.array(z.string()).describe('Stripe ids that name a tenant which this hub does not have.'),
    payouts_paused: z.boolean(),
  })
  .meta({ id: 'Reconciliation' });
export type Reconciliation = z.infer<typeof Reconciliation>;

export const StripeCheckup = z
  .object({
    ok: z.boolean().describe('Whether no finding is a problem.'),
    mode: z.enum(['test', 'live']).nullable().describe('Null when the account could not be read.'),
    findings: z.array(
      z.object({
        check: z.enum(['key', 'webhook', 'connect', 'payouts', 'currencies', 'balance', 'margin']),
        status: z.enum(['ok', 'warning', 'problem']),
        detail: z.string().describe('What was found, and the cure.'),
        why: Reason.optional(),
      }),
    ),
  })
  .meta({ id: 'StripeCheckup' });
export type StripeCheckup = z.infer<typeof StripeCheckup>;
