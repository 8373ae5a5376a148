import { z } from 'zod';
import { choice } from './common.ts';
import { AMOUNT_DECIMALS, formatAmount, formatDecimal, parseDecimal, RATE_DECIMALS } from './decimal.ts';
import { asIssue, type Said, say } from './reasons.ts';
import { alsoSpelled, wholeNumber } from './spellings.ts';

/** Keeps every single amount, in millionths, exact as a JSON number. */
const MAX_UNITS = 1_000_000_000n;

/** Commas that can only be thousands separators: there are two of them, or a decimal point follows. */
const GROUPED = /^\d{1,3}((,\d{3})+\.\d*|(,\d{3}){2,})$/;

function explain(text: string, decimals: number): Said {
  if (text.startsWith('-')) return say('negative');
  if (text.includes(',')) return say('ambiguous_comma');
  if (Number(text) > Number(MAX_UNITS)) return say('at_most', { limit: String(MAX_UNITS) });
  if (Number(text) > 0 && /^[\d.e+-]+$/i.test(text)) return say('too_many_decimals', { limit: decimals });
  return say('decimal_expected');
}

/** A non-negative decimal from a string or a number, as a count of 10^-decimals. */
export function decimalInput(decimals: number): z.ZodType<bigint, string | number> {
  return z
    .union([z.string().max(80), z.number()], { error: 'Give a decimal number, such as "1.50".' })
    .transform((given, context) => {
      const text = String(given).normalize('NFKC').trim();
      const count = parseDecimal(GROUPED.test(text) ? text.replaceAll(',', '') : text, decimals);
      if (count !== null && count <= MAX_UNITS * 10n ** BigInt(decimals)) return count;
      context.issues.push({ code: 'custom', input: given, ...asIssue(explain(text, decimals)) });
      return z.NEVER;
    });
}

/** Parses to millionths. */
export const AmountInput = decimalInput(AMOUNT_DECIMALS);
export const PositiveAmountInput = AmountInput.refine((micros) => micros > 0n, asIssue(say('not_positive')));

/** Parses to the rate's one spelling, such as "0.05". */
export const RateInput = decimalInput(RATE_DECIMALS).transform((picos) => formatDecimal(picos, RATE_DECIMALS));

export const Amount = z.string().meta({ description: 'A decimal amount.', examples: ['0.05'] });

const CURRENCIES = new Set(Intl.supportedValuesOf('currency'));

export const Currency = z
  .string()
  .trim()
  .toUpperCase()
  .refine((code) => CURRENCIES.has(code), asIssue(say('currency_unknown')));

export const Money = z.object({ amount: Amount, currency: z.string() }).meta({ id: 'Money' });
export type Money = z.infer<typeof Money>;

type BudgetSpelling = string | number | { amount: string | number; currency?: string };

/** `{amount, currency}`, or a bare amount. A missing currency means the hub's default. */
export const BudgetInput = alsoSpelled(
  AmountInput,
  (given: BudgetSpelling) => (typeof given === 'object' ? given : { amount: given }),
  z.object({ amount: AmountInput, currency: Currency.optional() }),
)
  .transform(({ amount, currency }) => ({ micros: amount, currency }))
  .describe('`{amount, currency}`, or a bare amount in the default currency of the hub.');
export type BudgetInput = z.output<typeof BudgetInput>;

export const PRICING_MODELS = ['per_task', 'per_token', 'subscription', 'per_unit', 'offer'] as const;

const MAX_TIERS = 20;
const MAX_COUNT = 1_000_000_000;

export const UnitsInput = wholeNumber(0, MAX_COUNT);

const TiersInput = z
  .array(z.object({ from: wholeNumber(1, MAX_COUNT), rate: RateInput }))
  .max(MAX_TIERS)
  .refine((tiers) => new Set(tiers.map(({ from }) => from)).size === tiers.length, asIssue(say('tiers_overlap')))
  .transform((tiers) => tiers.toSorted((a, b) => a.from - b.from));

export const PricingInput = z
  .object({
    model: choice(PRICING_MODELS),
    rate: RateInput.optional().describe('For a task, one token, one unit, or 30 days. Only `offer` has none.'),
    currency: Currency,
    typical_tokens: z.int().min(1).max(100_000_000).optional().describe('Used to compare prices. Defaults to 1,000.'),
    unit: z
      .string()
      .trim()
      .min(1)
      .max(40)
      .refine((unit) => !/[\p{Cc}\p{Bidi_Control}]/u.test(unit), asIssue(say('control_characters')))
      .optional()
      .describe('What `per_unit` counts, such as "page".'),
    minimum: AmountInput.transform(formatAmount).optional().describe('The least that a `per_unit` task costs.'),
    typical_units: wholeNumber(1, MAX_COUNT).optional().describe('Used to compare `per_unit` prices. Defaults to 1.'),
    tiers: TiersInput.optional().describe('Within one task, unit number `from` and those after it cost that `rate`.'),
    free_tasks: wholeNumber(0, MAX_COUNT).optional().describe("So many of each requester's first tasks cost nothing."),
  })
  .superRefine(({ model, rate, unit }, context) => {
    const missing = [model !== 'offer' && rate === undefined && 'rate', model === 'per_unit' && !unit && 'unit'];
    for (const field of missing) {
      if (field) context.addIssue({ code: 'custom', path: [field], ...asIssue(say('required')) });
    }
  })
  .transform(({ model, rate = '0', ...rest }) => ({ model, rate, ...rest }));

export const Pricing = z
  .object({
    model: z.enum(PRICING_MODELS),
    rate: Amount.describe('It is "0" for `offer`, which is not free: the agent names a price for each task.'),
    currency: z.string(),
    typical_tokens: z.int().optional(),
    unit: z.string().optional(),
    minimum: Amount.optional(),
    typical_units: z.int().optional(),
    tiers: z.array(z.object({ from: z.int(), rate: Amount })).optional(),
    free_tasks: z.int().optional(),
  })
  .meta({ id: 'Pricing' });
export type Pricing = z.infer<typeof Pricing>;
