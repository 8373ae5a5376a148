import { getHeapStatistics } from 'node:v8';
import { AnswerMemory, NoRoom } from '@a2a-hub/core/platform/answer-memory';
import { HubError } from '@a2a-hub/core/platform/errors';
import { type Hub, perHub } from '@a2a-hub/core/platform/hub';
import { allowanceKey } from '@a2a-hub/core/tenants';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { largeJson, sliceStream } from './large-json.ts';
import { takeRequestTurn } from './request-turns.ts';
import { STALL_MS } from './waiting.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Null for a probe, which is never shed. */
    load: Load | null;
  }
}

/** What all requests in flight may hold together. */
const BUDGET_BYTES = Math.min(getHeapStatistics().heap_size_limit / 3, 512 * 2 ** 20);
/** One tenant, or all anonymous callers together, leave the rest to others. */
const SHARE_BYTES = BUDGET_BYTES * 0.75;
/** The end of the budget is for callers that hold little, so that several greedy ones cannot shut them out either. */
const MODEST_BYTES = BUDGET_BYTES * 0.01;
const BUDGET_OF_THE_GREEDY_BYTES = BUDGET_BYTES * 0.9;
const CROWDED_BYTES = BUDGET_BYTES * 0.1;
/** A request counts as no more than this, so that the largest one fits, and small ones pass beside it. */
const LARGEST_BYTES = Math.floor(BUDGET_BYTES * 0.6);
/** A request with no body, such as an open stream. */
export const REQUEST_BYTES = 16 * 1024;
const LARGE_ANSWER_BYTES = 64 * 1024;
/** With more queries than this waiting for a connection, a new request would only time out behind them. */
const MAX_WAITING_QUERIES = 1000;
const PROBES = new Set(['/healthz', '/readyz', '/metrics']);

function overloaded(): HubError {
  const detail = 'The hub has too much in flight. Nothing was changed; try again shortly, with fewer requests at once.';
  return new HubError('overloaded', detail, { retry_after_seconds: 1 });
}

const loadsOf = perHub(() => ({ totalBytes: 0, byCaller: new Map<string, number>() }));

export function isCrowded(hub: Hub): boolean {
  return loadsOf(hub).totalBytes > CROWDED_BYTES;
}

/** The memory that one call in flight is reckoned to hold, on any binding, and whose share it comes from. */
export class Load {
  readonly answerMemory: AnswerMemory;
  /** Null until the caller is known. */
  caller: string | null = null;
  readonly #loads: ReturnType<typeof loadsOf>;
  #bytes = 0;
  #released = false;
  #endTurn: (() => void) | null = null;

  constructor(hub: Hub) {
    this.#loads = loadsOf(hub);
    this.answerMemory = new AnswerMemory(hub);
  }

  /** Counts more memory against the call, and refuses it when there is no room. */
  hold(bytes: number): void {
    if (this.#released) return;
    const share = this.#add(Math.min(bytes, LARGEST_BYTES - this.#bytes));
    const budget = share <= MODEST_BYTES ? BUDGET_BYTES : BUDGET_OF_THE_GREEDY_BYTES;
    if (this.#loads.totalBytes <= budget && share <= SHARE_BYTES) return;
    // At once, so that of several large bodies that arrive together, some get through.
    this.release();
    throw overloaded();
  }

  /** From here on the memory also comes from this caller's share. */
  assign(caller: string): void {
    const bytes = this.#bytes;
    this.#add(-bytes);
    this.caller = caller;
    this.hold(bytes);
  }

  /** Waits while the caller has many other calls at work. */
  async takeTurn(hub: Hub, caller: string): Promise<void> {
    this.#endTurn?.();
    this.#endTurn = await takeRequestTurn(hub, caller);
    if (this.#released) this.#endTurn?.();
    if (!this.#endTurn) throw overloaded();
  }

  release(): void {
    this.#released = true;
    this.#endTurn?.();
    this.#add(-this.#bytes);
    this.answerMemory.close();
  }

  /** Returns the caller's share. */
  #add(bytes: number): number {
    const { byCaller } = this.#loads;
    this.#bytes += bytes;
    this.#loads.totalBytes += bytes;
    if (this.caller === null) return this.#bytes;
    const share = (byCaller.get(this.caller) ?? 0) + bytes;
    if (share > 0) byCaller.set(this.caller, share);
    else byCaller.delete(this.caller);
    return share;
  }
}

export const ANONYMOUS = 'anonymous';

/** Node never closes a pipelined reply whose connection ends before its turn, so what it holds would be held for good. */
function closeWithConnection({ socket }: FastifyRequest, { raw: response }: FastifyReply): void {
  const close = (): void => void response.destroy().emit('close');
  socket.setMaxListeners(0).once('close', close);
  response.once('socket', () => socket.off('close', close));
}

/** A large answer waits for its reader as bytes outside the heap, and counts at its real size until it is taken. */
function holdAnswer(request: FastifyRequest, { answerMemory, caller }: Load, bytes: number): void {
  const owner = caller === null || caller === ANONYMOUS ? allowanceKey(null, request.ip) : caller;
  // Only a read may be refused once it has been carried out.
  const force = request.method !== 'GET' || answerMemory.isReserved;
  if (!answerMemory.settle(owner, bytes, { force })) throw new NoRoom();
}

/** The slices are sent as they are, since joining them, or writing them at once, would be a long step. */
async function serializeInSlices(
  request: FastifyRequest,
  reply: FastifyReply,
  load: Load,
  payload: unknown,
): Promise<void> {
  const slices = await largeJson(payload, { reader: load.caller ?? ANONYMOUS, isAbandoned: () => reply.raw.destroyed });
  const bytes = slices.reduce((sum, { length }) => sum + length, 0);
  holdAnswer(request, load, bytes);
  // For this payload only, since an error may yet take its place.
  reply.serializer(() => {
    reply.serializer(null as never).header('content-length', bytes);
    return sliceStream(slices) as never;
  });
}

/** Answers 503 instead of queueing, so that memory stays flat however much arrives. */
export function registerLoadShedding(app: FastifyInstance, hub: Hub): void {
  app.decorateRequest('load', null);
  app.addHook('onRequest', (request, reply, done) => {
    if (PROBES.has(request.url)) return done();
    if (hub.pool.waitingCount > MAX_WAITING_QUERIES) throw overloaded();
    if (!reply.raw.socket) closeWithConnection(request, reply);
    const load = (request.load = new Load(hub));
    reply.raw.once('close', () => load.release());
    load.hold(REQUEST_BYTES);
    done();
  });
  app.addHook('preSerialization', (request, reply, payload, done) => {
    if (!request.load?.answerMemory.isReserved) return done();
    serializeInSlices(request, reply, request.load, payload).then(() => done(), done);
  });
  app.addHook('onSend', (request, reply, payload, done) => {
    const whole = typeof payload === 'string' || Buffer.isBuffer(payload);
    if (!request.load || !payload || (whole && payload.length < LARGE_ANSWER_BYTES)) return done();
    // A reader that stalls is dropped.
    reply.raw.setTimeout(STALL_MS);
    if (!whole) return done();
    const bytes = typeof payload === 'string' ? Buffer.from(payload) : payload;
    holdAnswer(request, request.load, bytes.length);
    done(null, bytes);
  });
}
