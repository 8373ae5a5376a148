import { z } from 'zod';
import { ATTENTION_KINDS } from './attention.ts';
import { choice } from './common.ts';

export const MAIL_LANGUAGES = ['en', 'zh-CN'] as const;
export type MailLanguage = (typeof MAIL_LANGUAGES)[number];

/** The language for a tag such as `zh-Hans` or `en-GB`, if the hub writes it. */
export function mailLanguageOf(tag: string): MailLanguage | undefined {
  const [primary] = tag.trim().toLowerCase().split(/[-_;]/);
  return MAIL_LANGUAGES.find((language) => language.split('-')[0] === primary);
}

export const MailLanguage: z.ZodType<MailLanguage, MailLanguage> = z.preprocess(
  (given: MailLanguage) => (typeof given === 'string' ? (mailLanguageOf(given) ?? given) : given),
  z.enum(MAIL_LANGUAGES),
);

/** One mailbox. What a mail header would read as a list, a name or a comment is refused. */
const ADDRESS = /^[^\s\p{C}@"(),:;<>[\\\]]{1,64}@[\p{L}\p{M}\p{N}-]+(\.[\p{L}\p{M}\p{N}-]+)*$/u;

export function isMailAddress(text: string): boolean {
  return text.length <= 254 && ADDRESS.test(text);
}

export const MailAddress = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .refine(isMailAddress, 'Give one address, such as name@example.com.');

export const MailChoices = z
  .object({
    language: z.enum(MAIL_LANGUAGES).nullable().describe('Null until it is known.'),
    muted: z.array(z.enum(ATTENTION_KINDS)).describe('The kinds that are not mailed. `GET /attention` still has them.'),
  })
  .meta({ id: 'MailChoices' });
export type MailChoices = z.infer<typeof MailChoices>;

export const ChangeMailChoices = z.object({
  language: MailLanguage.optional(),
  muted: z.array(choice(ATTENTION_KINDS)).max(100).optional().describe('Replaces the list.'),
});
export type ChangeMailChoices = z.output<typeof ChangeMailChoices>;

export const MailToken = z.object({ token: z.string().trim().min(1).max(4096).describe('From the link in a mail.') });

export const SignInLinkInput = z.object({
  email: MailAddress,
  next: z.string().max(1024).optional().describe('The path in the console to go on to.'),
  language: MailLanguage.optional().describe('By default, that of `Accept-Language`.'),
});
export type SignInLinkInput = z.output<typeof SignInLinkInput>;

export const SignedInByLink = z.object({ next: z.string().describe('The path in the console to go on to.') });

export const ConfirmedContact = z.object({ tenant_name: z.string(), contact_email: z.string() });
export type ConfirmedContact = z.infer<typeof ConfirmedContact>;

export const TestMail = z.object({ email: MailAddress, language: MailLanguage.optional() });
export type TestMail = z.output<typeof TestMail>;
