import { setTimeout as sleep } from 'node:timers/promises';
import type { CardWarning } from '@a2a-hub/contracts/agents';
import type { Problem } from '@a2a-hub/contracts/errors';
import { ApiError, ConnectionError, HubError } from './errors.ts';
import { asksForPayment, repeatAndPay, wasOvertaken } from './paying.ts';

export const DEFAULT_URL = 'http://127.0.0.1:4100';
export const API_PREFIX = '/a2a/v1';

export interface ClientOptions {
  /** Defaults to `A2A_HUB_URL`, then to a hub on this machine. */
  url?: string;
  /** An API key or an access token. Defaults to `A2A_HUB_KEY`. */
  apiKey?: string;
  /** How often a request is repeated after a passing fault. Defaults to 5. */
  maxRetries?: number;
  /** For each try, on top of any `wait`. Defaults to 60 seconds. */
  timeoutMs?: number;
  fetch?: typeof fetch;
  /** An x402 fetch, as `wrapFetchWithPayment` makes. It repeats a request that the wallet cannot cover, and pays. */
  payWith?: typeof fetch;
  /** Has the hub refuse a request with a field that it does not know, instead of ignoring that field. */
  strict?: boolean;
  /** Told of each field that the hub ignored. Defaults to a line on the console. */
  onWarning?: (warning: CardWarning) => void;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Every POST gets a fresh key. Give your own to stay safe across a restart of your program; null sends none. */
  idempotencyKey?: string | null;
  maxRetries?: number;
}

export interface RequestOptions extends CallOptions {
  query?: object;
  body?: unknown;
  /** A body of bytes, opened anew for each try. The time limit starts again with each piece that is taken. */
  bytes?: () => AsyncIterable<Uint8Array>;
  headers?: Record<string, string>;
  /** On top of the time limit, for a call that waits for an agent. */
  extraMs?: number;
}

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** For work in flight, which should outlast a restart of the hub: about two minutes of tries. */
export const PATIENT_RETRIES = 35;
const PASSING_STATUSES = new Set([408, 429, 502, 503, 504]);
const LONGEST_RETRY_AFTER_MS = 60_000;

export function backoffMs(failures: number): number {
  return Math.min(250 * 2 ** failures, 5000) * (0.5 + Math.random() / 2);
}

