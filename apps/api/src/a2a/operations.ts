/** A2A's eleven operations, over the hub's commands. Each binding only carries requests here and results back. */
import { CONTENT_REFUSED, ProtocolError } from '@a2a-hub/a2a/errors';
import { MARKET_EXTENSION } from '@a2a-hub/a2a/market';
import { type Operation, type RequestOf, REQUESTS } from '@a2a-hub/a2a/requests';
import { toSendResult, toWireTask } from '@a2a-hub/a2a/tasks';
import { type PushConfig, type SendResult, statusOf, type WireTask } from '@a2a-hub/a2a/wire';
import { servedCard, visibleListing } from '@a2a-hub/core/agents';
import { deletePushConfig, getPushConfig, listPushConfigs, setPushConfig } from '@a2a-hub/core/notifications';
import { HubError, parseOrRefuse } from '@a2a-hub/core/platform/errors';
import { runOnce, withIdempotencyKey } from '@a2a-hub/core/platform/idempotency';
import { sha256Hex } from '@a2a-hub/core/platform/json';
import { decodeCursor, encodeCursor } from '@a2a-hub/core/platform/pages';
import { cancelTask, latestTasks, turnIsOver, waitForTask } from '@a2a-hub/core/tasks';
import { z } from 'zod';
import { type A2aCall, addressedTask, glanceAtAddressed } from './call.ts';
import { acceptMessage, maskedRequest } from './sending.ts';
import { cutShort, type NumberedEvent, sendAndStream, subscribe } from './streams.ts';

export interface Results {
  SendMessage: SendResult;
  SendStreamingMessage: AsyncIterable<NumberedEvent>;
  GetTask: WireTask;
  ListTasks: { tasks: WireTask[]; nextPageToken: string; pageSize: number; totalSize: number };
  CancelTask: WireTask;
  SubscribeToTask: AsyncIterable<NumberedEvent>;
  CreateTaskPushNotificationConfig: PushConfig;
  GetTaskPushNotificationConfig: PushConfig;
  ListTaskPushNotificationConfigs: { configs: PushConfig[]; nextPageToken: string };
  DeleteTaskPushNotificationConfig: object;
  GetExtendedAgentCard: object;
}

export type StreamingOperation = 'SendStreamingMessage' | 'SubscribeToTask';

export function isStreaming(operation: Operation): operation is StreamingOperation {
  return operation === 'SendStreamingMessage' || operation === 'SubscribeToTask';
}

