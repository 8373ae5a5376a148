import { randomBytes } from 'node:crypto';
import type { MailLanguage, SignInLinkInput } from '@a2a-hub/contracts/mail';
import { ownPath } from '@a2a-hub/contracts/own-path';
import { say } from '@a2a-hub/contracts/reasons';
import {
  hasMailSignIn,
  mayMailSignInLink,
  noteLanguage,
  noteSignIn,
  queueMail,
  readersAt,
  readLinkToken,
  signLinkToken,
  textFor,
} from '../mail/index.ts';
import type { Actor } from '../platform/actor.ts';
import { MINUTE_MS } from '../platform/clock.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { tryReserve } from '../platform/reservations.ts';
import { transact } from '../platform/transaction.ts';
import { allowanceKey } from './rate-limit.ts';
import { type OpenedSession, signInPerson } from './sessions.ts';

const LIFETIME_MINUTES = 15;
const PURPOSE = 'sign_in';
/** All who ask for a link share one turn at the database. */
const ASKER: Actor = { kind: 'user', id: 'sign_in_link', tenantId: null, scopes: [] };

/** The console shows `email` before it signs in, so nobody is slipped into another's account. */
interface Link {
  email: string;
  next: string;
  language: MailLanguage;
  nonce: string;
  endsMs: number;
}

function requireMailSignIn(hub: Hub): void {
  if (!hasMailSignIn(hub.settings)) throw new HubError('not_configured', say('mail_sign_in_off'));
}

/** The caller learns nothing of the address: not whether it has an account, nor whether a mail goes out. */
export async function mailSignInLink(hub: Hub, ip: string, input: SignInLinkInput): Promise<void> {
  requireMailSignIn(hub);
  const { email } = input;
  await transact(hub, ASKER, async (tx) => {
    const isKnown = (await tx.user.count({ where: { email } })) > 0 || hub.settings.HUB_OPERATOR_EMAILS.includes(email);
    if (!(await mayMailSignInLink(hub, tx, { address: email, network: allowanceKey(null, ip), isKnown }))) return;
    const { language } = (await readersAt(hub, tx, [[email, input.language]]))[0]!;
    const lifetimeMs = LIFETIME_MINUTES * MINUTE_MS;
    const nonce = randomBytes(12).toString('base64url');
    const link = { email, next: ownPath(input.next), language, nonce, endsMs: hub.clock.now().getTime() + lifetimeMs };
    // In the fragment, and used only by a POST, so that neither a log nor a scanner of mail can use it up.
    const url = `${hub.settings.HUB_PUBLIC_URL}/sign-in/link#${signLinkToken(hub, PURPOSE, link satisfies Link)}`;
    const subject = textFor(hub, language, 'sign_in_subject');
    const text = textFor(hub, language, 'sign_in_text', { url, minutes: LIFETIME_MINUTES });
    await queueMail(hub, tx, null, { to: email, subject, text }, lifetimeMs);
  });
}

export async function signInByMail(hub: Hub, token: string): Promise<{ session: OpenedSession; next: string }> {
  requireMailSignIn(hub);
  const link = readLinkToken<Link>(hub, PURPOSE, token);
  const isFresh = link !== null && link.endsMs > hub.clock.now().getTime();
  if (!isFresh || !(await tryReserve(hub, `mail_link:${link.nonce}`, new Date(link.endsMs + MINUTE_MS)))) {
    throw new HubError('not_found', say('mail_link_gone'));
  }
  const { email, language, next } = link;
  await Promise.all([noteSignIn(hub, email), noteLanguage(hub, email, language)]);
  const identity = { issuer: 'mail', subject: email, name: email.split('@')[0]!, verifiedEmail: email };
  return { session: await signInPerson(hub, identity), next };
}
