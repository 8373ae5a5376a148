import { ProtocolError } from '@a2a-hub/a2a/errors';
import { readExtensions, readVersion } from '@a2a-hub/a2a/requests';
import type { ProtocolVersion } from '@a2a-hub/a2a/wire';
import type { Task } from '@a2a-hub/contracts/tasks';
import type { Listing } from '@a2a-hub/core/agents';
import type { PaymentChannel } from '@a2a-hub/core/payments';
import type { Actor } from '@a2a-hub/core/platform/actor';
import { notFound } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { getTask, type Glance, glanceAtTask } from '@a2a-hub/core/tasks';
import type { Presented } from '../http/callers.ts';
import { idempotencyKeyOf } from '../http/run-route.ts';

/** What a client says beside its request, in HTTP headers or gRPC metadata. */
export interface ServiceParameters {
  version: ProtocolVersion;
  extensions: string[];
  idempotencyKey: string | undefined;
  lastEventId: string | undefined;
}

/** One call of an authenticated client, on any binding. */
export interface A2aCall extends ServiceParameters {
  hub: Hub;
  actor: Actor;
  /** The agent that was addressed. Null for the hub itself. */
  listing: Listing | null;
  /** Fires when the client leaves or the hub shuts down. */
  signal: AbortSignal;
  payments: () => PaymentChannel;
}

export function serviceParameters(
  headers: Presented['headers'],
  served: ProtocolVersion[],
  queryVersion?: string,
): ServiceParameters {
  const version = readVersion(headers['a2a-version']?.toString() || queryVersion);
  if (!version || !served.includes(version)) {
    const advice = 'Send "A2A-Version: 1.0"; a call without a version is taken as 0.3.';
    throw new ProtocolError('VersionNotSupported', `This interface speaks A2A ${served.join(' and ')}. ${advice}`);
  }
  return {
    version,
    extensions: readExtensions((headers['a2a-extensions'] ?? headers['x-a2a-extensions'])?.toString()),
    idempotencyKey: idempotencyKeyOf({ headers }),
    lastEventId: headers['last-event-id']?.toString().trim() || undefined,
  };
}

/** An agent's address knows only that agent's tasks. The hub's own knows them all. */
function requireAddressed<Found extends Pick<Task, 'executor_id'>>({ listing }: A2aCall, task: Found): Found {
  if (listing && task.executor_id !== listing.id) throw notFound('task');
  return task;
}

export async function addressedTask(call: A2aCall, taskId: string): Promise<Task> {
  return requireAddressed(call, await getTask(call.hub, call.actor, taskId));
}

/** For an operation that needs none of the task's content. */
export async function glanceAtAddressed(call: A2aCall, taskId: string): Promise<Glance> {
  return requireAddressed(call, await glanceAtTask(call.hub, call.actor, taskId));
}