const HANDLERS: { [Name in Operation]: (call: A2aCall, request: RequestOf<Name>) => Promise<Results[Name]> } = {
  async SendMessage(call, request) {
    const { configuration } = request;
    const accepted = await acceptMessage(call, request);
    if (configuration?.returnImmediately) return toSendResult(accepted, configuration);
    const task = turnIsOver(accepted.status)
      ? accepted
      : await waitForTask(call.hub, call.actor, accepted, call.signal);
    if (!turnIsOver(task.status)) throw cutShort(task.task_id);
    if (task.error?.code === CONTENT_REFUSED) throw new ProtocolError('ContentTypeNotSupported', task.error.message);
    return toSendResult(task, configuration);
  },

  SendStreamingMessage: sendAndStream,
  SubscribeToTask: subscribe,

  async GetTask(call, { id, historyLength }) {
    return toWireTask(await addressedTask(call, id), { historyLength });
  },

  async ListTasks({ hub, actor, listing }, { status, pageSize, historyLength, includeArtifacts = false, ...request }) {
    const page = await latestTasks(hub, actor, {
      agentId: listing?.id,
      contextId: request.contextId,
      status: status && status !== 'TASK_STATE_UNSPECIFIED' ? statusOf(status) : undefined,
      changedSince: request.statusTimestampAfter,
      limit: pageSize,
      cursor: request.pageToken,
    });
    const tasks = page.items.map((task) => toWireTask(task, { historyLength, includeArtifacts }));
    return { tasks, nextPageToken: page.next_cursor ?? '', pageSize, totalSize: page.total };
  },

  async CancelTask(call, { id }) {
    const { hub, actor } = call;
    await glanceAtAddressed(call, id);
    return toWireTask(await runOnce(hub, actor, () => cancelTask(hub, actor, id)));
  },

  async CreateTaskPushNotificationConfig(call, { taskId, id, url, token, authentication }) {
    const { hub, actor, version } = call;
    await glanceAtAddressed(call, taskId);
    // A config replaces the one of its id, so a repeated call needs only to arrive at the same id.
    const usualId =
      version === '0.3' ? taskId : actor.idempotency && sha256Hex(JSON.stringify(actor.idempotency)).slice(0, 32);
    return setPushConfig(hub, actor, taskId, { id: id ?? usualId, url, token, authentication }, version);
  },

  async GetTaskPushNotificationConfig(call, { taskId, id }) {
    await glanceAtAddressed(call, taskId);
    return getPushConfig(call.hub, call.actor, taskId, id);
  },

  async ListTaskPushNotificationConfigs(call, { taskId, pageSize, pageToken }) {
    await glanceAtAddressed(call, taskId);
    const all = await listPushConfigs(call.hub, call.actor, taskId);
    const start = decodeCursor(pageToken, z.int().min(0)) ?? 0;
    const end = start + (pageSize || all.length);
    return { configs: all.slice(start, end), nextPageToken: end < all.length ? encodeCursor(end) : '' };
  },

  async DeleteTaskPushNotificationConfig(call, { taskId, id }) {
    await glanceAtAddressed(call, taskId);
    await deletePushConfig(call.hub, call.actor, taskId, id);
    return {};
  },

  GetExtendedAgentCard({ hub, actor, listing, version }) {
    return servedCard(hub, actor, listing?.id ?? null, { version, extended: true });
  },
};

/** A2A's name for a refusal, where that depends on what was asked. */
function inA2aTerms(operation: Operation, error: unknown): unknown {
  if (!(error instanceof HubError)) return error;
  if (error.code === 'not_found') return new ProtocolError('TaskNotFound', error.message);
  if (error.code === 'invalid_state' || error.code === 'offer_open') {
    return new ProtocolError(operation === 'CancelTask' ? 'TaskNotCancelable' : 'UnsupportedOperation', error.message);
  }
  if (error.members.errors?.[0]?.path !== 'cursor') return error;
  return new ProtocolError('InvalidParams', 'pageToken: Pass the nextPageToken of the page before, or leave it out.');
}

/** A call as its binding received it. `agentId` is from the address; without one, the request's `tenant` names the agent. */
export type Arrival = Omit<A2aCall, 'listing'> & { agentId: string | undefined };

export interface Outcome<Result> {
  result: Result;
  /** The extensions that were asked for and are in effect. */
  activated: string[];
}

/** Checks a request in 1.0's JSON and performs it. A stream has been opened, and access checked, when this returns. */
export async function perform<Name extends Operation>(
  operation: Name,
  arrival: Arrival,
  given: unknown,
): Promise<Outcome<Results[Name]>> {
  const { hub, actor, idempotencyKey, extensions } = arrival;
  const request = parseOrRefuse(REQUESTS[operation], given ?? {}) as RequestOf<Name>;
  const agentId = arrival.agentId ?? request.tenant;
  const listing = agentId === undefined ? null : await visibleListing(hub, actor, agentId);
  const caller = idempotencyKey
    ? withIdempotencyKey(actor, idempotencyKey, [operation, agentId, maskedRequest(hub, request)])
    : actor;
  const declared = listing?.version.profile.extensions;
  const activated = extensions.filter((uri) => uri === MARKET_EXTENSION || declared?.some((each) => each.uri === uri));
  try {
    return { result: await HANDLERS[operation]({ listing, ...arrival, actor: caller }, request), activated };
  } catch (error) {
    throw inA2aTerms(operation, error);
  }
}
