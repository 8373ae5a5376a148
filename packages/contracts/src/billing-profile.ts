import { z } from 'zod';
import { asIssue, say } from './reasons.ts';

const REGIONS = new Intl.DisplayNames('en', { type: 'region', fallback: 'none' });
/** Codes that `Intl` names, and that are no country. */
const NO_COUNTRIES = new Set(['EU', 'EZ', 'QO', 'UN', 'XA', 'XB', 'ZZ']);

/** Parses to the code in use, so "uk" is "GB". */
export const Country = z
  .string()
  .trim()
  .toUpperCase()
  .transform((code) => (/^[A-Z]{2}$/.test(code) ? new Intl.Locale(`und-${code}`).region! : code))
  .refine(
    (code) => /^[A-Z]{2}$/.test(code) && !NO_COUNTRIES.has(code) && REGIONS.of(code) !== undefined,
    asIssue(say('country_unknown')),
  )
  .describe('An ISO 3166 code of two letters, such as "DE".');

function printable(most: number): z.ZodType<string, string> {
  return z
    .string()
    .trim()
    .max(most)
    .transform((text) => text.replace(/\r\n?/g, '\n'))
    .refine((text) => !/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u.test(text), asIssue(say('control_characters')));
}

export const BillingProfileInput = z
  .object({
    legal_name: printable(200).refine((name) => name !== '', asIssue(say('required'))),
    address: printable(500).nullish().describe('It may have several lines.'),
    country: Country.nullish(),
    tax_id: printable(50).nullish(),
  })
  .transform(({ legal_name, address, country, tax_id }) => ({
    legal_name,
    address: address || null,
    country: country ?? null,
    tax_id: tax_id || null,
  }));

export const BillingProfile = z
  .object({
    legal_name: z.string(),
    address: z.string().nullable(),
    country: z.string().nullable(),
    tax_id: z.string().nullable(),
  })
  .meta({ id: 'BillingProfile' });
export type BillingProfile = z.infer<typeof BillingProfile>;
