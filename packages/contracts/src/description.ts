import { z } from 'zod';
import { LIMITS } from './limits.ts';
import { asIssue, say } from './reasons.ts';
import { alsoSpelled } from './spellings.ts';

function languageCode(given: string): string | undefined {
  try {
    return Intl.getCanonicalLocales(given.trim().replaceAll('_', '-'))[0];
  } catch {
    return undefined;
  }
}

export const DESCRIPTION_CHARACTERS = 10_000;

export const DescriptionInput = alsoSpelled(
  z.string().min(1).max(DESCRIPTION_CHARACTERS),
  (given: string | Record<string, string>) => (typeof given === 'string' ? { und: given } : given),
  z.record(z.string(), z.string().trim().min(1).max(DESCRIPTION_CHARACTERS), {
    error: 'Give a text, or texts by language such as {"en": "…", "zh-CN": "…"}.',
  }),
)
  .refine((given) => Object.keys(given).length <= LIMITS.languagesPerCard, {
    ...asIssue(say('too_many_languages', { limit: LIMITS.languagesPerCard })),
    abort: true,
  })
  .transform((given, context) => {
    const texts: Record<string, string> = {};
    for (const [language, text] of Object.entries(given)) {
      const code = languageCode(language);
      if (code && !(code in texts)) texts[code] = text;
      else context.addIssue({ code: 'custom', path: [language], ...asIssue(say('language_unknown')) });
    }
    return Object.fromEntries(Object.entries(texts).toSorted(([a], [b]) => (a < b ? -1 : 1)));
  })
  .refine((texts) => Object.keys(texts).length > 0, asIssue(say('description_missing')))
  .describe('Texts by language code. A bare string is kept under `und`, for an undetermined language.');
