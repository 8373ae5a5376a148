/** Mails what has come onto the list of a tenant, or of the operator, since the last look. */
import type { Role } from '@a2a-hub/contracts/identity';
import type { GrantedScope } from '@a2a-hub/contracts/scopes';
import type { JobHandler } from '../events/index.ts';
import { hasMail, queueMail, type Reader, readersAt } from '../mail/index.ts';
import { OPERATOR_ID, SYSTEM } from '../platform/actor.ts';
import { HOUR_MS, later, MINUTE_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type { Notice, Tenant } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { groupByParty } from '../platform/turns.ts';
import { ROLE_SCOPES } from '../tenants/index.ts';
import { letterAbout } from './letters.ts';
import { findNeeds } from './list.ts';
import { keyOf, type Need } from './need.ts';

/** After one, two, and three or more mails of a kind within an hour, the next waits so long, and gathers what comes. */
const PAUSES_MS = [MINUTE_MS, 5 * MINUTE_MS, 15 * MINUTE_MS];
/** What leaves the list and returns, as an agent that comes and goes does, is mailed again only after this long. */
const REPEAT_MS = 6 * HOUR_MS;

type Recipient = Reader & { scopes: readonly GrantedScope[] };

async function recipientsOf(hub: Hub, db: Transaction, tenant: Tenant | null): Promise<Recipient[]> {
  const scopes = new Map<string, readonly GrantedScope[]>();
  const members = tenant
    ? await db.membership.findMany({ where: { tenant_id: tenant.id }, include: { user: true } })
    : [];
  for (const { user, role } of members) {
    if (user.email) scopes.set(user.email, [...(scopes.get(user.email) ?? []), ...ROLE_SCOPES[role as Role]]);
  }
  if (tenant?.contact_email && tenant.contact_confirmed) scopes.set(tenant.contact_email, ['*']);
  if (!tenant) for (const address of hub.settings.HUB_OPERATOR_EMAILS) scopes.set(address, ['*']);
  const guesses = [...scopes.keys()].map((address): [string, string?] => [
    address,
    tenant?.contact_language ?? undefined,
  ]);
  return (await readersAt(hub, db, guesses)).map((reader) => ({ ...reader, scopes: scopes.get(reader.address)! }));
}

function pausedUntil(notices: Notice[], kind: string, now: Date): Date {
  const times = notices.filter((notice) => notice.kind === kind).map(({ told_at }) => told_at.getTime());
  const recent = [...new Set(times)].filter((ms) => ms > now.getTime() - HOUR_MS);
  const pauseMs = PAUSES_MS[Math.min(recent.length, PAUSES_MS.length) - 1];
  return pauseMs ? new Date(Math.max(...recent) + pauseMs) : now;
}

/** Returns when to look again for what had to wait. The mails and the record of them are one commit. */
async function tell(
  hub: Hub,
  tx: Transaction,
  owner_id: string,
  tenant: Tenant | null,
  needs: Need[],
): Promise<Date[]> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`notices:${owner_id}`}, 0))`;
  const [now, keys] = [hub.clock.now(), needs.map(keyOf)];
  await tx.notice.updateMany({ where: { owner_id, ended: false, key: { notIn: keys } }, data: { ended: true } });
  await tx.notice.deleteMany({ where: { owner_id, ended: true, told_at: { lte: later(now, -REPEAT_MS) } } });
  const notices = await tx.notice.findMany({ where: { owner_id } });
  const told = new Set(notices.map(({ key }) => key));
  const fresh = needs.filter((need) => !told.has(keyOf(need)));
  const recipients = fresh.length > 0 ? await recipientsOf(hub, tx, tenant) : [];

  const again = notices.filter(({ ended }) => ended).map(({ told_at }) => later(told_at, REPEAT_MS));
  // Not all that leaves the list does so with an event.
  if (needs.length > 0) again.push(later(now, REPEAT_MS));
  // With nobody to tell, it stays news for the first who joins. A low balance does not, or each task would bring a look.
  const tellable = recipients.length > 0 ? fresh : fresh.filter(({ kind }) => kind === 'low_balance');
  for (const [kind, alike] of groupByParty(tellable, (need) => need.kind)) {
    const from = pausedUntil(notices, kind, now);
    if (from > now) {
      again.push(from);
      continue;
    }
    await tx.notice.createMany({ data: alike.map((need) => ({ owner_id, key: keyOf(need), kind, told_at: now })) });
    for (const reader of recipients) {
      const isTheirs = ({ scope }: Need): boolean => reader.scopes.some((held) => held === '*' || held === scope);
      const theirs = alike.filter((need) => isTheirs(need) && !reader.muted.includes(need.kind));
      if (theirs.length > 0) await queueMail(hub, tx, tenant?.id ?? null, letterAbout(hub, reader, tenant, theirs));
    }
  }
  return again;
}

export const look: JobHandler = async (hub, ownerId) => {
  if (!hasMail(hub.settings)) return null;
  const began = hub.clock.now();
  const tenant = ownerId === OPERATOR_ID ? null : await hub.db.tenant.findUniqueOrThrow({ where: { id: ownerId } });
  // It can do nothing, and its timers stand still.
  if (tenant?.suspended_at) return later(began, REPEAT_MS);
  const { needs, changesAt } = await findNeeds(hub, tenant?.id ?? null);
  const again = await transact(hub, SYSTEM, (tx) => tell(hub, tx, ownerId, tenant, needs));
  const times = [...changesAt.filter((time) => time > began), ...again];
  return times.length > 0 ? times.reduce((soonest, time) => (time < soonest ? time : soonest)) : null;
};
