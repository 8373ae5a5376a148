/** The `fetch` that the official client is given. It passes the address guard, and bounds what a server can send. */
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { createParser } from 'eventsource-parser';
import type { Contact } from '../../agents/index.ts';
import { CallFailure, headerOf, noRoomForReply, type OpenReply, type ReplyHead } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { replyMemory } from '../../platform/reply-memory.ts';
import { pieceByPiece, threadTurnFor } from '../../platform/thread-turns.ts';
import { AgentFault, invalidReply, isSuccess, lastingFault, parseExactly } from '../agent-fault.ts';
import { callAgent } from '../credentials.ts';
import { turnsAway, wasNeverSent } from '../tool-calls.ts';

export interface WireTerms {
  auth: Contact['auth'];
  timeoutMs: number;
  /** For all replies together. */
  maxBytes: number;
  /** Opens the stream on which an older server may send its questions. */
  listens: boolean;
}

const OPEN_REQUESTS = 32;
const REFUSAL_BYTES = 64 * 1024;
const WITHOUT_BODY = [204, 205, 304];
/** The client writes `method` first. */
const TOOL_CALL = '{"method":"tools/call"';

function isAnswer([first, second]: string[]): boolean {
  return first === 'result' && second === 'structuredContent';
}

function tooLarge(code: 'message_too_large' | 'reply_too_large', bytes: number): CallFailure {
  return new CallFailure('too_large', say(code, { bytes: bytes.toLocaleString('en') }));
}

export class Wire {
  /** The latest answer to a POST that was not a 2xx. */
  refusal: ReplyHead | undefined;
  /** How many calls of a tool went out that the server did not plainly turn away. */
  callsTaken = 0;
  /** Rejects when the session cannot go on. The client would only log most such faults, and wait. */
  readonly broken: Promise<never>;
  break!: (error: unknown) => void;
  readonly #hub: Hub;
  readonly #terms: WireTerms;
  readonly #open = new Set<Promise<unknown>>();
  #bytes = 0;

  constructor(hub: Hub, terms: WireTerms) {
    this.#hub = hub;
    this.#terms = terms;
    this.broken = new Promise((_resolve, reject) => (this.break = reject));
    this.broken.catch(() => {});
  }

  /** Settles once every request has an answer's head, but for a tool's call. */
  async quiet(): Promise<void> {
    await new Promise(setImmediate);
    await Promise.allSettled(this.#open);
  }

  readonly fetch = async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
    const method = (init.method ?? 'GET') as 'GET' | 'POST' | 'DELETE';
    const headers = Object.fromEntries(new Headers(init.headers));
    if (method === 'GET' && !this.#terms.listens && !headers['last-event-id'])
      return new Response(null, { status: 405 });
    const body = (init.body ?? undefined) as string | undefined;
    const isCall = body?.startsWith(TOOL_CALL) ?? false;
    const { auth, timeoutMs } = this.#terms;
    let opening: Promise<OpenReply> | undefined;
    try {
      if (this.#open.size >= OPEN_REQUESTS) throw lastingFault('agent_error', say('mcp_asks_too_much'));
      opening = callAgent(this.#hub, auth, url, { method, headers, body, timeoutMs, signal: init.signal ?? undefined });
      if (isCall) this.callsTaken++;
      else this.#open.add(opening);
      const reply = await opening.catch((error: unknown) => {
        if (isCall && wasNeverSent(error)) this.callsTaken--;
        throw error;
      });
      if (isCall && (turnsAway(reply) || [307, 308].includes(reply.status))) this.callsTaken--;
      if (method === 'POST' && !isSuccess(reply)) this.refusal = reply;
      return await this.#responseOf(reply, method === 'POST' && reply.status === 200);
    } catch (error) {
      if (method === 'POST' && !init.signal?.aborted) this.break(error);
      throw error;
    } finally {
      if (opening) this.#open.delete(opening);
    }
  };

  #count(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > this.#terms.maxBytes) throw tooLarge('reply_too_large', this.#terms.maxBytes);
  }

  async #responseOf(reply: OpenReply, holdsMessages: boolean): Promise<Response> {
    const { status } = reply;
    const headers = ['content-type', 'location', 'mcp-session-id'].flatMap((name): [string, string][] => {
      const value = headerOf(reply, name);
      return value === undefined ? [] : [[name, value]];
    });
    const type = headerOf(reply, 'content-type') ?? '';
    if (status === 200 && /^text\/event-stream/i.test(type)) return new Response(this.#events(reply), { headers });
    if (status > 599) throw invalidReply(say('reply_not_mcp'));
    const body = holdsMessages
      ? await reply.read(Math.min(this.#terms.maxBytes, LIMITS.bodyBytes))
      : await reply.read(REFUSAL_BYTES).catch(() => Buffer.alloc(0));
    this.#count(body.length);
    await threadTurnFor(reply.party, body.length);
    if (holdsMessages && body.length > 0 && /^application\/json/i.test(type)) parseExactly(body, isAnswer);
    return new Response(WITHOUT_BODY.includes(status) ? null : body, { status, headers });
  }

  /** Passes the stream on as it is. Each event is vetted before the client gets its end. */
  async *#events(reply: OpenReply): AsyncGenerator<Buffer> {
    const memory = replyMemory(this.#hub, reply.party);
    const decoder = new TextDecoder('utf-8', { fatal: true });
    const pace = pieceByPiece(reply.party);
    let pendingBytes = 0;
    const parser = createParser({
      onEvent({ data }) {
        pendingBytes = 0;
        memory.release();
        if (/^\s*[{[]/.test(data)) parseExactly(data, isAnswer);
      },
    });
    try {
      for await (const chunk of reply.stream()) {
        await pace(chunk.length);
        try {
          this.#count(chunk.length);
          pendingBytes += chunk.length;
          if (pendingBytes > LIMITS.bodyBytes) throw tooLarge('message_too_large', LIMITS.bodyBytes);
          if (!memory.growTo(pendingBytes)) throw noRoomForReply();
          parser.feed(decoder.decode(chunk, { stream: true }));
        } catch (error) {
          const isKnown = error instanceof CallFailure || error instanceof AgentFault;
          return this.break(isKnown ? error : invalidReply(say('reply_not_utf8')));
        }
        yield chunk;
      }
    } finally {
      memory.release();
    }
  }
}
