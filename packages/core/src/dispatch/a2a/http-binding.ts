import type { AgentInterface } from '@a2a-hub/a2a/cards/model';
import { errorNamed } from '@a2a-hub/a2a/errors';
import { LEGACY_METHODS, toLegacySend } from '@a2a-hub/a2a/legacy';
import { isObject } from '@a2a-hub/a2a/proto-json';
import type { StreamEvent } from '@a2a-hub/a2a/wire';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { createParser } from 'eventsource-parser';
import { CallFailure, headerOf, noRoomForReply, type OpenReply } from '../../platform/http.ts';
import { parseJson } from '../../platform/json.ts';
import { type ReplyMemory, replyMemory } from '../../platform/reply-memory.ts';
import { type AgentFault, invalidReply, isSuccess, mayPass, parseReply, statusFault } from '../agent-fault.ts';
import { callAgent } from '../credentials.ts';
import {
  AgentRefusal,
  type Binding,
  isStreaming,
  protocolHeaders,
  readResult,
  refusal,
  type Request,
  SILENCE_MS,
  timeoutOf,
} from './binding.ts';

interface HttpRequest {
  url: string | URL;
  /** Absent for a GET. */
  body?: object;
}

const ERROR_BODY_BYTES = 64 * 1024;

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
  if ([404, 405, 501].includes(reply.status)) return new AgentRefusal('MethodNotFound', fault.report);
  return mayPass(reply) ? fault : (named ?? fault);
}

/** Reads the body of a 2xx, or the data of one server-sent event. It throws nothing but `AgentFault`. */
export function readDocument(body: Buffer | string, target: AgentInterface, request: Request): StreamEvent {
  const document = parseReply(body);
  const refused = refusalIn(document);
  if (refused) throw refused;
  if (target.protocolBinding !== 'JSONRPC') return readResult(document, request, target.protocolVersion);
  if (!isObject(document) || document.result == null) throw invalidReply('it has neither a result nor an error.');
  return readResult(document.result, request, target.protocolVersion);
}

/** The data of each server-sent event. */
async function* eventData(reply: OpenReply, memory: ReplyMemory): AsyncIterable<string> {
  const decoder = new TextDecoder();
  const ready: string[] = [];
  const parser = createParser({
    onEvent({ event, data }) {
      if (data && event !== 'ping') ready.push(data);
    },
  });
  let pendingBytes = 0;
  for await (const chunk of reply.stream()) {
    pendingBytes += chunk.length;
    if (pendingBytes > LIMITS.bodyBytes) {
      throw new CallFailure('too_large', `An event is larger than ${LIMITS.bodyBytes.toLocaleString('en')} bytes.`);
    }
    if (!memory.growTo(pendingBytes)) throw noRoomForReply();
    parser.feed(decoder.decode(chunk, { stream: true }));
    if (ready.length === 0) continue;
    pendingBytes = 0;
    memory.release();
    yield* ready.splice(0);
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
  if (headerOf(reply, 'content-type')?.toLowerCase().startsWith('text/event-stream')) {
    const memory = replyMemory(hub, reply.url.origin);
    try {
      for await (const data of eventData(reply, memory)) yield readDocument(data, target, request);
    } finally {
      memory.release();
    }
  } else {
    yield readDocument(await reply.read(), target, request);
  }
};
