import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { GRPC_CODES, ProtocolError } from '@a2a-hub/a2a/errors';
import { encodeStatus, STATUS_DETAILS_KEY, WIRE_SERVICE } from '@a2a-hub/a2a/grpc';
import { type Operation, OPERATIONS } from '@a2a-hub/a2a/requests';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { SECOND_MS } from '@a2a-hub/core/platform/clock';
import { HubError } from '@a2a-hub/core/platform/errors';
import { isLoop } from '@a2a-hub/core/platform/http';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { newId } from '@a2a-hub/core/platform/ids';
import { takeItems } from '@a2a-hub/core/platform/iterators';
import { parseJson, requireStorable } from '@a2a-hub/core/platform/json';
import { type Settings, SetupError } from '@a2a-hub/core/platform/settings';
import * as grpc from '@grpc/grpc-js';
import { admit, identifyCaller, type Presented } from '../http/callers.ts';
import { Load, REQUEST_BYTES } from '../http/load.ts';
import { takeStreamSlot } from '../http/waiting.ts';
import { serviceParameters } from './call.ts';
import { faultOf } from './faults.ts';
import { type Arrival, isStreaming, perform, type Results, type StreamingOperation } from './operations.ts';

type UnaryCall = grpc.ServerUnaryCall<Buffer, unknown>;
type StreamCall = grpc.ServerWritableStream<Buffer, unknown>;

/** How often an open stream's credential is checked again. */
const RECHECK_MS = 15 * SECOND_MS;
/** A reader that takes nothing for this long is dropped. */
const STALL_MS = 30 * SECOND_MS;
const COPIES_OF_A_MESSAGE = 5;
const DRAIN_MS = 5 * SECOND_MS;
/** Clients refuse trailers over 8 KiB, and the message is in them twice. */
const MESSAGE_CHARACTERS = 500;

/** x402's headers, which go with the answer's metadata, or with an error's trailers. */
const paymentMetadata = new WeakMap<UnaryCall | StreamCall, grpc.Metadata>();

function presented(call: UnaryCall | StreamCall): Presented {
  const entries = Object.entries(call.metadata.toJSON()).map(([name, values]) => [name, values.join(',')] as const);
  return { headers: Object.fromEntries(entries), ip: call.getPeer().replace(/:\d+$/, '') };
}

/** Decoded only for an admitted caller, and then held to the limits of a JSON body. */
function decode(operation: Operation, bytes: Buffer): unknown {
  let text: string;
  try {
    text = JSON.stringify(WIRE_SERVICE[operation].requestDeserialize(bytes));
  } catch {
    throw new ProtocolError(
      'InvalidRequest',
      `The request is no ${operation} request of lf.a2a.v1, or nests too deeply.`,
    );
  }
  const given = parseJson(text);
  requireStorable(given);
  return given;
}

async function arrive(hub: Hub, call: UnaryCall | StreamCall, load: Load, signal: AbortSignal): Promise<Arrival> {
  load.hold(REQUEST_BYTES + COPIES_OF_A_MESSAGE * call.request.length);
  const caller = { ...presented(call), load };
  if (isLoop(hub, caller.headers.via)) throw new HubError('loop_detected', 'This call came from the hub itself.');
  const actor = await admit(hub, caller, 'signed_in');
  const payments: Arrival['payments'] = () => ({
    url: hub.settings.HUB_PUBLIC_URL + call.getPath(),
    payment: caller.headers['payment-signature'],
    tell(name, header) {
      const metadata = paymentMetadata.get(call) ?? new grpc.Metadata();
      metadata.set(name, header);
      paymentMetadata.set(call, metadata);
    },
  });
  return { ...serviceParameters(caller.headers, ['1.0']), hub, actor, agentId: undefined, signal, payments };
}

async function run<Name extends Operation>(
  operation: Name,
  arrival: Arrival,
  call: UnaryCall | StreamCall,
): Promise<Results[Name]> {
  const { result, activated } = await perform(operation, arrival, decode(operation, call.request));
  if (activated.length > 0 || paymentMetadata.has(call)) {
    const metadata = paymentMetadata.get(call)?.clone() ?? new grpc.Metadata();
    if (activated.length > 0) metadata.set('a2a-extensions', activated.join(','));
    call.sendMetadata(metadata);
  }
  return result;
}

