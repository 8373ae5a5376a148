import {
  type AgentInterface,
  type CardProfile,
  isObject,
  type JsonObject,
  PLAIN_PROFILE,
} from '@a2a-hub/a2a/cards/model';
import { readA2aCard, skillTagsOf } from '@a2a-hub/a2a/cards/read';
import {
  AgentAuth,
  type AgentSkill,
  AgentTerms,
  type CardSignature,
  type CardWarning,
} from '@a2a-hub/contracts/agents';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { z } from 'zod';
import { HubError, invalidField, parseOrRefuse } from '../platform/errors.ts';
import { type ToolConnection, UNSIGNED } from './versions.ts';

/** A card that an agent's terms are taken from. */
export interface CardSource {
  card: JsonObject;
  /** Where it was fetched. Null for a pasted card. */
  url: string | null;
  signature: CardSignature;
  /** Set when the card is the hub's own description of a tool or an operation. */
  tool?: ToolConnection | undefined;
  warnings?: CardWarning[];
}

export type FetchedSource = CardSource & { url: string; etag: string | null };

export interface ImportedCard {
  terms: AgentTerms;
  /** Null for a hub card. */
  a2a: { interfaces: AgentInterface[]; streaming: boolean; skills: AgentSkill[] } | null;
  profile: CardProfile;
  declaresSecurity: boolean;
  warnings: CardWarning[];
}

export function isHubCard(card: JsonObject): boolean {
  return card.agent_name !== undefined;
}

export function requireCardSize(card: unknown): void {
  if (Buffer.byteLength(JSON.stringify(card)) <= LIMITS.cardBytes) return;
  throw new HubError('too_large', say('card_too_large', { kib: LIMITS.cardBytes / 1024 }));
}

export function pastedSource(card: JsonObject): CardSource {
  const { message: detail, why } = say('signature_not_fetched');
  const signed = Array.isArray(card.signatures) && card.signatures.length > 0;
  return { card, url: null, signature: signed ? { status: 'unverified', key_id: null, detail, why } : UNSIGNED };
}

/** The credentials in a pasted hub card, which came with the request as any others do. */
export function pastedAuth(source: CardSource | null): AgentAuth | undefined {
  return source?.url === null && isHubCard(source.card) ? AgentAuth.safeParse(source.card.auth).data : undefined;
}

/** The card as it is stored. */
export function withoutCredentials(card: JsonObject): JsonObject {
  return isObject(card.auth) ? { ...card, auth: { type: card.auth.type } } : card;
}

const HubCardTerms = z.object({ card: AgentTerms.omit({ auth: true, test_task: true }) });

function readHubCard(card: JsonObject, overrides: AgentTerms): ImportedCard {
  const used = Object.fromEntries(Object.entries(card).filter(([field]) => !Object.hasOwn(overrides, field)));
  const terms = parseOrRefuse(HubCardTerms, { card: used }).card;
  const declaresSecurity =
    isObject(card.auth) && !/^\s*none\s*$/i.test(JSON.stringify(card.auth.type ?? '').slice(1, -1));
  return { terms, a2a: null, profile: PLAIN_PROFILE, declaresSecurity, warnings: [] };
}

/** What a card says, in the hub's terms. A field that the owner set is not read, so it cannot spoil the import. */
export function readCard({ card, url }: CardSource, overrides: AgentTerms): ImportedCard {
  if (isHubCard(card)) return readHubCard(card, overrides);
  if (Array.isArray(card.skills) && card.skills.length > LIMITS.skillsPerCard) {
    throw invalidField('card.skills', say('too_many_skills', { limit: LIMITS.skillsPerCard }), 'card_invalid');
  }
  const { name, description, skills, interfaces, streaming, ...rest } = readA2aCard(card, url ?? undefined);
  return {
    ...rest,
    terms: { agent_name: name, description: { und: description }, skills: skillTagsOf(skills) },
    a2a: { interfaces, streaming, skills },
    warnings: rest.warnings.map((warning) => ({ ...warning, path: `card.${warning.path}` })),
  };
}
