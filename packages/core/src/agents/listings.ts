import type { AgentStatus, Visibility } from '@a2a-hub/contracts/agents';
import { LRUCache } from 'lru-cache';
import { type Actor, isOperator } from '../platform/actor.ts';
import { sharedCache } from '../platform/cache.ts';
import { rowById } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { Agent as AgentRow } from '../platform/generated/client.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { isWithheld } from './review.ts';
import { type AgentVersion, versionOf, WITHOUT_SOURCE } from './versions.ts';

export type { AgentVersion } from './versions.ts';

export interface Listing {
  id: string;
  tenantId: string;
  name: string;
  status: AgentStatus;
  visibility: Visibility;
  sharedWith: string[];
  version: AgentVersion;
}

const VERSION_CACHE_CHARACTERS = 16_000_000;

/** Versions never change, so they are kept until room is needed. */
const versionsOf = perHub(
  (hub) =>
    new LRUCache<string, AgentVersion>({
      maxSize: VERSION_CACHE_CHARACTERS,
      sizeCalculation: (version) => JSON.stringify(version).length,
      ignoreFetchAbort: true,
      async fetchMethod(id) {
        return versionOf(await hub.db.agentVersion.findUniqueOrThrow({ where: { id }, ...WITHOUT_SOURCE }));
      },
    }),
);

export function getVersion(hub: Hub, versionId: string): Promise<AgentVersion> {
  return versionsOf(hub).forceFetch(versionId);
}

const selectListing = rowById<AgentRow>('agents')(
  'tenant_id',
  'name',
  'status',
  'visibility',
  'shared_with',
  'version_id',
  'review',
);

/** Who sees a stored listing. Until its review lets it be public, that is its owner alone. */
export function audienceOf(
  row: Pick<AgentRow, 'tenant_id' | 'visibility' | 'shared_with' | 'review'>,
): Pick<Listing, 'tenantId' | 'visibility' | 'sharedWith'> {
  if (isWithheld(row)) return { tenantId: row.tenant_id, visibility: 'private', sharedWith: [] };
  return { tenantId: row.tenant_id, visibility: row.visibility as Visibility, sharedWith: row.shared_with };
}

const listings = sharedCache<Listing>('listing', async (hub, id) => {
  const row = await selectListing(hub, id);
  return (
    row && {
      id,
      name: row.name,
      status: row.status as AgentStatus,
      ...audienceOf(row),
      version: await getVersion(hub, row.version_id),
    }
  );
});

export async function getListing(hub: Hub, agentId: string): Promise<Listing | null> {
  return /^[\w-]{1,128}$/.test(agentId) ? listings.get(hub, agentId) : null;
}

/** Call it after the commit that changed the listing. */
export async function forgetListing(hub: Hub, agentId: string): Promise<void> {
  await Promise.all([listings.forget(hub, agentId), hub.bus.publish('listings')]);
}

/** Whether the actor is the listing's owner or the operator. */
export function manages(actor: Actor | null, tenantId: string): boolean {
  return isOperator(actor) || (actor?.kind !== 'attempt' && actor?.tenantId === tenantId && !actor.projectId);
}

/** The status plays no part: a task or a review can still name an agent that was retired. */
export function canSee(
  hub: Hub,
  actor: Actor | null,
  listing: Pick<Listing, 'tenantId' | 'visibility' | 'sharedWith'>,
): boolean {
  if (isOperator(actor)) return true;
  const tenantId = actor?.tenantId ?? null;
  if (tenantId === null) return listing.visibility === 'public' && hub.settings.HUB_PUBLIC_CATALOG;
  return isOpenTo(listing, tenantId);
}

export type Readers = Pick<Listing, 'tenantId' | 'sharedWith'> & { visibility: string };

export function isOpenTo(listing: Readers, tenantId: string): boolean {
  return listing.visibility === 'public' || tenantId === listing.tenantId || listing.sharedWith.includes(tenantId);
}

/** On an internal hub, only those who have a credential may read agents, cards and reviews. */
export function requireCatalog(hub: Hub, actor: Actor | null): void {
  if (actor || hub.settings.HUB_PUBLIC_CATALOG) return;
  throw new HubError('unauthenticated', "This hub's catalogue is closed. Send an API key or an access token.");
}

export async function visibleListing(hub: Hub, actor: Actor | null, agentId: string): Promise<Listing> {
  requireCatalog(hub, actor);
  const listing = await getListing(hub, agentId);
  if (!listing || !canSee(hub, actor, listing)) throw notFound('agent');
  return listing;
}
