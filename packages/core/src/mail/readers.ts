import { ATTENTION_KINDS } from '@a2a-hub/contracts/attention';
import type { ChangeMailChoices, MailChoices, MailLanguage } from '@a2a-hub/contracts/mail';
import { say } from '@a2a-hub/contracts/reasons';
import type { Transaction } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { MailReader } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { readLinkToken, signLinkToken } from './tokens.ts';

/** Whoever reads one address: a person, a tenant's contact or an operator. */
export interface Reader {
  address: string;
  language: MailLanguage;
  muted: MailChoices['muted'];
  /** Where they choose their mails without signing in, and where a mail program stops them all. */
  choicesUrl: string;
  unsubscribeUrl: string;
}

const PURPOSE = 'choices';

export function readerKey(hub: Hub, address: string): string {
  return hub.vault.mac('mail_reader', address);
}

export function readerKeyIn(hub: Hub, token: string): string {
  const facts = readLinkToken<{ key: string }>(hub, PURPOSE, token);
  if (!facts) throw new HubError('not_found', say('mail_link_gone'));
  return facts.key;
}

function choicesView(row: MailReader | null | undefined): MailChoices {
  const language = (row?.language ?? null) as MailLanguage | null;
  return { language, muted: ATTENTION_KINDS.filter((kind) => row?.muted.includes(kind)) };
}

/** Takes each address with a guess at its language, which counts unless the reader has one of their own. */
export async function readersAt(
  hub: Hub,
  db: Transaction,
  guesses: [address: string, language?: string | null][],
): Promise<Reader[]> {
  const keys = guesses.map(([address]) => readerKey(hub, address));
  const rows = new Map((await db.mailReader.findMany({ where: { key: { in: keys } } })).map((row) => [row.key, row]));
  const { HUB_PUBLIC_URL: hubUrl, HUB_MAIL_LANGUAGE: usual } = hub.settings;
  return guesses.map(([address, guess], index) => {
    const key = keys[index]!;
    const { language, muted } = choicesView(rows.get(key));
    // The role only tells the console which kinds to offer.
    const role = hub.settings.HUB_OPERATOR_EMAILS.includes(address) ? 'operator' : undefined;
    const token = signLinkToken(hub, PURPOSE, { key, role });
    return {
      address,
      language: language ?? (guess as MailLanguage | null | undefined) ?? usual,
      muted,
      choicesUrl: `${hubUrl}/mail#${token}`,
      unsubscribeUrl: `${hubUrl}/a2a/v1/mail/unsubscribe?token=${token}`,
    };
  });
}

export async function choicesOf(hub: Hub, key: string): Promise<MailChoices> {
  return choicesView(await hub.db.mailReader.findUnique({ where: { key } }));
}

export async function changeChoices(hub: Hub, key: string, change: ChangeMailChoices): Promise<MailChoices> {
  await hub.db.mailReader.createMany({ data: { key }, skipDuplicates: true });
  return choicesView(await hub.db.mailReader.update({ where: { key }, data: change }));
}

/** Keeps the language in which a person signed in, unless they have one. */
export async function noteLanguage(hub: Hub, address: string, language: MailLanguage): Promise<void> {
  await hub.db.$executeRaw`
    INSERT INTO mail_readers (key, language) VALUES (${readerKey(hub, address)}, ${language})
    ON CONFLICT (key) DO UPDATE SET language = excluded.language WHERE mail_readers.language IS NULL`;
}

/** Removes the address's choices, and the mail that waits for it. */
export async function forgetReader(hub: Hub, tx: Transaction, address: string): Promise<void> {
  const key = readerKey(hub, address);
  await tx.mail.deleteMany({ where: { reader_key: key } });
  await tx.mailReader.deleteMany({ where: { key } });
}
