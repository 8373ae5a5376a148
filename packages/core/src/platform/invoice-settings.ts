import { Country } from '@a2a-hub/contracts/billing-profile';
import { Flag } from '@a2a-hub/contracts/common';
import { z } from 'zod';

/** Stands for every country that has no rate of its own, and for a tenant that names none. */
export const ANY_COUNTRY = '*';

const RATE = /^(?:([a-z]{2}|\*)[=:])?(\d{1,2}(?:\.\d{1,4})?)%?$/i;
const RATES_ADVICE = 'List each country once with its percentage, such as DE=19, CH=8.1, *=0.';

/** Percentages by country. A percentage alone is for any country. */
const TaxRates = z.string().transform((given, context) => {
  const rates: Record<string, string> = {};
  for (const entry of given
    .replace(/\s*([=:])\s*/g, '$1')
    .replace(/\s+%/g, '%')
    .split(/[\s,;]+/)
    .filter(Boolean)) {
    const [, code = ANY_COUNTRY, percent] = RATE.exec(entry) ?? [];
    const country = code === ANY_COUNTRY ? code : Country.safeParse(code).data;
    // In "CH=8,1" the 1 would otherwise be everyone else's rate.
    const isStray = percent !== undefined && !/[=:]/.test(entry) && /[=:]/.test(given);
    if (!percent || !country || isStray || country in rates) {
      context.issues.push({ code: 'custom', input: given, message: `"${entry}" cannot be used. ${RATES_ADVICE}` });
      return z.NEVER;
    }
    rates[country] = String(Number(percent));
  }
  return rates;
});

export const InvoiceEnvironment = z.object({
  HUB_INVOICES: Flag.default(true),
  HUB_LEGAL_NAME: z.string().max(200).optional(),
  HUB_ADDRESS: z.string().max(500).optional(),
  HUB_COUNTRY: Country.optional(),
  HUB_TAX_ID: z.string().max(50).optional(),
  HUB_TAX_RATES: TaxRates.default({}),
  HUB_TAX_NAME: z.string().max(50).default('Tax'),
});
