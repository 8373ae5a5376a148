import { isIP } from 'node:net';
import { errorNamed, type ErrorName } from '@a2a-hub/a2a/errors';
import { reasonIn, STATUS_DETAILS_KEY, WIRE_SERVICE } from '@a2a-hub/a2a/grpc';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { Client, type ClientReadableStream, credentials, Metadata, type ServiceError, status } from '@grpc/grpc-js';
import { LRUCache } from 'lru-cache';
import { addressProblem, allowedAddresses, hostOf, portOf } from '../../platform/address-guard.ts';
import { MINUTE_MS, SECOND_MS } from '../../platform/clock.ts';
import { callableUrl, CallFailure, noRoomForReply, toCallFailure, viaValue } from '../../platform/http.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import { type ReplyMemory, replyMemory, replyParty } from '../../platform/reply-memory.ts';
import { threadTurnFor } from '../../platform/thread-turns.ts';
import { credentialsRefused, invalidReply, parseReply, passingFault } from '../agent-fault.ts';
import { authHeaders, renewedHeaders } from '../credentials.ts';
import {
  type Binding,
  type Caller,
  isStreaming,
  protocolHeaders,
  readResult,
  refusal,
  type Request,
  timeoutOf,
} from './binding.ts';

/** The channel is given vetted addresses and never the name, which gRPC would look up again by itself. */
async function connect(hub: Hub, address: string): Promise<Client> {
  const bare = !address.includes('://');
  const url = callableUrl(hub, bare ? `https://${address}` : address);
  const [host, port, networks] = [hostOf(url), portOf(url), hub.settings.HUB_ALLOWED_NETWORKS];
  const allowed = await allowedAddresses(host, url.protocol === 'https:', networks);
  // A card's bare `host:port` does not say whether to use TLS. Within an allowed network it is taken to mean no.
  const internal = allowed.every((found) => addressProblem(found.address, false, networks) === null);
  const plain = url.protocol === 'http:' || (bare && internal && port !== 443);
  const ipv4 = allowed.filter(({ family }) => family === 4);
  const target =
    ipv4.length > 0
      ? `ipv4:${ipv4.map((found) => `${found.address}:${port}`).join()}`
      : `ipv6:${allowed.map((found) => `[${found.address}]:${port}`).join()}`;
  return new Client(target, plain ? credentials.createInsecure() : credentials.createSsl(), {
    'grpc.default_authority': url.host,
    ...(!plain && !isIP(host) && { 'grpc.ssl_target_name_override': host }),
    'grpc.enable_http_proxy': 0,
    'grpc.enable_channelz': 0,
    'grpc.max_receive_message_length': LIMITS.bodyBytes,
    'grpc.max_reconnect_backoff_ms': 2 * SECOND_MS,
    'grpc.keepalive_time_ms': 5 * MINUTE_MS,
  });
}

/** A channel is renewed each minute, to follow its name. Closing one lets its running calls finish. */
const clientsOf = perHub((hub) => {
  const clients = new LRUCache<string, Client>({
    max: 1000,
    ttl: MINUTE_MS,
    ignoreFetchAbort: true,
    fetchMethod: (address) => connect(hub, address),
    dispose: (client) => client.close(),
  });
  hub.onClose(() => clients.clear());
  return clients;
});

function metadataOf(headers: Record<string, string>): Metadata {
  const metadata = new Metadata();
  try {
    for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
  } catch {
    throw new CallFailure('bad_request', say('metadata_unsendable'));
  }
  return metadata;
}

const PASSING = [status.UNAVAILABLE, status.DEADLINE_EXCEEDED, status.CANCELLED, status.ABORTED];
const ERROR_OF_STATUS: Partial<Record<status, ErrorName>> = {
  [status.NOT_FOUND]: 'TaskNotFound',
  [status.UNIMPLEMENTED]: 'MethodNotFound',
  [status.INVALID_ARGUMENT]: 'InvalidParams',
};

