import { isUtf8 } from 'node:buffer';
import { TextDecoder } from 'node:util';
import type { AgentInterface } from '@a2a-hub/a2a/cards/model';
import { type ErrorName, errorNamed } from '@a2a-hub/a2a/errors';
import { LEGACY_METHODS, toLegacySend } from '@a2a-hub/a2a/legacy';
import { isObject } from '@a2a-hub/a2a/proto-json';
import type { AgentEvent } from '@a2a-hub/a2a/replies/events';
import { createFramer, documentsIn } from '@a2a-hub/a2a/replies/framing';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { CallFailure, headerOf, noRoomForReply, type OpenReply } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { parseJson } from '../../platform/json.ts';
import { type ReplyMemory, replyMemory } from '../../platform/reply-memory.ts';
import { pieceByPiece, threadTurnFor } from '../../platform/thread-turns.ts';
import {
  type AgentFault,
  faultReport,
  invalidReply,
  isSuccess,
  mayPass,
  parseReply,
  passingFault,
  statusFault,
} from '../agent-fault.ts';
import { callAgent } from '../credentials.ts';
import {
  AgentRefusal,
  type Binding,
  isStreaming,
  NOT_A2A,
  protocolHeaders,
  readResult,
  refusal,
  type Request,
  ServerCrash,
  SILENCE_MS,
  timeoutOf,
  unreadable,
  UnreadableReply,
} from './binding.ts';

interface HttpRequest {
  url: string | URL;
  /** Absent for a GET. */
  body?: object;
}

const ERROR_BODY_BYTES = 64 * 1024;

/** What a status means when its body names no A2A error. */
const ERROR_OF_STATUS: Partial<Record<number, ErrorName>> = {
  400: 'InvalidRequest',
  404: 'MethodNotFound',
  405: 'MethodNotFound',
  406: 'UnsupportedOperation',
  422: 'InvalidRequest',
  501: 'MethodNotFound',
};

function jsonRpcRequest({ url, protocolVersion, tenant }: AgentInterface, { operation, params }: Request): HttpRequest {
  const call =
    protocolVersion === '1.0'
      ? { method: operation, params: { tenant, ...params } }
      : { method: LEGACY_METHODS[operation], params: 'message' in params ? toLegacySend(params) : params };
  return { url, body: { jsonrpc: '2.0', id: 1, ...call } };
}

function restRequest({ url: base, tenant }: AgentInterface, { operation, params }: Request): HttpRequest {
  const url = new URL(base);
  const root = url.pathname.replace(/\/$/, '') + (tenant ? `/${encodeURIComponent(tenant)}` : '');
  if ('message' in params) {
    url.pathname = `${root}/message:${operation === 'SendMessage' ? 'send' : 'stream'}`;
    return { url, body: params };
  }
  url.pathname = `${root}/tasks/${encodeURIComponent(params.id)}`;
  if (operation === 'GetTask') {
    if (params.historyLength !== undefined) url.searchParams.set('historyLength', String(params.historyLength));
    return { url };
  }
  url.pathname += operation === 'CancelTask' ? ':cancel' : ':subscribe';
  return { url, body: {} };
}

/** The error in a JSON-RPC response or an HTTP+JSON body, if there is one. */
function refusalIn(document: unknown): AgentRefusal | null {
  if (!isObject(document) || document.error == null) return null;
  if (!isObject(document.error)) return refusal(undefined, document.error);
  const { code, message, details } = document.error;
  const info: unknown = Array.isArray(details) ? details.find((detail) => isObject(detail) && detail.reason) : null;
  return refusal(errorNamed({ jsonRpc: code, reason: isObject(info) ? info.reason : undefined }), message);
}

