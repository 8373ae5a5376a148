/** Bounds the mail that someone can cause to an address that is not proven to be theirs. */
import { domainToASCII } from 'node:url';
import { say } from '@a2a-hub/contracts/reasons';
import { DAY_MS, HOUR_MS, later, MINUTE_MS, SECOND_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';

const ALLOWANCES = {
  /** No longer than a link lasts, so whoever is refused one has a working link in their mailbox. */
  links: { most: 3, perMs: 15 * MINUTE_MS },
  links_to_stranger: { most: 5, perMs: DAY_MS },
  links_from_network: { most: 60, perMs: HOUR_MS },
  links_to_all_strangers: { most: 1000, perMs: HOUR_MS },
  from_tenants: { most: 3, perMs: DAY_MS },
  by_tenant: { most: 50, perMs: DAY_MS },
};
type Allowance = keyof typeof ALLOWANCES;

/** The spellings that commonly reach one mailbox count as one. */
function mailboxOf(address: string): string {
  const [name = '', domain = ''] = address.normalize('NFKC').split('@');
  const host = domainToASCII(domain).replace(/^googlemail\.com$/, 'gmail.com');
  const bare = name.replace(/\+.*/, '');
  return `${host === 'gmail.com' ? bare.replaceAll('.', '') : bare}@${host}`;
}

function keyOf(hub: Hub, allowance: Allowance, whose: string): string {
  return `mail:${allowance}:${hub.vault.mac('mail_allowance', whose)}`;
}

/** Counts one mail, in the commit that queues it. False when the allowance is used up. */
async function spend(hub: Hub, tx: Transaction, allowance: Allowance, whose: string): Promise<boolean> {
  const { most, perMs } = ALLOWANCES[allowance];
  const now = hub.clock.now();
  const counted = await tx.$executeRaw`
    INSERT INTO rate_windows AS old (key, granted, ends_at) VALUES (${keyOf(hub, allowance, whose)}, 1, ${later(now, perMs)})
    ON CONFLICT (key) DO UPDATE SET
      granted = CASE WHEN old.ends_at > ${now} THEN old.granted + 1 ELSE 1 END,
      ends_at = CASE WHEN old.ends_at > ${now} THEN old.ends_at ELSE excluded.ends_at END
    WHERE old.ends_at <= ${now} OR old.granted < ${most}`;
  return counted > 0;
}

/** Only the network's limit is told. The others would show which addresses have an account. */
export async function mayMailSignInLink(
  hub: Hub,
  tx: Transaction,
  { address, network, isKnown }: { address: string; network: string; isKnown: boolean },
): Promise<boolean> {
  if (!(await spend(hub, tx, 'links_from_network', network))) {
    throw new HubError('rate_limited', say('mail_too_many_links'), { retry_after_seconds: HOUR_MS / SECOND_MS });
  }
  if (isKnown) return spend(hub, tx, 'links', address);
  const mailbox = mailboxOf(address);
  return (
    (await spend(hub, tx, 'links', mailbox)) &&
    (await spend(hub, tx, 'links_to_stranger', mailbox)) &&
    spend(hub, tx, 'links_to_all_strangers', '')
  );
}

/** A link was used, so its reader wanted it. */
export async function noteSignIn(hub: Hub, address: string): Promise<void> {
  const keys = [keyOf(hub, 'links', address), keyOf(hub, 'links', mailboxOf(address))];
  await hub.db.rateWindow.deleteMany({ where: { key: { in: keys } } });
}

/** For an invitation, or a request to confirm an address. The operator, who is no tenant, has no limit. */
export async function mayMailForTenant(
  hub: Hub,
  tx: Transaction,
  senderId: string | null,
  address: string,
): Promise<boolean> {
  if (senderId === null) return true;
  return (await spend(hub, tx, 'by_tenant', senderId)) && spend(hub, tx, 'from_tenants', mailboxOf(address));
}
