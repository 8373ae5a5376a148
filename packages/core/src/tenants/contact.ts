import type { ConfirmedContact, MailLanguage } from '@a2a-hub/contracts/mail';
import { say } from '@a2a-hub/contracts/reasons';
import { recordAudit } from '../events/index.ts';
import {
  forgetReader,
  hasMail,
  lookSoon,
  mayMailForTenant,
  queueMail,
  quotable,
  readersAt,
  readLinkToken,
  signLinkToken,
  textFor,
} from '../mail/index.ts';
import { type Actor, isOperator, SYSTEM } from '../platform/actor.ts';
import { DAY_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Tenant as TenantRow } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';

const PURPOSE = 'contact';
const LIFETIME_DAYS = 7;

interface Link {
  id: string;
  email: string;
  endsMs: number;
}

async function askToConfirm(hub: Hub, tx: Transaction, tenant: TenantRow, email: string): Promise<void> {
  if (!hasMail(hub.settings) || !(await mayMailForTenant(hub, tx, tenant.id, email))) return;
  const { language } = (await readersAt(hub, tx, [[email, tenant.contact_language]]))[0]!;
  const link: Link = { id: tenant.id, email, endsMs: hub.clock.now().getTime() + LIFETIME_DAYS * DAY_MS };
  const url = `${hub.settings.HUB_PUBLIC_URL}/mail/confirm#${signLinkToken(hub, PURPOSE, link)}`;
  const text = textFor(hub, language, 'confirm_text', { name: quotable(tenant.name), url, days: LIFETIME_DAYS });
  await queueMail(hub, tx, tenant.id, { to: email, subject: textFor(hub, language, 'confirm_subject'), text });
}

/** An address counts as confirmed when the operator names it, or the person whose own it is. Naming it again asks again. */
export async function changeContact(
  hub: Hub,
  tx: Transaction,
  actor: Actor,
  id: string,
  { contact_email: email, contact_language }: { contact_email?: string | null; contact_language?: MailLanguage | null },
): Promise<void> {
  if (email === undefined && contact_language === undefined) return;
  // With the row locked, a confirmation comes wholly before this change or after it.
  await tx.$executeRaw`SELECT FROM tenants WHERE id = ${id} FOR NO KEY UPDATE`;
  const before = await tx.tenant.update({ where: { id }, data: { contact_language } });
  if (email === undefined) return;
  const isKept = email === before.contact_email && before.contact_confirmed;
  const confirmed =
    email !== null && (isKept || isOperator(actor) || (await tx.user.count({ where: { id: actor.id, email } })) > 0);
  await tx.tenant.update({ where: { id }, data: { contact_email: email, contact_confirmed: confirmed } });
  // The trail cannot be erased, so it does not hold the address.
  await recordAudit(hub, tx, actor, { action: 'tenant.contact_changed', subject_id: id, tenant_id: id });
  if (confirmed) await lookSoon(hub, tx, [id]);
  else if (email) await askToConfirm(hub, tx, before, email);
}

/** Doing it again changes nothing. A link ends when the tenant names another address. */
export async function confirmContact(hub: Hub, token: string): Promise<ConfirmedContact> {
  const link = readLinkToken<Link>(hub, PURPOSE, token);
  const gone = new HubError('not_found', say('mail_link_gone'));
  if (!link || link.endsMs <= hub.clock.now().getTime()) throw gone;
  return transact(hub, SYSTEM, async (tx) => {
    const where = { id: link.id, contact_email: link.email };
    const [tenant] = await tx.tenant.updateManyAndReturn({ where, data: { contact_confirmed: true } });
    if (!tenant) throw gone;
    await lookSoon(hub, tx, [tenant.id]);
    return { tenant_name: tenant.name, contact_email: link.email };
  });
}

/** Call it once an account is deleted. Another account with the same address keeps its choices and its mail. */
export async function forgetAddress(hub: Hub, tx: Transaction, actor: Actor, email: string): Promise<void> {
  const named = await tx.tenant.findMany({
    where: { contact_email: email },
    select: { id: true },
    orderBy: { id: 'asc' },
  });
  for (const { id } of named) await changeContact(hub, tx, actor, id, { contact_email: null });
  if ((await tx.user.count({ where: { email } })) === 0) await forgetReader(hub, tx, email);
}
