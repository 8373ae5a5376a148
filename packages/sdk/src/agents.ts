import type {
  Agent,
  AgentChange,
  AgentListQuery,
  AgentRegistration,
  ChangedAgent,
  CheckResult,
  RegisteredAgent,
  SigningSecret,
} from '@a2a-hub/contracts/agents';
import type { AppliedAgent } from '@a2a-hub/contracts/applying';
import type { PageQuery } from '@a2a-hub/contracts/common';
import type { DiscoveryQuery, FoundAgent, SearchPreview, SearchPreviewRequest } from '@a2a-hub/contracts/discovery';
import type { Report } from '@a2a-hub/contracts/moderation';
import type { Review } from '@a2a-hub/contracts/reviews';
import type { ListedTools, ToolBatch } from '@a2a-hub/contracts/tools';
import type { z } from 'zod';
import { type CallOptions, type Connection, path } from './connection.ts';
import { Pages } from './pages.ts';

export type Registration = z.input<typeof AgentRegistration>;

/** The agent has a minute for its task, and a second try would make it work twice. */
const SLOW_CALL = { extraMs: 60_000, maxRetries: 0 };

export class Agents {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Active agents, best first. A string is the job in plain words. */
  search(query?: string | Partial<z.input<typeof DiscoveryQuery>>, options?: CallOptions): Pages<FoundAgent> {
    return new Pages(this.#connection, '/agents/discover', typeof query === 'string' ? { q: query } : query, options);
  }

  /** Where a draft, or one of your listings with any changes, would come in a search for `q`, and why. */
  previewSearch(request: z.input<typeof SearchPreviewRequest>, options?: CallOptions): Promise<SearchPreview> {
    return this.#connection.request('POST', '/agents/search-preview', {
      extraMs: SLOW_CALL.extraMs,
      ...options,
      body: request,
    });
  }

  /** Your own agents, in every status. */
  list(query?: z.input<typeof AgentListQuery>, options?: CallOptions): Pages<Agent> {
    return new Pages(this.#connection, '/agents', query, options);
  }

  get(agentId: string, options?: CallOptions): Promise<Agent> {
    return this.#connection.request('GET', path`/agents/${agentId}`, options);
  }

  /** Lists a hub card, an A2A agent by its `card_url`, or one tool or operation by its `mcp_url` or `openapi_url`. */
  register(
    card: Registration,
    { dryRun, ...options }: CallOptions & { dryRun?: boolean } = {},
  ): Promise<RegisteredAgent> {
    return this.#connection.request('POST', '/agents', { ...options, query: { dry_run: dryRun }, body: card });
  }

  /** Registers the agent, or makes your listing of that name match the card. Repeating it changes nothing. */
  apply(card: Registration, { dryRun, ...options }: CallOptions & { dryRun?: boolean } = {}): Promise<AppliedAgent> {
    return this.#connection.request('PUT', '/agents', { ...options, query: { dry_run: dryRun }, body: card });
  }

  /** Lists several tools of an MCP server, or operations of an OpenAPI document. Without names, it lists all. */
  registerMany(batch: z.input<typeof ToolBatch>, options?: CallOptions): Promise<ListedTools> {
    return this.#connection.request('POST', '/agents/batch', { extraMs: SLOW_CALL.extraMs, ...options, body: batch });
  }

  /** Reads your agent's card, tool or operation again now. */
  refresh(agentId: string, options?: CallOptions): Promise<ChangedAgent> {
    return this.#connection.request('POST', path`/agents/${agentId}/refresh`, options);
  }

  /** Checks a card and sends its agent one unpaid task: `test_task`, or an example from the card. It lists nothing. */
  trial(
    card: Registration,
    options?: CallOptions,
  ): Promise<RegisteredAgent & Required<Pick<RegisteredAgent, 'trial'>>> {
    const request = { ...SLOW_CALL, ...options, query: { trial: true }, body: card };
    return this.#connection.request('POST', '/agents', request);
  }

  /** Checks the health of your listed agent now, with its test task. */
  check(agentId: string, options?: CallOptions): Promise<CheckResult> {
    return this.#connection.request('POST', path`/agents/${agentId}/check`, { ...SLOW_CALL, ...options });
  }

  update(agentId: string, change: z.input<typeof AgentChange>, options?: CallOptions): Promise<ChangedAgent> {
    return this.#connection.request('PATCH', path`/agents/${agentId}`, { ...options, body: change });
  }

  retire(agentId: string, options?: CallOptions): Promise<Agent> {
    return this.#connection.request('DELETE', path`/agents/${agentId}`, options);
  }

  renewSigningSecret(agentId: string, options?: CallOptions): Promise<SigningSecret> {
    return this.#connection.request('POST', path`/agents/${agentId}/signing-secret`, options);
  }

  /** Tells the hub's operator what is wrong with an agent. Its owner is not told. */
  report(agentId: string, reason: string, options?: CallOptions): Promise<Report> {
    return this.#connection.request('POST', path`/agents/${agentId}/reports`, { ...options, body: { reason } });
  }

  reviews(agentId: string, query?: z.input<typeof PageQuery>, options?: CallOptions): Pages<Review> {
    return new Pages(this.#connection, path`/agents/${agentId}/reviews`, query, options);
  }
}
