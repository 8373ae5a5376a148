import { EventEmitter } from 'node:events';
import type { LookupFunction } from 'node:net';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { LRUCache } from 'lru-cache';
import { Agent, buildConnector, type Dispatcher } from 'undici';
import { AddressRefused, allowedAddresses, urlProblem } from './address-guard.ts';
import { SECOND_MS } from './clock.ts';
import { ExplainedError, invalidField } from './errors.ts';
import { type Hub, perHub } from './hub.ts';
import { type ReplyMemory, replyMemory, replyParty } from './reply-memory.ts';

export interface CallOptions {
  method?: 'GET' | 'HEAD' | 'OPTIONS' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Names in lower case. */
  headers?: Record<string, string>;
  body?: string | Buffer;
  signal?: AbortSignal;
  /** For the whole call, redirects and body included. 30 seconds by default. */
  timeoutMs?: number;
  /** How long a streamed body may be silent. */
  idleMs?: number;
  /**
   * By default a redirect is the reply. Each hop that is followed is vetted, and only a GET follows one to another
   * origin, without the headers that could be credentials.
   */
  followRedirects?: boolean;
  /** The tenant that gave the address, or `hub`. */
  ownerId?: string | undefined;
}

export interface ReplyHead {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  /** Where the reply came from, after redirects. */
  url: URL;
}

export interface Reply extends ReplyHead {
  body: Buffer;
}

/** A reply whose body is still to come. Call exactly one of its functions. */
export interface OpenReply extends ReplyHead {
  /** Whose share of memory and of the thread the body uses. */
  party: string;
  read(maxBytes?: number): Promise<Buffer>;
  /** From here on `idleMs` applies instead of `timeoutMs`. */
  stream(): AsyncIterable<Buffer>;
  discard(): Promise<void>;
}

/** A call that got no usable reply. The message is a sentence that names no address, so anyone may read it. */
export class CallFailure extends ExplainedError {
  /** `unreachable` and `timeout` may pass; the others will not. */
  readonly kind: 'address_not_allowed' | 'bad_request' | 'too_large' | 'unreachable' | 'timeout';
  /** No connection was made, so the request cannot have arrived. */
  unsent = false;

  constructor(kind: CallFailure['kind'], cause: Said) {
    super(cause);
    this.name = 'CallFailure';
    this.kind = kind;
  }
}

const CALL_TIMEOUT_MS = 30 * SECOND_MS;
const LINGER_MS = 250;
const MAX_REDIRECTS = 5;
const MAX_URL_CHARACTERS = 2048;
const HARMLESS_HEADERS = new Set(['accept', 'if-none-match', 'if-modified-since']);

const CAUSES: [code: RegExp, kind: CallFailure['kind'], cause: Said][] = [
  [/^(ENOTFOUND|EAI_)/, 'unreachable', say('host_unknown')],
  [/^ECONNREFUSED/, 'unreachable', say('connection_refused')],
  [/^(UND_ERR_CONNECT_TIMEOUT|ETIMEDOUT)/, 'timeout', say('connection_timed_out')],
  [/^UND_ERR_BODY_TIMEOUT/, 'timeout', say('reply_stalled')],
  [/^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT)/, 'unreachable', say('connection_closed')],
  [/CERT|SSL|TLS|SIGNATURE/, 'unreachable', say('tls_failed')],
  [/^(HPE_|UND_ERR_HEADERS_OVERFLOW)/, 'unreachable', say('reply_not_http')],
  [/^UND_ERR_(INVALID_ARG|NOT_SUPPORTED)/, 'bad_request', say('header_unsendable')],
];

/** Says why a connection failed, without the address that the system's own message holds. */
export function toCallFailure(error: unknown): CallFailure {
  if (error instanceof CallFailure) return error;
  if (error instanceof AddressRefused) return new CallFailure('address_not_allowed', error);
  const code = String((error as { code?: unknown } | null)?.code);
  const [, kind = 'unreachable', cause = say('connection_failed')] = CAUSES.find(([test]) => test.test(code)) ?? [];
  return new CallFailure(kind, cause);
}

