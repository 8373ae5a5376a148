import { isMailAddress, type MailLanguage } from '@a2a-hub/contracts/mail';
import { hasMail, mailTime, mayMailForTenant, queueMail, quotable, readersAt, textFor } from '../mail/index.ts';
import type { Actor } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import type { Invitation } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';

/** False when no mail goes out, and the inviter has to pass the link on. */
export async function mailInvitation(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  { email: to, tenant_id, expires_at }: Invitation,
  about: { name: string; url: string; language: MailLanguage | undefined },
): Promise<boolean> {
  if (!to || !hasMail(hub.settings) || !isMailAddress(to)) return false;
  const { language, muted, choicesUrl, unsubscribeUrl } = (await readersAt(hub, tx, [[to, about.language]]))[0]!;
  if (muted.includes('invitation') || !(await mayMailForTenant(hub, tx, actor.tenantId, to))) return false;
  const values = { name: quotable(about.name), url: about.url, time: mailTime(expires_at, language) };
  const text = [
    textFor(hub, language, 'invitation_text', values),
    textFor(hub, language, 'choices', { url: choicesUrl }),
  ].join('\n\n');
  const subject = textFor(hub, language, 'invitation_subject');
  await queueMail(hub, tx, tenant_id, { to, subject, text, unsubscribeUrl });
  return true;
}
