import { type AgentInterface, PLAIN_PROFILE, wholeUrl } from '@a2a-hub/a2a/cards/model';
import {
  type AgentAuth,
  type AgentSkill,
  AgentTerms,
  type CardSignature,
  type CardWarning,
} from '@a2a-hub/contracts/agents';
import { isFree } from '@a2a-hub/contracts/prices';
import { say } from '@a2a-hub/contracts/reasons';
import { urlProblem } from '../platform/address-guard.ts';
import { invalidField, invalidFields } from '../platform/errors.ts';
import { vetUrl } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { addressWarnings, reachableAt } from './card-address.ts';
import { guaranteeIn, guaranteeWarnings } from './guarantees.ts';
import { type CardSource, type ImportedCard, readCard, requireCardSize, withoutCredentials } from './imported.ts';
import { priceInEffect } from './price-terms.ts';
import { checkValue, vetSchema } from './schemas.ts';
import {
  addressesOf,
  type Connection,
  pullsTasks,
  UNSIGNED,
  type VersionContent,
  type VersionDraft,
} from './versions.ts';

/** The terms that an owner set and that go into versions. The rest are columns of the listing. */
export type Overrides = Omit<AgentTerms, 'auth' | 'visibility' | 'shared_with'>;

export interface Draft extends VersionDraft {
  /** The card's terms with the owner's laid over them. */
  terms: AgentTerms;
}

const OVERRIDABLE = AgentTerms.omit({ auth: true, visibility: true, shared_with: true }).shape;

export function overridesIn(body: object): Overrides {
  return Object.fromEntries(
    Object.entries(body).filter(([field, value]) => Object.hasOwn(OVERRIDABLE, field) && value !== undefined),
  );
}

export function vetAuth(hub: Hub, auth: AgentAuth | undefined): void {
  if (auth?.type === 'oauth2') vetUrl(hub, auth.credentials.token_url, 'auth.credentials.token_url');
}

/** The owner's endpoint replaces the card's preferred address, and the card's other addresses are dropped. */
function movedTo(endpoint: string, interfaces: AgentInterface[]): AgentInterface[] {
  const [first] = interfaces;
  if (!first) return [{ url: endpoint, protocolBinding: 'JSONRPC', protocolVersion: '0.3' }];
  const chosen = interfaces.some(({ url }) => url === endpoint) ? endpoint : first.url;
  return interfaces.filter(({ url }) => url === chosen).map((entry) => ({ ...entry, url: endpoint }));
}

function callable(hub: Hub, interfaces: AgentInterface[], warnings: CardWarning[]): AgentInterface[] {
  const problems = interfaces.map((entry) => urlProblem(new URL(wholeUrl(entry)), hub.settings));
  const allowed = interfaces.filter((_entry, index) => problems[index] === null);
  const problem = problems.find((found) => found !== null);
  if (allowed.length > 0) {
    if (problem)
      warnings.push({ code: 'interface_skipped', path: 'card', ...say('interface_refused', { cause: problem }) });
    return allowed;
  }

  if (problem)
    throw invalidField(
      'card.url',
      say('card_address_refused', { url: interfaces[0]!.url, cause: problem }),
      'address_not_allowed',
    );
  throw invalidField('card.url', say('card_has_no_address'), 'card_invalid');
}

/** `cardUrl` is where the card came from, when it is the card that gives the address. */
function connectionOf(
  hub: Hub,
  terms: AgentTerms,
  a2a: ImportedCard['a2a'],
  cardUrl: string | null,
  warnings: CardWarning[],
): Connection {
  if (terms.delivery === 'pull') return { kind: 'pull' };
  const given =
    cardUrl && terms.endpoint ? reachableAt(cardUrl, { url: terms.endpoint }, warnings).url : terms.endpoint;
  const endpoint = given && vetUrl(hub, given, 'endpoint');
  if (a2a) {
    const named = a2a.interfaces.map((entry) => (cardUrl ? reachableAt(cardUrl, entry, warnings) : entry));
    const interfaces = endpoint ? movedTo(endpoint, named) : callable(hub, named, warnings);
    if (cardUrl) warnings.push(...addressWarnings(cardUrl, interfaces[0]!));
    return { kind: 'a2a', interfaces, streaming: a2a.streaming };
  }
  if (!endpoint) throw invalidField('endpoint', say('address_required'));
  if (cardUrl) warnings.push(...addressWarnings(cardUrl, { url: endpoint }));
  return { kind: 'hub_card', endpoint };
}

/** A tool's card gives its address as a hub card does. */
function withTool(connection: Connection, source: CardSource | null, { pricing }: AgentTerms): Connection {
  if (!source?.tool) return connection;
  if (connection.kind !== 'hub_card') throw invalidField('delivery', say('tool_takes_no_pull'));
  if (pricing?.model === 'offer') throw invalidField('pricing.model', say('tool_makes_no_offer'));
  return { ...source.tool, endpoint: connection.endpoint };
}

/** A hub card has tags and no skills in A2A's form, so each tag becomes one. */
function skillsOfTags(tags: string[], description: Record<string, string>, examples: string[]): AgentSkill[] {
  return tags.map((tag, index) => ({
    id: tag,
    name: tag,
    description: index === 0 ? plainDescription(description) : tag,
    tags: [tag],
    examples: index === 0 ? examples : [],
  }));
}