function guardedConnector(hub: Hub, secure: boolean): buildConnector.connector {
  const lookup: LookupFunction = (host, _options, done) => {
    allowedAddresses(host, secure, hub.settings.HUB_ALLOWED_NETWORKS).then(
      (addresses) => done(null, addresses),
      (error: Error) => done(error, []),
    );
  };
  const connect = buildConnector({ lookup, autoSelectFamily: true });
  return (to, done) =>
    connect(to, (...[error, socket]) =>
      error ? done(Object.assign(toCallFailure(error), { unsent: true }), null) : done(null, socket),
    );
}

const clientOf = perHub((hub) => {
  const [plain, secure] = [guardedConnector(hub, false), guardedConnector(hub, true)];
  const dispatcher = new Agent({ connect: (to, done) => (to.protocol === 'https:' ? secure : plain)(to, done) });
  hub.onClose(() => dispatcher.destroy());
  return {
    dispatcher,
    name: `a2a-hub-${hub.vault.mac('via', '').slice(0, 12)}`,
    vettedOrigins: new LRUCache<string, true>({ max: 10_000 }),
  };
});

/** The `Via` header of every call that the hub makes. All processes of one hub send the same, and no other hub does. */
export function viaValue(hub: Hub): string {
  return `1.1 ${clientOf(hub).name}`;
}

/** True when an incoming `Via` header shows that this hub sent the request itself. */
export function isLoop(hub: Hub, via: string | string[] | undefined): boolean {
  return via !== undefined && String(via).includes(clientOf(hub).name);
}

/** Refuses a URL that a user gives for the hub to call, and returns its one spelling. Names are vetted at connection. */
export function vetUrl(hub: Hub, given: string, fieldPath: string): string {
  const url = URL.parse(given.trim());
  if (!url) throw invalidField(fieldPath, say('url_expected'));
  if (url.href.length > MAX_URL_CHARACTERS) {
    throw invalidField(fieldPath, say('url_too_long', { limit: MAX_URL_CHARACTERS }));
  }
  const problem = urlProblem(url, hub.settings);
  if (problem) throw invalidField(fieldPath, problem, 'address_not_allowed');
  return url.href;
}

/** The URL, once the guard has passed it for a call. */
export function callableUrl(hub: Hub, target: string | URL, base?: URL): URL {
  const url = URL.parse(String(target), base?.href);
  if (!url) throw new CallFailure('address_not_allowed', say('not_a_url'));
  const { vettedOrigins } = clientOf(hub);
  const origin = `${url.protocol}//${url.username}:${url.password}@${url.host}`;
  if (vettedOrigins.get(origin)) return url;
  const problem = urlProblem(url, hub.settings);
  if (problem) throw new CallFailure('address_not_allowed', problem);
  vettedOrigins.set(origin, true);
  return url;
}

export function headerOf(reply: ReplyHead, name: string): string | undefined {
  const value = reply.headers[name];
  return Array.isArray(value) ? value[0] : value;
}

/** The wait that the reply's `Retry-After` asks for, in seconds or as a date. */
export function retryAfterMs(reply: ReplyHead, now: Date): number | undefined {
  const value = headerOf(reply, 'retry-after')?.trim() ?? '';
  const ms = /^\d{1,9}(\.\d+)?$/.test(value) ? Number(value) * SECOND_MS : Date.parse(value) - now.getTime();
  return ms > 0 ? Math.ceil(ms) : undefined;
}

function redirectTarget(hub: Hub, reply: ReplyHead, method: string): URL | null {
  const location = headerOf(reply, 'location');
  const followed = method === 'GET' ? [301, 302, 303, 307, 308] : [307, 308];
  if (location === undefined || !followed.includes(reply.status)) return null;
  const target = callableUrl(hub, location, reply.url);
  return method === 'GET' || target.origin === reply.url.origin ? target : null;
}

type Body = Dispatcher.ResponseData['body'];

export function noRoomForReply(): CallFailure {
  return new CallFailure('unreachable', say('no_room_for_reply'));
}

function readBody(body: Body, memory: ReplyMemory, declaredBytes: number, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): unknown =>
      body.destroy(new CallFailure('too_large', say('reply_too_large', { bytes: maxBytes.toLocaleString('en') })));
    const chunks: Buffer[] = [];
    let bytes = 0;
    body.on('error', (error) => reject(toCallFailure(error)));
    body.on('data', (chunk: Buffer) => {
      if ((bytes += chunk.length) > maxBytes) refuse();
      else if (memory.growTo(bytes)) chunks.push(chunk);
      else body.destroy(noRoomForReply());
    });
    body.on('close', () => memory.release());
    body.on('end', () => resolve(Buffer.concat(chunks)));
    if (body.errored) reject(toCallFailure(body.errored));
    else if (declaredBytes > maxBytes) refuse();
  });
}

