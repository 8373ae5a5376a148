import { isMailAddress } from '@a2a-hub/contracts/mail';
import { type JobHandler, scheduleJobs } from '../events/index.ts';
import { DAY_MS, later } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { readerKey } from './readers.ts';
import { hasMail, isRefusedForGood, type Letter, transmit } from './smtp.ts';

export const SEND_JOB = 'mail.send';

const contextOf = (id: string): string => `mail:${id}`;

/** Saves a letter with the change that causes it, in that tenant's turn. It is sealed, since its link may sign in. */
export async function queueMail(
  hub: Hub,
  tx: Transaction,
  tenantId: string | null,
  letter: Letter,
  lifetimeMs = 3 * DAY_MS,
): Promise<void> {
  // A provider's word on an address is no proof that it is one mailbox.
  if (!isMailAddress(letter.to)) return;
  const [id, now] = [newId('eml'), hub.clock.now()];
  const sealed = hub.vault.seal(JSON.stringify(letter), contextOf(id));
  const [party, reader_key] = [tenantId ?? '', readerKey(hub, letter.to)];
  await tx.mail.createMany({ data: { id, party, reader_key, letter: sealed, expires_at: later(now, lifetimeMs) } });
  await scheduleJobs(hub, tx, [{ kind: SEND_JOB, subject_id: id, tenant_id: tenantId, due_at: now }]);
}

/** A failure is thrown, so the outbox tries again and shows the operator what keeps failing. A crash can send it twice. */
export const sendQueued: JobHandler = async (hub, id) => {
  const mail = await hub.db.mail.findUnique({ where: { id } });
  if (!mail) return null;
  if (mail.expires_at <= hub.clock.now()) hub.log.warn({ mail_id: id }, 'a mail expired before it could be sent');
  else if (!hasMail(hub.settings)) throw new Error('this process has no SMTP_URL');
  else {
    const letter = JSON.parse(hub.vault.open(mail.letter, contextOf(id))) as Letter;
    await transmit(hub, mail.party, id, letter).catch((error: unknown) => {
      // The server's words may quote the address, which belongs in no log.
      const reason = (error as Error).message.replace(/[^\s<]+@/g, '…@');
      if (!isRefusedForGood(error)) throw new Error(`the mail server did not take a mail: ${reason}`);
      hub.log.warn({ mail_id: id, reason }, 'the mail server refused a recipient');
    });
  }
  await hub.db.mail.deleteMany({ where: { id } });
  return null;
};
