import { HTTP_JSON_PATH } from '@a2a-hub/a2a/addresses';
import { ProtocolError } from '@a2a-hub/a2a/errors';
import { isObject } from '@a2a-hub/a2a/proto-json';
import type { Operation } from '@a2a-hub/a2a/requests';
import { detailsOf } from './faults.ts';
import type { HttpBinding, Speech } from './http.ts';

const A2A_JSON = 'application/a2a+json';

/** The specification's prose subscribes with POST, and its proto with GET. */
const PATHS: [string, string, Operation][] = [
  ['POST', 'message:send', 'SendMessage'],
  ['POST', 'message:stream', 'SendStreamingMessage'],
  ['POST', 'tasks/{id}:cancel', 'CancelTask'],
  ['POST', 'tasks/{id}:subscribe', 'SubscribeToTask'],
  ['GET', 'tasks/{id}:subscribe', 'SubscribeToTask'],
  ['POST', 'tasks/{taskId}/pushNotificationConfigs', 'CreateTaskPushNotificationConfig'],
  ['GET', 'tasks/{taskId}/pushNotificationConfigs', 'ListTaskPushNotificationConfigs'],
  ['GET', 'tasks/{taskId}/pushNotificationConfigs/{id}', 'GetTaskPushNotificationConfig'],
  ['DELETE', 'tasks/{taskId}/pushNotificationConfigs/{id}', 'DeleteTaskPushNotificationConfig'],
  ['GET', 'tasks/{id}', 'GetTask'],
  ['GET', 'tasks', 'ListTasks'],
  ['GET', 'extendedAgentCard', 'GetExtendedAgentCard'],
];

/** Matched here, on the address as it was sent: Fastify reads a colon as a parameter, and a config's id can hold a slash. */
const ROUTES = PATHS.map(([method, path, operation]) => {
  const tail = path.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)').replace(':', '(?::|%3[Aa])');
  return { method, operation, pattern: new RegExp(`${HTTP_JSON_PATH}/+(?:(?<tenant>[^/]+)/)??${tail}/?$`) };
});

const speech: Speech = { result: (result) => result, event: ({ event }) => event };

export const httpJsonBinding: HttpBinding = {
  path: `${HTTP_JSON_PATH}/*`,
  versions: ['1.0'],
  read({ method, url, query, body = {} }) {
    const [path = ''] = url.split('?');
    const route = ROUTES.find((each) => each.method === method && each.pattern.test(path));
    if (!route) throw new ProtocolError('MethodNotFound', `A2A has no ${method} of this path. Try POST /message:send.`);
    if (!isObject(body)) throw new ProtocolError('InvalidRequest', 'Send a JSON object as the body.');
    const given = { ...(method === 'POST' ? body : (query as object)) } as Record<string, unknown>;
    for (const [name, value] of Object.entries(route.pattern.exec(path)?.groups ?? {})) {
      if (value) given[name] = decodeURIComponent(value);
    }
    return { operation: route.operation, given, speech };
  },
  // Clients of 1.0.0 know only application/json.
  mediaType: ({ mediaType, headers }) =>
    mediaType === A2A_JSON || headers.accept?.includes(A2A_JSON) ? A2A_JSON : 'application/json',
  statusOf: ({ http }) => http,
  errorBody: (fault) => ({
    error: { code: fault.http, status: fault.grpc, message: fault.message, details: detailsOf(fault) },
  }),
};