/** A reader often leaves just before a stream's end. Waiting a moment for it keeps the connection for the next call. */
function letFinish(body: Body): void {
  if (body.destroyed) return;
  const timer = setTimeout(() => body.destroy(), LINGER_MS);
  body.once('close', () => clearTimeout(timer)).resume();
}

/** undici takes this in place of an `AbortSignal`, which costs several times as much to make. */
class CallSignal extends EventEmitter {
  aborted = false;
  reason: CallFailure | undefined;

  abort(reason: CallFailure): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    this.emit('abort');
  }
}

/** Ends a call at its time limit or on the caller's signal, also while it is still connecting. */
function watchCall({ signal, timeoutMs = CALL_TIMEOUT_MS }: CallOptions): {
  signal: CallSignal;
  ended: Promise<never>;
  stopClock(): void;
  release(): void;
} {
  const own = new CallSignal();
  let reject: (failure: CallFailure) => void;
  const ended = new Promise<never>((_resolve, fail) => (reject = fail));
  const end = (failure: CallFailure): void => {
    own.abort(failure);
    reject(failure);
  };
  const cancel = (): void => end(new CallFailure('unreachable', say('call_interrupted')));
  const timer = setTimeout(
    () => end(new CallFailure('timeout', say('reply_too_slow', { seconds: timeoutMs / SECOND_MS }))),
    timeoutMs,
  );
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);
  return {
    signal: own,
    ended,
    stopClock: () => clearTimeout(timer),
    release() {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    },
  };
}

/** Calls a URL that a user gave, through the address guard. It throws nothing but `CallFailure`. */
export async function openCall(hub: Hub, target: string | URL, options: CallOptions = {}): Promise<OpenReply> {
  const { method = 'GET', idleMs = 0 } = options;
  let url = callableUrl(hub, target);
  let headers = options.headers ?? {};
  const party = replyParty(options.ownerId);
  const watch = watchCall(options);
  try {
    for (let redirects = 0; ; redirects++) {
      const request = clientOf(hub).dispatcher.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: { 'user-agent': 'a2a-hub', ...headers, via: viaValue(hub) },
        body: options.body,
        signal: watch.signal,
        headersTimeout: 0,
        bodyTimeout: idleMs,
      });
      const { statusCode: status, headers: replyHeaders, body } = await Promise.race([request, watch.ended]);
      // Whoever reads the body learns of an error then; until then it must not end the process.
      body.on('error', () => {});
      const head = { status, headers: replyHeaders, url };
      const discard = (): Promise<void> => body.dump().catch(() => {});
      const follows = options.followRedirects && redirects < MAX_REDIRECTS && status >= 300 && status < 400;
      if (follows) await discard();
      const next = follows && redirectTarget(hub, head, method);
      if (next) {
        if (next.origin !== url.origin) {
          headers = Object.fromEntries(Object.entries(headers).filter(([name]) => HARMLESS_HEADERS.has(name)));
        }
        url = next;
        continue;
      }
      if (follows) watch.release();
      else body.once('close', () => watch.release());
      return {
        discard,
        party,
        ...head,
        read: async (maxBytes = LIMITS.bodyBytes) =>
          follows
            ? Buffer.alloc(0)
            : readBody(body, replyMemory(hub, party), Number(replyHeaders['content-length']), maxBytes),
        async *stream() {
          watch.stopClock();
          try {
            yield* body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
          } catch (error) {
            throw toCallFailure(error);
          } finally {
            watch.release();
            letFinish(body);
          }
        },
      };
    }
  } catch (error) {
    watch.release();
    throw toCallFailure(error);
  }
}

/** `openCall`, with the whole body: at most `maxBytes`, which is 8 MiB by default. */
export async function call(
  hub: Hub,
  target: string | URL,
  options: CallOptions & { maxBytes?: number } = {},
): Promise<Reply> {
  const reply = await openCall(hub, target, options);
  return { status: reply.status, headers: reply.headers, url: reply.url, body: await reply.read(options.maxBytes) };
}
