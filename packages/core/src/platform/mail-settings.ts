import { Flag } from '@a2a-hub/contracts/common';
import { isMailAddress, MailLanguage } from '@a2a-hub/contracts/mail';
import { z } from 'zod';

function isSmtpUrl(given: string): boolean {
  const url = URL.parse(given);
  return url !== null && /^smtps?:$/.test(url.protocol) && url.hostname !== '' && !url.hash && url.pathname.length <= 1;
}

/** Reads `hub@example.com`, or `Name <hub@example.com>`. */
function senderOf(given: string): { name: string; address: string } {
  const [, name = '', address = given] = /^(.*)<(.*)>$/.exec(given) ?? [];
  return { name: name.trim().replace(/^"(.*)"$/, '$1'), address: address.trim() };
}

export const MailEnvironment = z.object({
  SMTP_URL: z
    .string()
    .refine(isSmtpUrl, 'Use smtp://user:password@host:587 or smtps://…, and percent-encode any / ? # in the password.')
    .optional(),
  HUB_MAIL_FROM: z
    .string()
    .transform(senderOf)
    .refine(({ address }) => isMailAddress(address), 'Use hub@example.com, or Name <hub@example.com>.')
    .optional(),
  HUB_MAIL_LANGUAGE: MailLanguage.default('en'),
  HUB_MAIL_SIGN_IN: Flag.default(true),
});
