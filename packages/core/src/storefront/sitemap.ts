import { HubError, invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { listingUrl } from './previews.ts';

/** The protocol allows 50,000. Fewer keep each answer small. */
const LISTINGS_PER_SITEMAP = 2000;

export interface Sitemap {
  /** An index lists other sitemaps, and not pages. */
  isIndex: boolean;
  entries: { url: string; changedAt?: Date }[];
}

async function sitemapIndex(hub: Hub): Promise<Sitemap> {
  const starts = await hub.db.$queryRaw<{ id: string }[]>`
    SELECT id FROM (
      SELECT id, row_number() OVER (ORDER BY id) AS place FROM agents WHERE status = 'active' AND visibility = 'public'
    ) AS listed WHERE place % ${LISTINGS_PER_SITEMAP} = 1 ORDER BY id`;
  const entries = starts.map(({ id }) => ({ url: `${hub.settings.HUB_PUBLIC_URL}/sitemap.xml?from=${id}` }));
  return { isIndex: true, entries };
}

/** The pages of the active public listings. When one sitemap cannot hold them, an index of several that begin `from` an id. */
export async function readSitemap(hub: Hub, from: string | undefined): Promise<Sitemap> {
  if (!hub.settings.HUB_PUBLIC_CATALOG) throw new HubError('not_found', 'This hub is internal, and has no sitemap.');
  if (from && !/^agt_\w{1,64}$/.test(from)) throw invalidField('from', "Give an agent's id, as the index does.");
  const agents = await hub.db.agent.findMany({
    where: { status: 'active', visibility: 'public', id: { gte: from } },
    select: { id: true, updated_at: true },
    orderBy: { id: 'asc' },
    take: LISTINGS_PER_SITEMAP + (from ? 0 : 1),
  });
  if (agents.length > LISTINGS_PER_SITEMAP) return sitemapIndex(hub);
  const pages = agents.map(({ id, updated_at }) => ({ url: listingUrl(hub, id), changedAt: updated_at }));
  return { isIndex: false, entries: from ? pages : [{ url: `${hub.settings.HUB_PUBLIC_URL}/` }, ...pages] };
}