async function faultIn(reply: OpenReply, now: Date): Promise<AgentFault> {
  const document = await reply
    .read(ERROR_BODY_BYTES)
    .then(parseJson)
    .catch(() => null);
  const named = refusalIn(document);
  const fault = statusFault(reply, now);
  if (reply.status === 401 || reply.status === 403) return fault;
  if (named?.error && named.error !== 'Internal') return named;
  const meaning = ERROR_OF_STATUS[reply.status];
  if (meaning) return new AgentRefusal(meaning, (meaning !== 'MethodNotFound' && named ? named : fault).report);
  if (reply.status === 500 && !named) return new ServerCrash(fault.report);
  return mayPass(reply) ? fault : (named ?? fault);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** JSON that is refused for what it holds would be refused in any framing, so it does not count as unreadable. */
function parseDocument(text: string): unknown {
  try {
    return parseReply(text);
  } catch (error) {
    // A page comes from a proxy or a web server, and not from an agent at work.
    throw isJson(text) ? error : new UnreadableReply(faultReport(error), text.startsWith('<'));
  }
}

/** Decodes one reply, whole or piece by piece. A decoder is costly, and needed only once a piece ends inside a character. */
function createDecoder(): (bytes: Buffer) => string {
  let decoder: TextDecoder | undefined;
  return (bytes) => {
    if (!decoder && isUtf8(bytes)) return bytes.toString();
    try {
      decoder ??= new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
      return decoder.decode(bytes, { stream: true });
    } catch {
      throw invalidReply(say('reply_not_utf8'));
    }
  };
}

/** Reads one document of a 2xx, in a JSON-RPC envelope or bare. It throws nothing but `AgentFault`. */
export function readDocument(text: string): AgentEvent | null {
  const document = parseDocument(text);
  const refused = refusalIn(document);
  if (refused) throw refused;
  return readResult(isObject(document) && 'result' in document ? document.result : document);
}

/** The events of a stream, however it is framed. */
async function* streamedEvents(reply: OpenReply, memory: ReplyMemory): AsyncIterable<AgentEvent | null> {
  const decode = createDecoder();
  const framer = createFramer();
  let pendingBytes = 0;
  let began = false;
  for await (const chunk of reply.stream()) {
    pendingBytes += chunk.length;
    if (pendingBytes > LIMITS.bodyBytes) {
      throw new CallFailure('too_large', say('event_too_large', { bytes: LIMITS.bodyBytes.toLocaleString('en') }));
    }
    if (!memory.growTo(pendingBytes)) throw noRoomForReply();
    const documents = framer.feed(decode(chunk));
    if (documents.length === 0) continue;
    await threadTurnFor(reply.party, pendingBytes);
    pendingBytes = 0;
    began = true;
    memory.release();
    for (const document of documents) yield readDocument(document);
  }
  try {
    yield* framer.end().map(readDocument);
  } catch (error) {
    throw began && error instanceof UnreadableReply ? passingFault(say('stream_cut')) : error;
  }
}

/** A server may answer a plain call with a stream, too. */
async function* eventsIn(hub: Hub, reply: OpenReply, request: Request): AsyncIterable<AgentEvent | null> {
  const type = headerOf(reply, 'content-type')?.toLowerCase() ?? '';
  if (!isStreaming(request) && !type.startsWith('text/event-stream')) {
    const body = await reply.read();
    await threadTurnFor(reply.party, body.length);
    for (const document of documentsIn(createDecoder()(body))) yield readDocument(document);
    return;
  }
  const memory = replyMemory(hub, reply.party);
  try {
    yield* streamedEvents(reply, memory);
  } finally {
    memory.release();
  }
}

/** JSON-RPC in both versions, and 1.0's HTTP+JSON. */
export const httpBinding: Binding = async function* (caller, target, request) {
  const { hub, auth, signal } = caller;
  const { url, body } = (target.protocolBinding === 'JSONRPC' ? jsonRpcRequest : restRequest)(target, request);
  const reply = await callAgent(hub, auth, url, {
    method: body ? 'POST' : 'GET',
    headers: {
      accept: isStreaming(request) ? 'text/event-stream, application/json' : 'application/json, application/a2a+json',
      ...(body && { 'content-type': 'application/json' }),
      ...protocolHeaders(caller, target.protocolVersion),
    },
    body: body && JSON.stringify(body),
    signal,
    timeoutMs: timeoutOf(request),
    idleMs: SILENCE_MS,
    followRedirects: true,
  });
  if (!isSuccess(reply)) throw await faultIn(reply, hub.clock.now());
  let [documents, events] = [0, 0];
  const paceUnknown = pieceByPiece(reply.party);
  for await (const event of eventsIn(hub, reply, request)) {
    documents++;
    if (!event) {
      await paceUnknown();
      continue;
    }
    events++;
    yield event;
  }
  if (events === 0) throw unreadable(documents === 0 ? say('reply_empty') : NOT_A2A, documents === 0);
};
