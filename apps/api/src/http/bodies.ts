import type { Readable } from 'node:stream';
import { inexactNumbers } from '@a2a-hub/contracts/exact-numbers';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { HubError, invalidField } from '@a2a-hub/core/platform/errors';
import { decodeText, parseJson, requireStorable, storableText } from '@a2a-hub/core/platform/json';
import { threadTurnFor } from '@a2a-hub/core/platform/thread-turns';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ANONYMOUS } from './load.ts';
import type { Route } from './route.ts';

declare module 'fastify' {
  interface FastifyContextConfig extends Pick<Route, 'bodyFormat' | 'maxBodyBytes'> {}
}

function tooLarge(maxBytes: number): HubError {
  const size = maxBytes % 2 ** 20 === 0 ? `${maxBytes / 2 ** 20} MiB` : `${Math.floor(maxBytes / 1024)} KiB`;
  return new HubError('too_large', say('body_too_large', { size }));
}

/** A body lives as bytes, text, values, a statement and an answer. */
const COPIES = 5;
/** Small values cost far more as objects than as text. */
const BYTES_PER_VALUE = 64;
const [COMMA, OPEN_ARRAY, OPEN_OBJECT] = Buffer.from(',[{');

function weight(chunk: Buffer): number {
  let values = 0;
  for (let index = 0; index < chunk.length; index++) {
    const byte = chunk[index];
    if (byte === COMMA || byte === OPEN_ARRAY || byte === OPEN_OBJECT) values++;
  }
  return chunk.length * COPIES + values * BYTES_PER_VALUE;
}

/** Counts bytes as they come, so that announcing a large body and sending none holds nothing. */
function readBytes(request: FastifyRequest, payload: Readable, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    function take(chunk: Buffer): void {
      try {
        length += chunk.length;
        if (length > maxBytes) throw tooLarge(maxBytes);
        request.load?.hold(weight(chunk));
        chunks.push(chunk);
      } catch (error) {
        chunks.length = 0;
        payload.off('data', take);
        reject(error as HubError);
      }
    }
    payload.on('data', take);
    payload.once('end', () => resolve(Buffer.concat(chunks.splice(0))));
    payload.once('error', () => reject(new HubError('bad_request', 'The body was cut short. Send it again.')));
  });
}

/** The first of these on a path says whether it leads to content. Schemas have bounds such as 9223372036854775807. */
const IS_CONTENT = new Map([
  ...['input', 'inputs', 'output', 'data', 'metadata'].map((key) => [key, true] as const),
  ...['card', 'input_schema', 'output_schema'].map((key) => [key, false] as const),
]);

function requireExactContent(json: string): void {
  for (const { path } of inexactNumbers(json)) {
    if (IS_CONTENT.get(path.find((key) => IS_CONTENT.has(key)) ?? '')) {
      throw invalidField(storableText(path.join('.'), 300), say('inexact_number'));
    }
  }
}

async function parseBody(request: FastifyRequest, payload: Readable): Promise<unknown> {
  if (request.is404) return undefined;
  if (request.load?.caller === null) request.load.assign(ANONYMOUS);
  const { bodyFormat, maxBodyBytes = LIMITS.bodyBytes } = request.routeOptions.config;
  if (bodyFormat === 'stream') return undefined;
  if (Number(request.headers['content-length']) > maxBodyBytes) throw tooLarge(maxBodyBytes);
  const bytes = await readBytes(request, payload, maxBodyBytes);
  if (bodyFormat === 'bytes') return bytes;
  if (bytes.length === 0) return undefined;
  await threadTurnFor(request.load?.caller ?? ANONYMOUS, bytes.length);
  const isForm = bodyFormat === 'form' && request.mediaType !== 'application/json';
  const text = decodeText(bytes);
  const body = isForm ? Object.fromEntries(new URLSearchParams(text)) : parseJson(text);
  if (!isForm) requireExactContent(text);
  // Only an escape can put NUL or half a surrogate pair into JSON that was decoded from bytes.
  if (isForm || bytes.includes('\\u')) requireStorable(body);
  return body;
}

/** One parser for every body. It ignores the content type, which a bare `curl -d` gives wrongly. */
export function registerBodyParser(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', parseBody);
}
