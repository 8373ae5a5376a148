import { type MailLanguage, mailLanguageOf } from '@a2a-hub/contracts/mail';
import type { FastifyRequest } from 'fastify';

/** The first of the caller's languages in which the hub writes mail. Browsers list theirs from the most wanted down. */
export function languageOf({ headers }: FastifyRequest): MailLanguage | undefined {
  return headers['accept-language']?.split(',').map(mailLanguageOf).find(Boolean);
}