function faultOf({ code, details, metadata }: ServiceError): Error {
  if (code === status.UNAUTHENTICATED || code === status.PERMISSION_DENIED) return credentialsRefused();
  if (code === status.RESOURCE_EXHAUSTED && details.startsWith('Received message')) {
    return new CallFailure('too_large', say('message_too_large', { bytes: LIMITS.bodyBytes.toLocaleString('en') }));
  }
  if (code === status.RESOURCE_EXHAUSTED) return passingFault(say('agent_at_limit'));
  if (PASSING.includes(code) || details.startsWith('Received RST_STREAM')) {
    return new CallFailure('unreachable', say('grpc_failed', { code: String(status[code]) }));
  }
  const reason = reasonIn(metadata.get(STATUS_DETAILS_KEY)[0]);
  return refusal(errorNamed({ reason }) ?? ERROR_OF_STATUS[code], details);
}

/** A message that has arrived. It has no bytes if there was no room for them. */
interface Arrival {
  bytes: Buffer | null;
  memory: ReplyMemory;
}

function decode({ bytes, memory }: Arrival, { operation }: Request): unknown {
  if (!bytes) throw noRoomForReply();
  memory.release();
  try {
    return WIRE_SERVICE[operation].responseDeserialize(bytes);
  } catch {
    throw invalidReply(say('reply_not_protobuf'));
  }
}

/** On the wire a unary call is a stream of one message, so both kinds are read alike. Each comes as JSON. */
async function* messages(
  caller: Caller,
  { client, party }: { client: Client; party: string },
  request: Request,
  params: object,
  headers: Record<string, string>,
): AsyncIterable<string> {
  const { path, requestSerialize } = WIRE_SERVICE[request.operation];
  // The client reads several messages ahead, so each counts from its arrival, and is decoded only in its turn.
  const unread = new Set<Arrival>();
  let ended = false;
  function arrive(bytes: Buffer): Arrival {
    const memory = replyMemory(caller.hub, party);
    const arrival = { bytes: !ended && memory.growTo(bytes.length) ? bytes : null, memory };
    unread.add(arrival);
    return arrival;
  }
  const metadata = metadataOf({
    ...protocolHeaders(caller, '1.0'),
    ...caller.hub.tracing?.headers(),
    ...headers,
    via: viaValue(caller.hub),
  });
  const options = isStreaming(request) ? {} : { deadline: Date.now() + timeoutOf(request) };
  const stream: ClientReadableStream<Arrival> = client.makeServerStreamRequest(
    path,
    requestSerialize,
    arrive,
    params,
    metadata,
    options,
  );
  const cancel = (): void => stream.cancel();
  const silence = setTimeout(cancel, timeoutOf(request));
  stream.on('error', () => {});
  caller.signal.addEventListener('abort', cancel);
  if (caller.signal.aborted) cancel();
  try {
    for await (const arrival of stream as AsyncIterable<Arrival>) {
      silence.refresh();
      await threadTurnFor(party, arrival.bytes?.length ?? 0);
      unread.delete(arrival);
      yield JSON.stringify(decode(arrival, request));
    }
  } finally {
    ended = true;
    for (const { memory } of unread) memory.release();
    clearTimeout(silence);
    caller.signal.removeEventListener('abort', cancel);
    cancel();
  }
}

export const grpcBinding: Binding = async function* (caller, target, request) {
  const { hub, auth } = caller;
  const party = replyParty(auth.ownerId);
  let headers = await authHeaders(hub, auth);
  for (let renewed = false; ; renewed = true) {
    const client = await clientsOf(hub)
      .forceFetch(target.url)
      .catch((error: unknown) => Promise.reject(toCallFailure(error)));
    const params = { tenant: target.tenant, ...request.params };
    try {
      for await (const json of messages(caller, { client, party }, request, params, headers)) {
        // By way of JSON, so that the limit on nesting holds here too.
        await threadTurnFor(party, json.length);
        const event = readResult(parseReply(json));
        if (event) yield event;
      }
      return;
    } catch (error) {
      const failure = error as ServiceError;
      if (typeof failure.code !== 'number') throw error;
      const expired = failure.code === status.UNAUTHENTICATED && !renewed;
      const fresh = expired ? await renewedHeaders(hub, auth, headers) : null;
      if (!fresh) throw faultOf(failure);
      headers = fresh;
    }
  }
};
