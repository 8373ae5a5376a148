import { type Attention, ATTENTION_KINDS, ITEMS_PER_KIND } from '@a2a-hub/contracts/attention';
import { say } from '@a2a-hub/contracts/reasons';
import { type Actor, isOperator, requireTenant } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { addresseeToken, addressOf } from '../tenants/index.ts';
import { agentsDown, openReports, verdicts, waitingListings } from './listing-needs.ts';
import { failedPayouts, lapsingSubscriptions, lowBalances } from './money-needs.ts';
import type { Found, Need, Source } from './need.ts';
import { approvals, disputes, offers } from './task-needs.ts';

const OF_TENANT: Source<string>[] = [
  disputes,
  approvals,
  offers,
  failedPayouts,
  lowBalances,
  lapsingSubscriptions,
  agentsDown,
  verdicts,
];
const OF_OPERATOR: Source<null>[] = [disputes, waitingListings, openReports];

/** The one list that the console shows and mail tells of. Its sources run in turn, on one connection at a time. */
export async function findNeeds(hub: Hub, tenantId: string | null): Promise<Required<Found>> {
  const found: Found[] = [];
  if (tenantId === null) for (const source of OF_OPERATOR) found.push(await source(hub, null));
  else for (const source of OF_TENANT) found.push(await source(hub, tenantId));
  const placeOf = ({ kind }: Need): number => ATTENTION_KINDS.indexOf(kind);
  return {
    needs: found.flatMap(({ needs }) => needs).sort((one, other) => placeOf(one) - placeOf(other)),
    changesAt: found.flatMap(({ changesAt = [] }) => changesAt),
  };
}

/** They are a person's and no tenant's, and each is mailed as it is made. */
async function invitationsTo(hub: Hub, actor: Actor): Promise<Need[]> {
  const email = await addressOf(hub, actor);
  if (!email) return [];
  const open = await hub.db.$queryRaw<{ id: string; name: string; expires_at: Date }[]>`
    SELECT i.id, t.name, i.expires_at FROM invitations i JOIN tenants t ON t.id = i.tenant_id
    WHERE i.email = ${email} AND i.expires_at > ${hub.clock.now()}
      AND NOT EXISTS (SELECT FROM memberships m WHERE m.tenant_id = t.id AND m.user_id = ${actor.id} AND m.role IN (i.role, 'owner'))
    ORDER BY i.id DESC LIMIT ${ITEMS_PER_KIND}`;
  return open.map(({ id, name, expires_at }) => ({
    kind: 'invitation',
    subject_id: id,
    said: say('needs_invitation_answer', { name, time: expires_at.toISOString() }),
    path: `/join#${addresseeToken(hub, id)}`,
    due_at: expires_at,
    scope: 'read',
  }));
}

export async function listAttention(hub: Hub, actor: Actor): Promise<Attention> {
  const isNewcomer = actor.kind === 'user' && actor.tenantId === null;
  const own = isNewcomer ? [] : (await findNeeds(hub, isOperator(actor) ? null : requireTenant(actor, 'read'))).needs;
  const items = [...own, ...(await invitationsTo(hub, actor))].map(({ kind, subject_id, said, path, due_at }) => ({
    kind,
    subject_id,
    ...said,
    url: hub.settings.HUB_PUBLIC_URL + path,
    due_at: due_at?.toISOString() ?? null,
  }));
  return { items };
}