/** The one text to show where a card has room for one language only. */
export function plainDescription(description: Record<string, string>): string {
  const english = Object.keys(description).find((language) => /^en\b/.test(language));
  return description[english ?? 'und'] ?? Object.values(description)[0] ?? '';
}

/** A signature vouches for the card's own address, and for no other that the owner put in its place. */
function signatureOf(source: CardSource | null, imported: ImportedCard | null, connection: Connection): CardSignature {
  if (source?.signature.status !== 'verified') return source?.signature ?? UNSIGNED;
  const signed = imported?.a2a?.interfaces.map(wholeUrl) ?? [imported?.terms.endpoint];
  if (addressesOf(connection).every((address) => signed.includes(address))) return source.signature;
  const { message: detail, why } = say('signed_address_replaced');
  return { ...source.signature, status: 'unverified', detail, why };
}

function importWarnings(
  source: CardSource,
  imported: ImportedCard,
  terms: AgentTerms,
  hasAuth: boolean,
): CardWarning[] {
  const warnings = [...imported.warnings, ...(source.warnings ?? [])];
  if (!terms.pricing) {
    const said = say(source.card.pricing === undefined ? 'listed_free' : 'foreign_pricing');
    warnings.push({ code: 'listed_free', path: 'pricing', ...said });
  }
  if (imported.declaresSecurity && !hasAuth) {
    const said = say('credentials_missing');
    warnings.push({ code: 'credentials_missing', path: 'auth', ...said });
  }
  if (source.signature.status === 'invalid' || source.signature.status === 'unverified') {
    warnings.push({
      code: `signature_${source.signature.status}`,
      path: 'card.signatures',
      message: source.signature.detail,
      why: source.signature.why,
    });
  }
  return warnings;
}

/** Part of an object fails the schema, so a requester who cancels just before the end is refunded and keeps that part. */
function partialOutputAdvice({ output_schema: schema, partial_output, pricing }: AgentTerms): CardWarning[] {
  const types = typeof schema === 'object' ? [schema.type].flat() : [];
  const isStructured = types.length > 0 && types.every((type) => type === 'object' || type === 'array');
  if (!isStructured || partial_output != null || !pricing || isFree(pricing)) return [];
  return [{ code: 'partial_output_shown', path: 'partial_output', ...say('partial_output_shown') }];
}

export async function vetTestTask(
  { test_task: test }: AgentTerms,
  content: VersionContent,
  tenantId: string,
): Promise<void> {
  if (!test) return;
  if (pullsTasks(content.connection)) {
    throw invalidField('test_task', say('pull_takes_no_test'));
  }
  const errors = await checkValue(content, 'input', test.input, tenantId);
  if (errors.length > 0) throw invalidFields(errors.map((error) => ({ ...error, path: `test_task.${error.path}` })));
}

/** Makes the next version from a card and the owner's overrides, or refuses them. It contacts nobody. */
export async function draftVersion(
  hub: Hub,
  tenantId: string,
  source: CardSource | null,
  overrides: Overrides,
  hasAuth: boolean,
): Promise<Draft> {
  requireCardSize(source?.card ?? null);
  requireCardSize(overrides);
  const imported = source && readCard(source, overrides);
  const terms: AgentTerms = { ...imported?.terms, ...overrides };
  const { agent_name: name, description, skills: skillTags } = terms;
  if (!name || !description || !skillTags) {
    const missing = name ? (description ? 'skills' : 'description') : 'agent_name';
    throw invalidField(missing, say('card_lacks_field'), 'card_invalid');
  }

  const warnings = source && imported ? importWarnings(source, imported, terms, hasAuth) : [];
  const cardUrl = overrides.endpoint ? null : (source?.url ?? null);
  const connection = withTool(connectionOf(hub, terms, imported?.a2a ?? null, cardUrl, warnings), source, terms);
  const examples = terms.examples ?? [];
  const skills = (!overrides.skills && imported?.a2a?.skills) || skillsOfTags(skillTags, description, examples);
  const content: VersionContent = {
    description,
    skillTags,
    skills,
    examples: [...new Set([...examples, ...skills.flatMap((skill) => skill.examples)])],
    pricing: terms.pricing
      ? priceInEffect(terms.pricing, warnings)
      : { model: 'per_task', rate: '0.00', currency: hub.settings.HUB_CURRENCY },
    connection,
    inputSchema: terms.input_schema ?? null,
    outputSchema: terms.output_schema ?? null,
    maxConcurrency: terms.max_concurrency ?? null,
    maxDurationSeconds: terms.max_duration_seconds ?? null,
    partialOutput: terms.partial_output ?? true,
    inlineFiles: terms.files === 'inline',
    forwardHeaders: terms.forward_headers ?? [],
    autoMatch: terms.auto_match ?? true,
    profile: imported?.profile ?? PLAIN_PROFILE,
    signature: signatureOf(source, imported, connection),
    guarantee: guaranteeIn(terms),
  };
  warnings.push(...(await vetSchema(content.inputSchema, 'input_schema', tenantId)));
  warnings.push(...(await vetSchema(content.outputSchema, 'output_schema', tenantId)));
  warnings.push(...partialOutputAdvice(terms));
  warnings.push(...(await guaranteeWarnings(hub, tenantId, content.guarantee)));
  await vetTestTask(terms, content, tenantId);
  return { terms, content, card: source && withoutCredentials(source.card), warnings };
}