/** The hub's address as people paste it: with or without its scheme, a last slash or the API's prefix. */
export function hubAddress(given: string): string {
  const text = given.trim();
  const scheme = /^(localhost|127\.[\d.]+|\[::1\])([:/]|$)/i.test(text) ? 'http' : 'https';
  const url = URL.parse(text.includes('://') ? text : `${scheme}://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new HubError(`"${text}" is not the address of a hub. Give one such as ${DEFAULT_URL}.`);
  }
  return url.origin + url.pathname.replace(/(\/a2a\/v1)?\/*$/, '');
}

/** A template tag that keeps each id within its own segment of a path. */
export function path(literals: TemplateStringsArray, ...ids: string[]): string {
  const segments = ids.map((id) => {
    if (/^\.{0,2}$/.test(id.trim())) throw new HubError(`"${id}" is not an id.`);
    return encodeURIComponent(id.trim());
  });
  return String.raw(literals, ...segments);
}

function queryString(query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

function faultOf(error: unknown): string {
  const { name, message, cause } = error as Error & { cause?: { code?: string; message?: string } };
  return name === 'TimeoutError' ? 'no answer in time' : (cause?.code ?? cause?.message ?? message);
}

/** Under any other rule for redirects, `fetch` keeps a copy of the whole body. */
function streamed(bytes: AsyncIterable<Uint8Array>, timer: NodeJS.Timeout): RequestInit {
  async function* body(): AsyncGenerator<Uint8Array> {
    for await (const piece of bytes) {
      timer.refresh();
      yield piece;
    }
  }
  return { body: body(), duplex: 'half', redirect: 'error', window: null };
}

function warnOnConsole({ path, message }: CardWarning): void {
  console.warn(`A2A Hub: ${JSON.stringify(path)}: ${message}`);
}

/** Requests to one hub with one credential. A POST keeps its `Idempotency-Key` through every retry. */
export class Connection {
  readonly url: string;
  readonly #apiKey: string | undefined;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions = {}) {
    this.url = hubAddress(options.url ?? (process.env['A2A_HUB_URL'] || DEFAULT_URL));
    this.#apiKey = (options.apiKey ?? process.env['A2A_HUB_KEY'])?.trim().replace(/^bearer\s+/i, '');
    this.#options = options;
    if (this.#apiKey && !/^[\x21-\x7e]+$/.test(this.#apiKey)) {
      throw new HubError('The API key holds a space or another character that no key has. Copy it again.');
    }
  }

  get hasKey(): boolean {
    return Boolean(this.#apiKey);
  }

  /** The same hub, with another credential. */
  withKey(apiKey: string): Connection {
    return new Connection({ ...this.#options, url: this.url, apiKey });
  }

  /** Calls a route under `/a2a/v1`, and returns its JSON. */
  request<Result>(method: Method, route: string, options: RequestOptions = {}): Promise<Result> {
    return this.exchange(method, API_PREFIX + route, options, async (response) => {
      if (response.status === 204) return undefined as Result;
      if (!response.headers.get('content-type')?.includes('json')) throw this.#notAHub(response);
      const answer = (await response.json()) as Result & { warnings?: CardWarning[] };
      const { onWarning = warnOnConsole } = this.#options;
      for (const warning of answer?.warnings ?? []) if (warning.code === 'field_ignored') onWarning(warning);
      return answer;
    });
  }

  /** Calls any path of the hub. The time limit and the retries cover `read`, but not a body that it leaves unread. */
  async exchange<Result>(
    method: Method,
    fullPath: string,
    options: RequestOptions,
    read: (response: Response) => Promise<Result>,
  ): Promise<Result> {
    const { signal, query, maxRetries = this.#options.maxRetries ?? 5 } = options;
    const { idempotencyKey = method === 'POST' ? crypto.randomUUID() : null } = options;
    const body = options.body === undefined ? undefined : JSON.stringify(options.body);
    const headers = new Headers(options.headers);
    if (this.#apiKey) headers.set('authorization', `Bearer ${this.#apiKey}`);
    if (this.#options.strict) headers.append('prefer', 'handling=strict');
    if (idempotencyKey) headers.set('idempotency-key', idempotencyKey.replace(/[^ -~]+/g, encodeURIComponent));
    if (body !== undefined) headers.set('content-type', 'application/json');
    const waitMs = Number((query as { wait?: number } | undefined)?.wait ?? 0) * 1000 + (options.extraMs ?? 0);
    const { timeoutMs = 60_000, fetch: send = fetch, payWith } = this.#options;

    for (let failures = 0; ; failures++) {
      signal?.throwIfAborted();
      const timeout = new AbortController();
      const timer = setTimeout(() => timeout.abort(new DOMException('', 'TimeoutError')), timeoutMs + waitMs);
      let pauseMs = backoffMs(failures);
      let failure: HubError;
      let mayPass = true;
      try {
        const url = this.url + fullPath + queryString(query);
        const request: RequestInit = {
          method,
          headers,
          body,
          redirect: 'manual',
          signal: AbortSignal.any([timeout.signal, ...(signal ? [signal] : [])]),
          ...(options.bytes && streamed(options.bytes(), timer)),
        };
        let response = await send(url, request);
        if (payWith && asksForPayment(response)) response = await repeatAndPay(payWith, url, request, response);
        if (response.ok) return await read(response);
        pauseMs += Number(response.headers.get('retry-after')) * 1000 || 0;
        failure = await this.#refusal(response);
        const isPassing = PASSING_STATUSES.has(response.status) || wasOvertaken(response);
        mayPass = isPassing && pauseMs < LONGEST_RETRY_AFTER_MS + 5000;
      } catch (error) {
        signal?.throwIfAborted();
        if (error instanceof HubError) throw error;
        const advice = 'Check the address, and that the hub is running.';
        failure = new ConnectionError(`Cannot reach the hub at ${this.url} (${faultOf(error)}). ${advice}`, {
          cause: error,
        });
      } finally {
        clearTimeout(timer);
      }
      if (failure instanceof ConnectionError) failure.idempotencyKey = idempotencyKey ?? undefined;
      if (!mayPass || failures >= maxRetries) throw failure;
      await sleep(pauseMs, undefined, { signal });
    }
  }

  async #refusal(response: Response): Promise<HubError> {
    const problem = (await response.json().catch(() => null)) as Problem | null;
    return typeof problem?.code === 'string' && problem.detail ? new ApiError(problem) : this.#notAHub(response);
  }

  #notAHub({ status, headers }: Response): ConnectionError {
    const moved = headers.get('location');
    const advice = moved ? `It points to ${moved}; use that address.` : 'Check the address.';
    return new ConnectionError(`${this.url} did not answer as an A2A Hub does (HTTP ${status}). ${advice}`);
  }
}