function statusOf(hub: Hub, error: unknown, metadata = new grpc.Metadata()): grpc.StatusObject {
  const requestId = newId('req');
  const fault = faultOf(error, requestId, hub.log.child({ request_id: requestId }));
  const code = GRPC_CODES[fault.grpc];
  const details = fault.message.slice(0, MESSAGE_CHARACTERS).toWellFormed();
  metadata.set(STATUS_DETAILS_KEY, encodeStatus(code, details, fault.info));
  return { code, details, metadata };
}

/** Settles once the event has left or the call has ended, so that a stream holds one event at most. */
function write(call: StreamCall, event: unknown, controller: AbortController): Promise<true> {
  const { signal } = controller;
  return new Promise((resolve) => {
    const stall = setTimeout(() => controller.abort(), STALL_MS);
    function done(): void {
      clearTimeout(stall);
      signal.removeEventListener('abort', done);
      // After an abort the events end by themselves, with the error that says so.
      resolve(true);
    }
    signal.addEventListener('abort', done);
    call.write(event, done);
    if (signal.aborted) done();
  });
}

async function stream(
  hub: Hub,
  operation: StreamingOperation,
  call: StreamCall,
  load: Load,
  controller: AbortController,
): Promise<void> {
  const { signal } = controller;
  const arrival = await arrive(hub, call, load, signal);
  const releaseSlot = takeStreamSlot(hub, arrival.actor);
  const recheck = setInterval(() => {
    identifyCaller(hub, presented(call)).catch((error: unknown) => error instanceof HubError && controller.abort());
  }, RECHECK_MS);
  try {
    await takeItems(await run(operation, arrival, call), ({ event }) => write(call, event, controller));
    call.end();
  } finally {
    clearInterval(recheck);
    releaseSlot();
  }
}

function credentialsOf({ HUB_TLS_CERT_FILE: certFile, HUB_TLS_KEY_FILE: keyFile }: Settings): grpc.ServerCredentials {
  if (!certFile || !keyFile) return grpc.ServerCredentials.createInsecure();
  return grpc.ServerCredentials.createSsl(null, [
    { cert_chain: readFileSync(certFile), private_key: readFileSync(keyFile) },
  ]);
}

/** Serves `lf.a2a.v1.A2AService`. With `HUB_GRPC_PORT=0`, this writes the real port into the hub's settings. */
export async function startGrpc(hub: Hub): Promise<{ close(): Promise<void> }> {
  const { settings } = hub;
  const server = new grpc.Server({
    'grpc.max_receive_message_length': LIMITS.bodyBytes,
    'grpc.keepalive_time_ms': 60 * SECOND_MS,
  });
  const open = new Set<AbortController>();

  function serve(
    call: UnaryCall | StreamCall,
    work: (load: Load, controller: AbortController) => Promise<void>,
    fail: (status: grpc.StatusObject) => void,
  ): void {
    const [load, controller] = [new Load(hub), new AbortController()];
    open.add(controller);
    // This fires however the call ends, and only once its answer has left.
    call.once('cancelled', () => {
      controller.abort();
      load.release();
    });
    work(load, controller)
      .catch((error: unknown) => fail(statusOf(hub, error, paymentMetadata.get(call))))
      .finally(() => open.delete(controller));
  }

  function handlerOf(operation: Operation): grpc.UntypedHandleCall {
    if (isStreaming(operation)) {
      return (call: StreamCall) =>
        serve(
          call,
          (load, controller) => stream(hub, operation, call, load, controller),
          (status) => call.emit('error', status),
        );
    }
    return (call: UnaryCall, respond: grpc.sendUnaryData<unknown>) =>
      serve(
        call,
        async (load, { signal }) => respond(null, await run(operation, await arrive(hub, call, load, signal), call)),
        respond,
      );
  }

  for (const operation of OPERATIONS) {
    const definition = { ...WIRE_SERVICE[operation], requestDeserialize: (bytes: Buffer) => bytes };
    server.addService({ [operation]: definition }, { [operation]: handlerOf(operation) });
  }

  const address = `${settings.HOST.includes(':') ? `[${settings.HOST}]` : settings.HOST}:${settings.HUB_GRPC_PORT}`;
  settings.HUB_GRPC_PORT = await promisify(server.bindAsync.bind(server))(address, credentialsOf(settings)).catch(
    () => {
      throw new SetupError(`Cannot serve gRPC on ${address}. Check HOST, or set HUB_GRPC_PORT to a free port.`);
    },
  );
  return {
    async close() {
      const stopped = promisify(server.tryShutdown.bind(server))();
      const cutOff = setTimeout(() => server.forceShutdown(), DRAIN_MS);
      for (const controller of open) controller.abort();
      await stopped.finally(() => clearTimeout(cutOff));
    },
  };
}
