import { JSON_RPC_PATH } from '@a2a-hub/a2a/addresses';
import { A2A_ERRORS, ProtocolError } from '@a2a-hub/a2a/errors';
import {
  fromLegacyParams,
  LEGACY_METHODS,
  type LegacyOperation,
  toLegacyEvent,
  toLegacyPushConfig,
  toLegacyTask,
} from '@a2a-hub/a2a/legacy';
import { isObject } from '@a2a-hub/a2a/proto-json';
import { type Operation, OPERATIONS } from '@a2a-hub/a2a/requests';
import type { ProtocolVersion } from '@a2a-hub/a2a/wire';
import { detailsOf } from './faults.ts';
import type { HttpBinding, Speech } from './http.ts';
import type { Results, StreamingOperation } from './operations.ts';

type RpcId = string | number | null;

const METHODS: Record<ProtocolVersion, Map<string, Operation>> = {
  '1.0': new Map(OPERATIONS.map((operation) => [operation, operation])),
  '0.3': new Map(Object.entries(LEGACY_METHODS).map(([operation, method]) => [method, operation as Operation])),
};

type UnaryLegacyOperation = Exclude<LegacyOperation, StreamingOperation>;

const LEGACY_RESULTS: { [Name in UnaryLegacyOperation]: (result: Results[Name]) => unknown } = {
  SendMessage: toLegacyEvent,
  GetTask: toLegacyTask,
  CancelTask: toLegacyTask,
  CreateTaskPushNotificationConfig: toLegacyPushConfig,
  GetTaskPushNotificationConfig: toLegacyPushConfig,
  ListTaskPushNotificationConfigs: ({ configs }) => configs.map(toLegacyPushConfig),
  DeleteTaskPushNotificationConfig: () => null,
  GetExtendedAgentCard: (card) => card,
};

function idOf(body: unknown): RpcId {
  return isObject(body) && (typeof body.id === 'string' || typeof body.id === 'number') ? body.id : null;
}

function operationOf(method: string, version: ProtocolVersion): Operation {
  const operation = METHODS[version].get(method);
  if (operation) return operation;
  const other = version === '1.0' ? '0.3' : '1.0';
  const advice = METHODS[other].has(method)
    ? `It is a method of ${other}: send "A2A-Version: ${other}".`
    : `Use one of: ${[...METHODS[version].keys()].join(', ')}.`;
  throw new ProtocolError('MethodNotFound', `A2A ${version} has no such method. ${advice}`);
}

function speechOf(id: RpcId, version: ProtocolVersion, operation: Operation): Speech {
  const respond = (result: unknown): unknown => ({ jsonrpc: '2.0', id, result });
  if (version === '1.0') return { result: respond, event: ({ event }) => respond(event) };
  return {
    result: (result) => respond(LEGACY_RESULTS[operation as UnaryLegacyOperation](result as never)),
    event: ({ event, final }) => respond(toLegacyEvent(event, final)),
  };
}

export const jsonRpcBinding: HttpBinding = {
  path: JSON_RPC_PATH,
  versions: ['1.0', '0.3'],
  read({ body }, version) {
    if (
      !isObject(body) ||
      body.jsonrpc !== '2.0' ||
      typeof body.method !== 'string' ||
      (body.id ?? null) !== idOf(body)
    ) {
      const shape = '{"jsonrpc": "2.0", "id": <a string or a number>, "method": <a string>, "params": {…}}';
      throw new ProtocolError('InvalidRequest', `POST one JSON-RPC request: ${shape}.`);
    }
    const operation = operationOf(body.method, version);
    const given = version === '1.0' ? body.params : fromLegacyParams(operation as LegacyOperation, body.params);
    return { operation, given, speech: speechOf(idOf(body), version, operation) };
  },
  mediaType: () => 'application/json',
  statusOf: ({ jsonRpc }) => (jsonRpc === A2A_ERRORS.Internal.jsonRpc ? 500 : 200),
  errorBody: (fault, { body }) => ({
    jsonrpc: '2.0',
    id: idOf(body),
    error: { code: fault.jsonRpc, message: fault.message, data: detailsOf(fault) },
  }),
};
