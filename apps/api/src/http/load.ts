import { getHeapStatistics } from 'node:v8';
import type { Actor } from '@a2a-hub/core/platform/actor';
import { HubError } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { allowanceKey } from '@a2a-hub/core/tenants/rate-limit';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { STALL_MS } from './waiting.ts';

/** The memory that one request in flight is reckoned to hold, and whose share it comes from. */
interface Load {
  bytes: number;
  caller: string | null;
}

declare module 'fastify' {
  interface FastifyRequest {
    /** Null once the reply has closed. */
    load: Load | null;
  }
  interface FastifyInstance {
    loads: { totalBytes: number; byCaller: Map<string, number> };
  }
}

/** What all requests in flight may hold together. */
export const BUDGET_BYTES = Math.min(getHeapStatistics().heap_size_limit / 3, 512 * 2 ** 20);
/** One tenant, or all anonymous callers together, leave the rest to others. */
const SHARE_BYTES = BUDGET_BYTES * 0.75;
/** A request counts as no more than this, so that the largest one fits, and small ones pass beside it. */
const LARGEST_BYTES = BUDGET_BYTES * 0.6;
/** A request with no body, such as an open stream. */
export const REQUEST_BYTES = 16 * 1024;
const LARGE_ANSWER_BYTES = 64 * 1024;
/** With more queries than this waiting for a connection, a new request would only time out behind them. */
const MAX_WAITING_QUERIES = 1000;
const PROBES = new Set(['/healthz', '/readyz', '/metrics']);

export function overloaded(): HubError {
  const detail = 'The hub has too much in flight. Nothing was changed; try again shortly, with fewer requests at once.';
  return new HubError('overloaded', detail, { retry_after_seconds: 1 });
}

function addToShare({ server: { loads } }: FastifyRequest, caller: string | null, bytes: number): void {
  if (caller === null) return;
  const held = (loads.byCaller.get(caller) ?? 0) + bytes;
  if (held > 0) loads.byCaller.set(caller, held);
  else loads.byCaller.delete(caller);
}

function add(request: FastifyRequest, load: Load, bytes: number): void {
  const added = Math.min(bytes, Math.floor(LARGEST_BYTES) - load.bytes);
  load.bytes += added;
  request.server.loads.totalBytes += added;
  addToShare(request, load.caller, added);
}

/** Counts more memory against the request, and refuses it when there is no room. */
export function holdMemory(request: FastifyRequest, bytes: number): void {
  const { load, server } = request;
  if (!load) return;
  add(request, load, bytes);
  const share = load.caller === null ? 0 : server.loads.byCaller.get(load.caller)!;
  if (server.loads.totalBytes <= BUDGET_BYTES && share <= SHARE_BYTES) return;
  // At once, so that of several large bodies that arrive together, some get through.
  release(request);
  throw overloaded();
}

/** From here on the request's memory also comes from its caller's share. */
export function assignLoad(request: FastifyRequest, actor: Actor | null): void {
  const { load } = request;
  if (!load) return;
  addToShare(request, load.caller, -load.bytes);
  load.caller = actor ? allowanceKey(actor, '') : 'anonymous';
  addToShare(request, load.caller, load.bytes);
  holdMemory(request, 0);
}

function release(request: FastifyRequest): void {
  if (request.load) add(request, request.load, -request.load.bytes);
  request.load = null;
}

/** Node never closes a pipelined reply whose connection ends before its turn, so what it holds would be held for good. */
function closeWithConnection({ socket }: FastifyRequest, { raw: response }: FastifyReply): void {
  const close = (): void => void response.destroy().emit('close');
  socket.setMaxListeners(0).once('close', close);
  response.once('socket', () => socket.off('close', close));
}

/** Answers 503 instead of queueing, so that memory stays flat however much arrives. */
export function registerLoadShedding(app: FastifyInstance, hub: Hub): void {
  app.decorate('loads', { totalBytes: 0, byCaller: new Map() });
  app.decorateRequest('load', null);
  app.addHook('onRequest', (request, reply, done) => {
    if (PROBES.has(request.url)) return done();
    if (hub.pool.waitingCount > MAX_WAITING_QUERIES) throw overloaded();
    if (!reply.raw.socket) closeWithConnection(request, reply);
    request.load = { bytes: 0, caller: null };
    reply.raw.once('close', () => release(request));
    holdMemory(request, REQUEST_BYTES);
    done();
  });
  // An answer is held until its reader has taken it, and a reader that stalls is dropped.
  app.addHook('onSend', (request, reply, payload, done) => {
    const bytes = (payload as { length?: number } | undefined)?.length ?? (payload ? LARGE_ANSWER_BYTES : 0);
    if (bytes >= LARGE_ANSWER_BYTES && request.load) {
      add(request, request.load, 2 * bytes);
      reply.raw.setTimeout(STALL_MS);
    }
    done();
  });
}
