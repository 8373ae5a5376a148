import {
  type AgentInterface,
  type CardProfile,
  type JsonObject,
  PLAIN_PROFILE,
  wholeUrl,
} from '@a2a-hub/a2a/cards/model';
import type { OperationPlan } from '@a2a-hub/a2a/tools/http-target';
import type { AgentSkill, CardSignature, CardWarning, JsonSchema } from '@a2a-hub/contracts/agents';
import type { Guarantee } from '@a2a-hub/contracts/checks';
import type { Pricing } from '@a2a-hub/contracts/money';
import type { AgentVersion as VersionRow, Prisma } from '../platform/generated/client.ts';

/** One tool of an MCP server, or one operation of a web service. A `repeatable` call does no harm when made twice. */
export type ToolConnection = { endpoint: string; name: string; repeatable: boolean } & (
  | { kind: 'mcp'; keepsSessions: boolean }
  | { kind: 'openapi'; plan: OperationPlan }
);

export type Connection =
  | ToolConnection
  | { kind: 'hub_card'; endpoint: string }
  | { kind: 'a2a'; interfaces: AgentInterface[]; streaming: boolean }
  | { kind: 'pull' };

/** What a version says. Two versions with equal content are the same offer. */
export interface VersionContent {
  description: Record<string, string>;
  /** Normalised. The first is the default `type` of a task. */
  skillTags: string[];
  skills: AgentSkill[];
  examples: string[];
  pricing: Pricing;
  connection: Connection;
  /** Null takes anything. */
  inputSchema: JsonSchema | null;
  outputSchema: JsonSchema | null;
  maxConcurrency: number | null;
  maxDurationSeconds: number | null;
  /** False keeps a task's output from its requester until it is delivered. */
  partialOutput: boolean;
  /** The agent gets the bytes of files that fit, in place of their addresses. */
  inlineFiles: boolean;
  /** The headers that requesters may give values for. */
  forwardHeaders: string[];
  /** False when the agent is hired only by its id. */
  autoMatch: boolean;
  profile: CardProfile;
  signature: CardSignature;
  guarantee: Guarantee | null;
}

export interface AgentVersion extends VersionContent {
  id: string;
  agentId: string;
  number: number;
}

/** A version that is not stored yet. */
export interface VersionDraft {
  content: VersionContent;
  card: JsonObject | null;
  warnings: CardWarning[];
}

export type VersionCause = 'registration' | 'change' | 'refresh';

export const UNSIGNED: CardSignature = { status: 'unsigned', key_id: null, detail: 'The card has no signature.' };

/** Leaves out what only the owner's list of versions reads. */
export const WITHOUT_SOURCE = { omit: { card: true, warnings: true } } as const;

export function parseStored<Value>(text: string | null): Value | null {
  return text === null ? null : (JSON.parse(text) as Value);
}

export function contentOf(row: Omit<VersionRow, 'card' | 'warnings'>): VersionContent {
  return {
    description: row.description as Record<string, string>,
    skillTags: row.skill_tags,
    skills: row.skills as AgentSkill[],
    examples: row.examples,
    pricing: row.pricing as Pricing,
    connection: row.connection as Connection,
    inputSchema: parseStored(row.input_schema),
    outputSchema: parseStored(row.output_schema),
    maxConcurrency: row.max_concurrency,
    maxDurationSeconds: row.max_duration_seconds,
    partialOutput: row.partial_output,
    inlineFiles: row.inline_files,
    forwardHeaders: row.forward_headers,
    autoMatch: row.auto_match,
    profile: parseStored(row.profile) ?? PLAIN_PROFILE,
    signature: (row.signature as CardSignature | null) ?? UNSIGNED,
    guarantee: (row.guarantee as Guarantee | undefined) ?? null,
  };
}

export function versionOf(row: Omit<VersionRow, 'card' | 'warnings'>): AgentVersion {
  return { id: row.id, agentId: row.agent_id, number: row.number, ...contentOf(row) };
}

export function versionRow(
  { content, card, warnings }: VersionDraft,
  identity: Pick<VersionRow, 'id' | 'agent_id' | 'number' | 'created_at'> & { cause: VersionCause },
): VersionRow & Prisma.AgentVersionCreateManyInput {
  const stored = (value: unknown): string | null => (value === null ? null : JSON.stringify(value));
  return {
    ...identity,
    description: content.description,
    skill_tags: content.skillTags,
    skills: content.skills,
    examples: content.examples,
    pricing: content.pricing,
    connection: content.connection as Prisma.JsonObject,
    input_schema: stored(content.inputSchema),
    output_schema: stored(content.outputSchema),
    max_concurrency: content.maxConcurrency,
    max_duration_seconds: content.maxDurationSeconds,
    partial_output: content.partialOutput,
    inline_files: content.inlineFiles,
    forward_headers: content.forwardHeaders,
    auto_match: content.autoMatch,
    card: stored(card),
    profile: stored(content.profile),
    signature: content.signature,
    guarantee: (content.guarantee ?? undefined) as Guarantee,
    warnings,
  };
}

/** Every address that the hub may call for this connection, the preferred one first. */
export function addressesOf(connection: Connection): string[] {
  if ('interfaces' in connection) return connection.interfaces.map(wholeUrl);
  return 'endpoint' in connection ? [connection.endpoint] : [];
}

export function toolOf(connection: Connection): ToolConnection | undefined {
  return 'repeatable' in connection ? connection : undefined;
}

/** How an input becomes an HTTP request, for a connection that stores this. */
export function planOf(connection: Connection | undefined): OperationPlan | undefined {
  return connection && 'plan' in connection ? connection.plan : undefined;
}

/** True for an agent that fetches its tasks. The hub never calls it. */
export function pullsTasks({ kind }: Connection): boolean {
  return kind === 'pull';
}

/** True for an agent that says which part of its reply is the output. An A2A agent's answer has to be looked for. */
export function namesItsOutput({ kind }: Connection): boolean {
  return kind !== 'a2a';
}

/** An address's host and port, in the one spelling in which they are compared. */
export function domainOf(address: string): string {
  return new URL(address).host.replace(/\.(?=(:\d+)?$)/, '');
}

export function domainsOf(connection: Connection): string[] {
  return [...new Set(addressesOf(connection).map(domainOf))];
}

/** The domain that a listing can be shown to be on: its first, if the others differ from it only in their port. */
export function provableDomain(domains: string[]): string | null {
  const names = new Set(domains.map((domain) => domain.replace(/:\d+$/, '')));
  return names.size === 1 ? domains[0]! : null;
}

/** An address of `next` on an origin that `current` does not use. */
export function newAddress(current: Connection, next: Connection): string | undefined {
  const known = new Set(addressesOf(current).map((url) => new URL(url).origin));
  return addressesOf(next).find((url) => !known.has(new URL(url).origin));
}
