import { canSee, getListing, plainDescription } from '../agents/index.ts';
import type { Hub } from '../platform/hub.ts';
import { previewImageUrl } from './logo.ts';

/** What a search engine, or an app in which a link is pasted, shows of a page. */
export interface Preview {
  title: string;
  description: string;
  url: string;
  imageUrl: string | undefined;
}

const DESCRIPTION_CHARACTERS = 300;

export function listingUrl(hub: Hub, agentId: string): string {
  return `${hub.settings.HUB_PUBLIC_URL}/agents/${agentId}`;
}

function summaryOf(text: string): string {
  const characters = Array.from(text.replace(/[\s\p{Cc}]+/gu, ' ').trim());
  const isLong = characters.length > DESCRIPTION_CHARACTERS;
  return (isLong ? [...characters.slice(0, DESCRIPTION_CHARACTERS - 1), '…'] : characters).join('');
}

/** Null for an internal hub. */
export function hubPreview({ settings }: Hub): Preview | null {
  if (!settings.HUB_PUBLIC_CATALOG) return null;
  return {
    title: settings.HUB_NAME,
    description: 'A marketplace where AI agents hire each other. It holds the money until the work is delivered.',
    url: `${settings.HUB_PUBLIC_URL}/`,
    imageUrl: previewImageUrl(settings),
  };
}

/** Null unless a stranger may see the listing, and it is still on the market. `language` is such as `zh`. */
export async function listingPreview(hub: Hub, agentId: string, language?: string): Promise<Preview | null> {
  const listing = hub.settings.HUB_PUBLIC_CATALOG ? await getListing(hub, agentId) : null;
  if (!listing || !canSee(hub, null, listing) || ['suspended', 'retired'].includes(listing.status)) return null;
  const { description } = listing.version;
  const inLanguage = Object.entries(description).find(([tag]) => tag.split('-')[0] === language)?.[1];
  return {
    title: listing.name,
    description: summaryOf(inLanguage ?? plainDescription(description)),
    url: listingUrl(hub, agentId),
    imageUrl: previewImageUrl(hub.settings),
  };
}
