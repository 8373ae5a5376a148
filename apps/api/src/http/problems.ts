import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { Problem } from '@a2a-hub/contracts/errors';
import { databaseRefusal, postgresError } from '@a2a-hub/core/platform/database';
import { HubError } from '@a2a-hub/core/platform/errors';
import { newId } from '@a2a-hub/core/platform/ids';
import type { FastifyBaseLogger, FastifyReply } from 'fastify';
import { isUploading } from './uploads.ts';

export const PROBLEM_TYPE = 'application/problem+json';

/** Fastify's own messages can quote the address or a header, which may hold a credential. */
function refusalOfFastify(status: number): HubError {
  return status === 415
    ? new HubError(
        'unsupported_media_type',
        'The Content-Type header is malformed. Send "application/json", or for a file its media type.',
      )
    : new HubError('bad_request', 'The request is malformed. Check its address, its headers and its Content-Length.');
}

/** What the caller is told of any error. One that is the hub's own fault is logged, and nothing of it is shown. */
export function refusalFor(error: unknown, log: Pick<FastifyBaseLogger, 'warn' | 'error'>): HubError {
  if (error instanceof HubError) return error;
  const { code, statusCode = 500, stack } = (error ?? {}) as { code?: unknown; statusCode?: number; stack?: string };
  if (String(code).startsWith('FST_') && statusCode < 500) return refusalOfFastify(statusCode);
  const unavailable = databaseRefusal(error);
  if (unavailable) {
    log.warn({ reason: postgresError(error).message }, 'the database is away');
    return unavailable;
  }
  // Only the stack: an error's other members can hold a row's values or a request's headers.
  log.error({ code, stack: stack ?? String(error) }, 'a request failed');
  return new HubError(
    'internal_error',
    "The hub failed. Try again; if it lasts, give the hub's operator the request_id.",
  );
}

export function problemOf(refusal: HubError, requestId: string): Problem {
  return {
    ...refusal.members,
    type: `urn:a2a-hub:problem:${refusal.code}`,
    title: STATUS_CODES[refusal.status]!,
    status: refusal.status,
    detail: refusal.message,
    ...(refusal.why && { why: refusal.why }),
    code: refusal.code,
    request_id: requestId,
  };
}

/** Sets the status and the headers that go with a refusal, whatever form its body takes. */
export function markRefused(reply: FastifyReply, refusal: HubError): FastifyReply {
  const { status, members } = refusal;
  if (status === 429 || status === 503 || members.retry_after_seconds !== undefined) {
    reply.header('retry-after', members.retry_after_seconds ?? 1);
  }
  if (status === 401) reply.header('www-authenticate', 'Bearer realm="a2a-hub"');
  // Closing on a caller who is still sending resets the connection, and the answer is lost with it.
  reply.removeHeader('connection');
  return reply.code(status).removeHeader('content-disposition');
}

export function sendProblem(reply: FastifyReply, refusal: HubError): FastifyReply {
  return markRefused(reply, refusal).type(PROBLEM_TYPE).send(problemOf(refusal, reply.request.id));
}

function refusalOfParser(code: string): HubError {
  if (code === 'HPE_HEADER_OVERFLOW') {
    return new HubError('too_large', 'The address and the headers are larger than 32 KiB together. Shorten them.');
  }
  // curl sends a query as it was typed, such as a file's name in Chinese.
  const detail =
    code === 'HPE_INVALID_URL'
      ? 'The address has a character that must be percent-encoded, such as one outside ASCII. With curl, use --url-query.'
      : 'The request is not valid HTTP, or took over a minute to arrive. Send it again.';
  return new HubError('bad_request', detail);
}

/** Answers what never became a request: broken HTTP, headers that are too large, or a body that took too long. */
export function refuseConnection({ code }: { code: string }, socket: Socket): void {
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT' && isUploading(socket)) return;
  if (!socket.writable) return void socket.destroy();
  const refusal = refusalOfParser(code);
  const body = JSON.stringify(problemOf(refusal, newId('req')));
  const head = `HTTP/1.1 ${refusal.status} ${STATUS_CODES[refusal.status]}\r\nconnection: close\r\n`;
  socket.write(`${head}content-type: ${PROBLEM_TYPE}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  socket.destroySoon();
}
