/** The gRPC binding's codecs. They take and give wire JSON, so the SDK's protobuf shapes go no further than this file. */
import * as proto from '@a2a-js/sdk';
import { decodeErrorInfo, decodeStatus } from '@a2a-js/sdk/errors/grpc';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import type { MethodDefinition } from '@grpc/grpc-js';
import { isObject } from './proto-json.ts';
import type { Operation } from './requests.ts';

interface JsonCodec<Value> {
  fromJSON(json: unknown): Value;
  toJSON(value: Value): unknown;
}

/** Stands for a null `data` on its way through the SDK's `fromJSON`, which would drop it. */
const NULL_DATA = Symbol('null data');
/** The keys that lead to parts, in wire JSON and in the SDK's shapes. None of them is inside a user's own JSON. */
const WAYS_TO_PARTS = [
  'payload',
  'value',
  'task',
  'tasks',
  'message',
  'status',
  'history',
  'artifact',
  'artifacts',
  'statusUpdate',
  'artifactUpdate',
];

function mapParts(value: unknown, change: (part: Record<string, unknown>) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapParts(item, change));
  if (!isObject(value)) return value;
  const copy = { ...value };
  if (Array.isArray(value.parts)) copy.parts = value.parts.map(change);
  for (const key of WAYS_TO_PARTS) if (value[key]) copy[key] = mapParts(value[key], change);
  return copy;
}

function fromJson<Value>(codec: JsonCodec<Value>, json: unknown): Value {
  const marked = mapParts(json, (part) => (part.data === null ? { ...part, data: NULL_DATA } : part));
  return mapParts(codec.fromJSON(marked), (part) =>
    isObject(part.content) && part.content.value === NULL_DATA
      ? { ...part, content: { $case: 'data', value: null } }
      : part,
  ) as Value;
}

function method<Request, Response>(
  definition: MethodDefinition<Request, Response>,
  request: JsonCodec<Request>,
  response: JsonCodec<Response>,
): MethodDefinition<unknown, unknown> {
  return {
    ...definition,
    requestSerialize: (json) => definition.requestSerialize(fromJson(request, json)),
    requestDeserialize: (bytes) => request.toJSON(definition.requestDeserialize(bytes)),
    responseSerialize: (json) => definition.responseSerialize(fromJson(response, json)),
    responseDeserialize: (bytes) => response.toJSON(definition.responseDeserialize(bytes)),
  };
}

const Empty: JsonCodec<object> = { fromJSON: () => ({}), toJSON: () => ({}) };
const PushConfig = proto.TaskPushNotificationConfig;

export const WIRE_SERVICE: Record<Operation, MethodDefinition<unknown, unknown>> = {
  SendMessage: method(A2AService.sendMessage, proto.SendMessageRequest, proto.SendMessageResponse),
  SendStreamingMessage: method(A2AService.sendStreamingMessage, proto.SendMessageRequest, proto.StreamResponse),
  GetTask: method(A2AService.getTask, proto.GetTaskRequest, proto.Task),
  ListTasks: method(A2AService.listTasks, proto.ListTasksRequest, proto.ListTasksResponse),
  CancelTask: method(A2AService.cancelTask, proto.CancelTaskRequest, proto.Task),
  SubscribeToTask: method(A2AService.subscribeToTask, proto.SubscribeToTaskRequest, proto.StreamResponse),
  CreateTaskPushNotificationConfig: method(A2AService.createTaskPushNotificationConfig, PushConfig, PushConfig),
  GetTaskPushNotificationConfig: method(
    A2AService.getTaskPushNotificationConfig,
    proto.GetTaskPushNotificationConfigRequest,
    PushConfig,
  ),
  ListTaskPushNotificationConfigs: method(
    A2AService.listTaskPushNotificationConfigs,
    proto.ListTaskPushNotificationConfigsRequest,
    proto.ListTaskPushNotificationConfigsResponse,
  ),
  DeleteTaskPushNotificationConfig: method(
    A2AService.deleteTaskPushNotificationConfig,
    proto.DeleteTaskPushNotificationConfigRequest,
    Empty,
  ),
  GetExtendedAgentCard: method(A2AService.getExtendedAgentCard, proto.GetExtendedAgentCardRequest, proto.AgentCard),
};

export const STATUS_DETAILS_KEY = 'grpc-status-details-bin';
const ERROR_INFO_TYPE = 'type.googleapis.com/google.rpc.ErrorInfo';

/** The reason in the `ErrorInfo` of a `grpc-status-details-bin` trailer, if it has one that can be read. */
export function reasonIn(statusDetails: Buffer | string | undefined): string | undefined {
  if (!Buffer.isBuffer(statusDetails)) return undefined;
  try {
    const info = decodeStatus(statusDetails).details.find(({ typeUrl }) => typeUrl === ERROR_INFO_TYPE);
    return info && decodeErrorInfo(info.value).reason;
  } catch {
    return undefined;
  }
}

/** A `google.rpc.Status` with one `ErrorInfo`. The SDK's own encoder knows no domain but A2A's. */
export function encodeStatus(
  code: number,
  message: string,
  info: { reason: string; domain: string; metadata: Record<string, string> },
): Buffer {
  const field = (writer: BinaryWriter, number: number): BinaryWriter => writer.tag(number, WireType.LengthDelimited);
  const status = new BinaryWriter().tag(1, WireType.Varint).int32(code);
  field(status, 2).string(message);
  field(field(status, 3).fork(), 1).string(ERROR_INFO_TYPE);
  field(field(status, 2).fork(), 1).string(info.reason);
  field(status, 2).string(info.domain);
  for (const [key, value] of Object.entries(info.metadata)) {
    field(field(field(status, 3).fork(), 1).string(key), 2)
      .string(value)
      .join();
  }
  return Buffer.from(status.join().join().finish());
}
