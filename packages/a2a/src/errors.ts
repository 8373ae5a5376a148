export const ERROR_DOMAIN = 'a2a-protocol.org';

/** gRPC's status codes, whose names HTTP+JSON uses too. */
export const GRPC_CODES = {
  INVALID_ARGUMENT: 3,
  NOT_FOUND: 5,
  PERMISSION_DENIED: 7,
  RESOURCE_EXHAUSTED: 8,
  FAILED_PRECONDITION: 9,
  UNIMPLEMENTED: 12,
  INTERNAL: 13,
  UNAVAILABLE: 14,
  UNAUTHENTICATED: 16,
} as const;

/** How one error is told on each binding. */
export interface ErrorCodes {
  jsonRpc: number;
  grpc: keyof typeof GRPC_CODES;
  http: number;
  reason: string;
}

function codes(jsonRpc: number, grpc: ErrorCodes['grpc'], http: number, reason: string): ErrorCodes {
  return { jsonRpc, grpc, http, reason };
}

/** Section 5.4 of the specification, version 1.0.1, and JSON-RPC's own errors. */
export const A2A_ERRORS = {
  TaskNotFound: codes(-32001, 'NOT_FOUND', 404, 'TASK_NOT_FOUND'),
  TaskNotCancelable: codes(-32002, 'FAILED_PRECONDITION', 400, 'TASK_NOT_CANCELABLE'),
  PushNotificationNotSupported: codes(-32003, 'FAILED_PRECONDITION', 400, 'PUSH_NOTIFICATION_NOT_SUPPORTED'),
  UnsupportedOperation: codes(-32004, 'FAILED_PRECONDITION', 400, 'UNSUPPORTED_OPERATION'),
  ContentTypeNotSupported: codes(-32005, 'INVALID_ARGUMENT', 400, 'CONTENT_TYPE_NOT_SUPPORTED'),
  InvalidAgentResponse: codes(-32006, 'INTERNAL', 500, 'INVALID_AGENT_RESPONSE'),
  ExtendedAgentCardNotConfigured: codes(-32007, 'FAILED_PRECONDITION', 400, 'EXTENDED_AGENT_CARD_NOT_CONFIGURED'),
  ExtensionSupportRequired: codes(-32008, 'FAILED_PRECONDITION', 400, 'EXTENSION_SUPPORT_REQUIRED'),
  VersionNotSupported: codes(-32009, 'FAILED_PRECONDITION', 400, 'VERSION_NOT_SUPPORTED'),
  ParseError: codes(-32700, 'INVALID_ARGUMENT', 400, 'PARSE_ERROR'),
  InvalidRequest: codes(-32600, 'INVALID_ARGUMENT', 400, 'INVALID_REQUEST'),
  MethodNotFound: codes(-32601, 'UNIMPLEMENTED', 404, 'METHOD_NOT_FOUND'),
  InvalidParams: codes(-32602, 'INVALID_ARGUMENT', 400, 'INVALID_PARAMS'),
  Internal: codes(-32603, 'INTERNAL', 500, 'INTERNAL_ERROR'),
};
export type ErrorName = keyof typeof A2A_ERRORS;

/**
 * The code of a task whose agent answered `ContentTypeNotSupported`. The agent decides that, and not its card: most
 * cards list fewer input modes than their agents take.
 */
export const CONTENT_REFUSED = 'content_type_not_supported';

/** The error that an agent answered with, known by its JSON-RPC code or by the reason in its `ErrorInfo`. */
export function errorNamed({ jsonRpc, reason }: { jsonRpc?: unknown; reason?: unknown }): ErrorName | undefined {
  return (Object.keys(A2A_ERRORS) as ErrorName[]).find(
    (name) => A2A_ERRORS[name].jsonRpc === jsonRpc || A2A_ERRORS[name].reason === reason,
  );
}

/** A refusal that the specification names. Its message is shown to the client. */
export class ProtocolError extends Error {
  readonly kind: ErrorName;

  constructor(kind: ErrorName, message: string) {
    super(message);
    this.name = 'ProtocolError';
    this.kind = kind;
  }
}
