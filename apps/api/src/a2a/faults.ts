import { A2A_ERRORS, ERROR_DOMAIN, type ErrorCodes, type ErrorName, ProtocolError } from '@a2a-hub/a2a/errors';
import type { ErrorCode, FieldError } from '@a2a-hub/contracts/errors';
import type { HubError } from '@a2a-hub/core/platform/errors';
import type { FastifyBaseLogger } from 'fastify';
import { refusalFor } from '../http/problems.ts';

/** An error, ready for any binding to tell. */
export interface Fault extends Omit<ErrorCodes, 'reason'> {
  message: string;
  info: { reason: string; domain: string; metadata: Record<string, string> };
  fields?: FieldError[];
  /** Set when A2A has no name for the error. It then keeps its HTTP status and headers on JSON-RPC too. */
  refusal?: HubError;
}

const HUB_DOMAIN = 'a2a-hub';

const A2A_NAMES: Partial<Record<ErrorCode, ErrorName>> = {
  invalid_json: 'ParseError',
  nested_too_deeply: 'InvalidRequest',
  bad_request: 'InvalidRequest',
  unsupported_media_type: 'ContentTypeNotSupported',
  validation_failed: 'InvalidParams',
  input_invalid: 'InvalidParams',
  address_not_allowed: 'InvalidParams',
  internal_error: 'Internal',
};

const GRPC_NAMES: Record<number, ErrorCodes['grpc']> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  405: 'UNIMPLEMENTED',
  413: 'RESOURCE_EXHAUSTED',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};

function namedFault(name: ErrorName, message: string, metadata: Record<string, string>): Fault {
  const { reason, ...codes } = A2A_ERRORS[name];
  return { ...codes, message, info: { reason, domain: ERROR_DOMAIN, metadata } };
}

export function faultOf(error: unknown, requestId: string, log: Pick<FastifyBaseLogger, 'warn' | 'error'>): Fault {
  if (error instanceof ProtocolError) return namedFault(error.kind, error.message, {});
  const refusal = refusalFor(error, log);
  const { code, status, message } = refusal;
  const { errors: fields, ...members } = refusal.members;
  const metadata: Record<string, string> = { code, request_id: requestId };
  for (const [key, value] of Object.entries(members)) {
    if (typeof value === 'string' || typeof value === 'number') metadata[key] = String(value);
  }
  if (members['candidates']) metadata['candidates'] = JSON.stringify(members['candidates']);
  const name = A2A_NAMES[code];
  if (name) return { ...namedFault(name, message, metadata), fields };
  const info = { reason: code.toUpperCase(), domain: HUB_DOMAIN, metadata };
  const grpc = GRPC_NAMES[status] ?? 'FAILED_PRECONDITION';
  return { jsonRpc: status, http: status, grpc, message, info, fields, refusal };
}

/** `error.data` in JSON-RPC, and `error.details` in HTTP+JSON. */
export function detailsOf({ info, fields }: Fault): object[] {
  const fieldViolations = fields?.map(({ path, message }) => ({ field: path, description: message }));
  return [
    { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', ...info },
    ...(fieldViolations ? [{ '@type': 'type.googleapis.com/google.rpc.BadRequest', fieldViolations }] : []),
  ];
}
