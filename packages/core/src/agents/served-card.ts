import { type JsonObject, PLAIN_PROFILE } from '@a2a-hub/a2a/cards/model';
import { type CardSubject, cardToServe } from '@a2a-hub/a2a/cards/serve';
import { signCard } from '@a2a-hub/a2a/cards/signatures';
import type { ServedHubCard } from '@a2a-hub/contracts/agents';
import { LRUCache } from 'lru-cache';
import type { Actor } from '../platform/actor.ts';
import { HubError } from '../platform/errors.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { sha256Hex } from '../platform/json.ts';
import { currentSigningKey, SIGNING_ALGORITHM } from '../platform/signing-keys.ts';
import { arrivalParameters, withArrivalAdvice } from './arrival.ts';
import { plainDescription } from './draft.ts';
import { type Listing, requireCatalog, visibleListing } from './listings.ts';
import { addressesOf } from './versions.ts';
import { hubEndpoint } from './view.ts';

/** A card with what HTTP caches need to know of it. */
export interface Publication<Card> {
  card: Card;
  etag: string;
  builtAt: Date;
  /** True when anyone may read it, so that a shared cache may keep it. */
  open: boolean;
}

export interface CardForm {
  /** A card for 0.3 is valid in 1.0 as well. */
  version: '1.0' | '0.3';
  /** Adds the agent's schemas and its description in every language. */
  extended?: boolean;
}

const HUB_DESCRIPTION = {
  en: 'A marketplace of agents. It passes each task to the listed agent that fits it best, and settles the payment.',
  'zh-CN': '智能体市场：把每个任务交给最合适的已上架智能体，并完成结算。',
};
export const HUB_SKILL = {
  id: 'hire',
  name: 'Hire an agent',
  description: 'Say what you need, or name a skill as `type` in the market extension. The hub picks the agent.',
  tags: ['marketplace', 'routing'],
  examples: ['Translate this paragraph into Chinese.'],
};

/** Null stands for the hub itself. */
async function listingFor(hub: Hub, viewer: Actor | null, agentId: string | null): Promise<Listing | null> {
  requireCatalog(hub, viewer);
  const listing = agentId === null ? null : await visibleListing(hub, viewer, agentId);
  if (listing?.status === 'retired') throw new HubError('not_found', 'This agent is retired. Search for another.');
  return listing;
}

function isOpen(hub: Hub, listing: Listing | null): boolean {
  return hub.settings.HUB_PUBLIC_CATALOG && listing?.visibility !== 'private';
}

/** Weak, since two processes sign the same card with different bytes. */
function etagOf(content: unknown): string {
  return `W/"${sha256Hex(JSON.stringify(content)).slice(0, 32)}"`;
}

function subjectOf(hub: Hub, listing: Listing | null, extended: boolean): CardSubject {
  if (!listing) {
    return {
      agentId: null,
      name: hub.settings.HUB_NAME,
      description: withArrivalAdvice(hub, HUB_DESCRIPTION.en),
      version: '1.0.0',
      skills: [HUB_SKILL],
      profile: { ...PLAIN_PROFILE, documentationUrl: `${hub.settings.HUB_PUBLIC_URL}/docs` },
      market: {
        currency: hub.settings.HUB_CURRENCY,
        ...arrivalParameters(hub),
        ...(extended && { description: HUB_DESCRIPTION }),
      },
      hiddenHosts: [],
    };
  }
  const { description, inputSchema, outputSchema, ...version } = listing.version;
  const details = { description, input_schema: inputSchema ?? {}, output_schema: outputSchema ?? {} };
  return {
    agentId: listing.id,
    name: listing.name,
    description: plainDescription(description),
    version: version.profile.version ?? `${version.number}.0.0`,
    skills: version.skills,
    profile: version.profile,
    market: {
      agent_id: listing.id,
      pricing: version.pricing,
      ...(version.guarantee && { guarantee: version.guarantee }),
      ...(version.forwardHeaders.length > 0 && { forward_headers: version.forwardHeaders }),
      ...arrivalParameters(hub),
      ...(extended && details),
    },
    hiddenHosts: addressesOf(version.connection).map((address) => new URL(address).host),
  };
}

const signedCards = perHub(
  () =>
    new LRUCache<string, Omit<Publication<JsonObject>, 'open'>>({
      maxSize: 8_000_000,
      sizeCalculation: ({ card }) => JSON.stringify(card).length,
    }),
);

/** The A2A card of an agent, or of the hub, which carries the hub's signature and no other. */
export async function publishedCard(
  hub: Hub,
  viewer: Actor | null,
  agentId: string | null,
  { version, extended = false }: CardForm,
): Promise<Publication<JsonObject>> {
  const listing = await listingFor(hub, viewer, agentId);
  const { kid, privateKey } = await currentSigningKey(hub, 'card');
  const { HUB_PUBLIC_URL: publicUrl, HUB_GRPC_PORT: grpcPort } = hub.settings;
  const key = JSON.stringify([listing?.version.id, listing?.name, version, extended, kid, publicUrl, grpcPort]);
  let signed = signedCards(hub).get(key);
  if (!signed) {
    const unsigned = cardToServe(subjectOf(hub, listing, extended), { publicUrl, grpcPort }, version === '0.3');
    const jku = `${publicUrl}/.well-known/jwks.json`;
    const card = await signCard(unsigned, { alg: SIGNING_ALGORITHM, kid, jku, privateKey });
    signed = { card, etag: etagOf([unsigned, kid]), builtAt: hub.clock.now() };
    signedCards(hub).set(key, signed);
  }
  return { ...signed, open: isOpen(hub, listing) };
}

export async function servedCard(
  hub: Hub,
  viewer: Actor | null,
  agentId: string | null,
  form: CardForm,
): Promise<JsonObject> {
  return (await publishedCard(hub, viewer, agentId, form)).card;
}

/** The hub card of an agent, or of the hub: the eight fields, with the hub's address and sign-in. */
export async function publishedHubCard(
  hub: Hub,
  viewer: Actor | null,
  agentId: string | null,
): Promise<Publication<ServedHubCard>> {
  const listing = await listingFor(hub, viewer, agentId);
  const version = listing?.version;
  const { HUB_PUBLIC_URL: publicUrl, HUB_CURRENCY: currency } = hub.settings;
  const card: ServedHubCard = {
    protocol_version: '1.0.0',
    agent_name: listing?.name ?? hub.settings.HUB_NAME,
    description: version?.description ?? { ...HUB_DESCRIPTION, en: withArrivalAdvice(hub, HUB_DESCRIPTION.en) },
    skills: version?.skillTags ?? [HUB_SKILL.id, ...HUB_SKILL.tags],
    endpoint: listing ? hubEndpoint(hub, listing.id) : `${publicUrl}/a2a/v1/rpc`,
    auth: { type: 'oauth2', credentials: { token_url: `${publicUrl}/oauth/token` } },
    input_schema: version?.inputSchema ?? {},
    output_schema: version?.outputSchema ?? {},
    pricing: version?.pricing ?? { model: 'per_task', rate: '0.00', currency },
    ...(version?.examples.length ? { examples: version.examples } : {}),
  };
  return { card, etag: etagOf(card), builtAt: hub.clock.now(), open: isOpen(hub, listing) };
}
