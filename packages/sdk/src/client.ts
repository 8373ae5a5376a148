import type { BooksAudit } from '@a2a-hub/contracts/books';
import type { HubInfo, Me } from '@a2a-hub/contracts/identity';
import type { Opening } from '@a2a-hub/contracts/opening';
import { hasEnded, type Task } from '@a2a-hub/contracts/tasks';
import type { NewTenant } from '@a2a-hub/contracts/tenants';
import { Invoices, Keys, Settlements, Subscriptions, Tenants, Wallets, Webhooks } from './accounts.ts';
import { Agents } from './agents.ts';
import { type CallOptions, type ClientOptions, Connection, type Method, type RequestOptions } from './connection.ts';
import { DisputeGroups } from './dispute-groups.ts';
import { HubError, isRefusal, TaskError } from './errors.ts';
import { Moderation } from './moderation.ts';
import { Batches, Projects } from './projects.ts';
import { withUploads } from './file-values.ts';
import { Files } from './files.ts';
import { type FollowOptions, type TaskRequest, Tasks } from './tasks.ts';

const FULL_AUDIT_MS = 3_600_000;

export interface HireRequest extends TaskRequest {
  /** The job in plain words. Without `agent_id`, the best good match that can take the task is hired. */
  search?: string;
}

export interface HireOptions extends FollowOptions, CallOptions {
  /** Aborting cancels the task. */
  signal?: AbortSignal;
}

export interface SignUpOptions extends Omit<ClientOptions, 'apiKey'> {
  /** What the hub's operator sees the tenant as. */
  name: string;
}

export type CompletedTask<Output = unknown> = Omit<Task, 'output' | 'status'> & { status: 'completed'; output: Output };

/** Some of the results may be ruled out, and this many of the rest are asked for a quote. */
const SEARCH_CANDIDATES = 5;
const SEARCH_RESULTS = 25;
/** The refusals that are about one agent, so that the next may do. */
const UNSUITABLE = new Set(['input_invalid', 'budget_too_low', 'subscription_required', 'agent_unavailable']);
/** Most quick tasks end within the request that sends them. */
const FIRST_WAIT_SECONDS = 2;

export class HubClient {
  readonly connection: Connection;
  readonly agents: Agents;
  readonly tasks: Tasks;
  readonly projects: Projects;
  readonly batches: Batches;
  readonly files: Files;
  readonly wallets: Wallets;
  readonly settlements: Settlements;
  readonly invoices: Invoices;
  readonly disputeGroups: DisputeGroups;
  readonly subscriptions: Subscriptions;
  readonly webhooks: Webhooks;
  readonly keys: Keys;
  /** For the operator. */
  readonly tenants: Tenants;
  /** For the operator. */
  readonly moderation: Moderation;

  constructor(options?: ClientOptions) {
    this.connection = new Connection(options);
    this.agents = new Agents(this.connection);
    this.tasks = new Tasks(this.connection);
    this.projects = new Projects(this.connection);
    this.batches = new Batches(this.connection);
    this.files = new Files(this.connection);
    this.wallets = new Wallets(this.connection);
    this.invoices = new Invoices(this.connection);
    this.settlements = new Settlements(this.connection);
    this.disputeGroups = new DisputeGroups(this.connection);
    this.subscriptions = new Subscriptions(this.connection);
    this.webhooks = new Webhooks(this.connection);
    this.keys = new Keys(this.connection);
    this.tenants = new Tenants(this.connection);
    this.moderation = new Moderation(this.connection);
  }

  /** Makes a tenant on a hub that lets agents sign up. Keep `api_key`, which is shown only once. `hub` uses it. */
  static async signUp({ name, ...options }: SignUpOptions): Promise<NewTenant & { hub: HubClient }> {
    const tenant = await new Connection({ ...options, apiKey: '' }).request<NewTenant>('POST', '/sign-up', {
      body: { name },
    });
    return { ...tenant, hub: new HubClient({ ...options, apiKey: tenant.api_key }) };
  }

  get url(): string {
    return this.connection.url;
  }

