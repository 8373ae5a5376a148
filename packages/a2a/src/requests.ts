import { Flag, TimeInput } from '@a2a-hub/contracts/common';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { z } from 'zod';
import { protoCount, protoObject } from './proto-json.ts';
import {
  type ProtocolVersion,
  PushConfig,
  pushConfigFields,
  Strings,
  TaskState,
  WireId,
  WireMessage,
  WireMetadata,
} from './wire.ts';

const tenant = z.string().optional();
const historyLength = protoCount(0).optional();
const pageToken = z.string().max(1024).optional();

export const SendMessageRequest = protoObject({
  tenant,
  // Either role is taken as the requester's: the Python SDK's helpers give a message the agent's role by default.
  message: WireMessage,
  configuration: protoObject({
    acceptedOutputModes: Strings.optional(),
    taskPushNotificationConfig: PushConfig.optional(),
    historyLength,
    returnImmediately: z.boolean().optional(),
  }).optional(),
  metadata: WireMetadata.optional(),
});
export type SendMessageRequest = z.output<typeof SendMessageRequest>;

const TaskRequest = protoObject({ tenant, id: WireId });
const PushConfigRequest = protoObject({ tenant, taskId: WireId, id: WireId });

/** The request of each of A2A 1.0's operations. */
export const REQUESTS = {
  SendMessage: SendMessageRequest,
  SendStreamingMessage: SendMessageRequest,
  GetTask: protoObject({ tenant, id: WireId, historyLength }),
  ListTasks: protoObject({
    tenant,
    contextId: WireId.optional(),
    status: TaskState.optional(),
    pageSize: protoCount(1, LIMITS.pageSize).default(50),
    pageToken,
    historyLength,
    statusTimestampAfter: TimeInput.optional(),
    includeArtifacts: Flag.optional(),
  }),
  CancelTask: TaskRequest,
  SubscribeToTask: TaskRequest,
  CreateTaskPushNotificationConfig: protoObject({ ...pushConfigFields, tenant, taskId: WireId }),
  GetTaskPushNotificationConfig: PushConfigRequest,
  ListTaskPushNotificationConfigs: protoObject({
    tenant,
    taskId: WireId,
    pageSize: protoCount(0).optional(),
    pageToken,
  }),
  DeleteTaskPushNotificationConfig: PushConfigRequest,
  GetExtendedAgentCard: protoObject({ tenant }),
};

export type Operation = keyof typeof REQUESTS;
export type RequestOf<Name extends Operation> = z.output<(typeof REQUESTS)[Name]>;
export const OPERATIONS = Object.keys(REQUESTS) as Operation[];

/** Reads `A2A-Version`, where nothing means 0.3 and a patch number plays no part. Null for any other version. */
export function readVersion(header: string | undefined): ProtocolVersion | null {
  const version = header?.trim() ? /^(\d+\.\d+)(\.\d+)?$/.exec(header.trim())?.[1] : '0.3';
  return version === '1.0' || version === '0.3' ? version : null;
}

/** Reads `A2A-Extensions`. */
export function readExtensions(header: string | undefined): string[] {
  return header ? [...new Set(header.split(',').map((uri) => uri.trim()))].filter(Boolean) : [];
}