  /** Finds an agent, sends the task and waits for its output. A task that ends otherwise throws a `TaskError`. */
  async hire<Output = unknown>(request: HireRequest, options: HireOptions = {}): Promise<CompletedTask<Output>> {
    const { signal, idempotencyKey, maxRetries, onEvent, onText } = options;
    if (idempotencyKey && request.search !== undefined && !request.agent_id) {
      const advice = 'Call chooseAgent once, keep its result, and hire with that.';
      throw new HubError(`A repeated search can find another agent, so it cannot take an idempotencyKey. ${advice}`);
    }
    const streaming = Boolean(onEvent ?? onText);
    const terms = await this.chooseAgent(request, { signal });
    signal?.throwIfAborted();
    // The send itself is not aborted: only its answer names the task to cancel.
    let task = await this.tasks.send(terms, { idempotencyKey, maxRetries, wait: streaming ? 0 : FIRST_WAIT_SECONDS });
    try {
      if (streaming || !hasEnded(task.status)) task = await this.tasks.follow(task.task_id, options);
    } catch (error) {
      if (!signal?.aborted) throw error;
      await this.tasks.cancel(task.task_id).catch(() => {});
      throw signal.reason;
    }
    if (task.status !== 'completed') throw new TaskError(task);
    return task as CompletedTask<Output>;
  }

  /** Turns a request's `search` into an `agent_id`, by asking the best matches for a quote. */
  async chooseAgent({ search, ...given }: HireRequest, options?: CallOptions): Promise<TaskRequest> {
    if (search === undefined || given.agent_id) return given;
    const task = { ...given, input: await withUploads(this.files, given.input, options) };
    if (Object.keys(task.credentials ?? {}).length > 0) {
      throw new HubError('Credentials go only to an agent that you name. Give its agent_id in place of a search.');
    }
    const { type, input, budget, prefer, parent_task_id, min_reputation, verified_only, check } = task;
    const query = { q: search, skills: type, prefer, min_reputation, limit: SEARCH_RESULTS };
    const { items } = await this.agents.search(query, options).page();
    const open = items.filter(
      (agent) =>
        (agent.pricing.model !== 'offer' || task.accept_offers) &&
        agent.auto_match !== false &&
        (verified_only !== true || agent.verified_domain),
    );
    const sure = open.filter(({ match }) => type || (match.quality !== 'fair' && match.quality !== 'poor'));
    if (sure.length === 0 && open.length > 0) {
      const nearest = open.slice(0, SEARCH_CANDIDATES).map(({ name, agent_id }) => `${name} (${agent_id})`);
      throw new HubError(
        `No agent matches "${search}" well enough. Choose by agent_id among the nearest: ${nearest.join(', ')}.`,
      );
    }
    let firstRefusal: Error | undefined;
    for (const { agent_id } of sure.slice(0, SEARCH_CANDIDATES)) {
      try {
        await this.tasks.quote({ type, input, budget, parent_task_id, agent_id, verified_only, check }, options);
        return { ...task, agent_id };
      } catch (error) {
        if (!isRefusal(error) || !UNSUITABLE.has(error.code)) throw error;
        firstRefusal ??= error;
      }
    }
    throw firstRefusal ?? new HubError(`No agent matches "${search}". Describe the job in other words.`);
  }

  /** Whose key this is, with its scopes and spending limits. */
  me(options?: CallOptions): Promise<Me> {
    return this.request('GET', '/me', options);
  }

  /** The hub's currency, fee and other terms. */
  info(options?: CallOptions): Promise<HubInfo> {
    return this.request('GET', '/hub', options);
  }

  /** For the operator: recomputes the books from the last closing, or with `full` from the beginning. */
  audit({ full, ...options }: CallOptions & { full?: boolean } = {}): Promise<BooksAudit> {
    return this.request('GET', '/admin/audit', { ...options, query: { full }, extraMs: full ? FULL_AUDIT_MS : 0 });
  }

  /** For the operator: the first steps on an empty hub, and what is left to do before a public one opens. */
  opening(options?: CallOptions): Promise<Opening> {
    return this.request('GET', '/admin/opening', options);
  }

  /** Any other route under `/a2a/v1`, with the same retries and errors. */
  request<Result = unknown>(method: Method, route: string, options?: RequestOptions): Promise<Result> {
    return this.connection.request(method, route, options);
  }
}
