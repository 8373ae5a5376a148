import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { Id, pageOf, PageQuery } from '@a2a-hub/contracts/common';
import { AddressSignature, FileParams, HubFile, UploadQuery } from '@a2a-hub/contracts/files';
import { say } from '@a2a-hub/contracts/reasons';
import {
  deleteFile,
  getFile,
  listFiles,
  openFile,
  openOutputFile,
  outputFilePath,
  storeFile,
  storeOf,
} from '@a2a-hub/core/files';
import { type Actor, SYSTEM } from '@a2a-hub/core/platform/actor';
import { HubError } from '@a2a-hub/core/platform/errors';
import { filePath, isSigned } from '@a2a-hub/core/platform/signed-addresses';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { admit } from '../http/callers.ts';
import { fileAnswer } from '../http/file-answers.ts';
import { type Call, type Route, route } from '../http/route.ts';
import { uploadedBytes } from '../http/uploads.ts';

const tag = 'Files';
const READER = { scopes: ['read', 'tasks:send', 'tasks:execute'], operator: true, callbackToken: true } as const;
const WRITERS = ['tasks:send', 'tasks:execute'] as const;

/** The requests whose bodies have been stored. Any other upload that gets an answer is a repeat. */
const stored = new WeakSet<FastifyRequest>();

async function upload({
  hub,
  actor,
  query,
  request,
}: Call<Actor, unknown, { filename?: string | undefined }>): Promise<HubFile> {
  const {
    'content-type': mediaType,
    'content-length': length,
    'content-encoding': encoding = 'identity',
  } = request.headers;
  if (encoding !== 'identity') {
    throw new HubError('unsupported_media_type', 'A file is stored as it is sent. Leave Content-Encoding out.');
  }
  request.load?.hold((await storeOf(hub)).uploadBytes);
  stored.add(request);
  const size = length === undefined ? undefined : Number(length);
  return storeFile(hub, actor, { filename: query.filename, mediaType, size, bytes: uploadedBytes(request.raw) });
}

/** An idempotency key is checked before the body has come, so a repeat is read here, to see that it is the same file. */
async function unlessAnother(file: HubFile, { request }: Call): Promise<HubFile> {
  if (stored.has(request)) return file;
  const hash = createHash('sha256');
  let size = 0;
  for await (const piece of uploadedBytes(request.raw)) {
    if ((size += piece.length) > file.size) break;
    hash.update(piece);
  }
  if (size === file.size && hash.digest('hex') === file.sha256) return file;
  throw new HubError(
    'idempotency_key_reused',
    'This Idempotency-Key was used for another file. Use a new key for a new file.',
  );
}

/** A signed address stands for the hub itself, whatever credential comes with it. Without one, the caller is checked. */
async function readerOf({ hub, request, query }: Call<null, unknown, AddressSignature>, path: string): Promise<Actor> {
  if (isSigned(hub, path, query)) return { ...SYSTEM, answerMemory: request.load?.answerMemory };
  return admit(hub, request, READER).catch((error: unknown) => {
    const isStranger = error instanceof HubError && error.code === 'unauthenticated';
    throw isStranger && query.signature ? new HubError('forbidden', say('address_expired')) : error;
  });
}

export const routes: Route[] = [
  route({
    method: 'POST',
    path: '/files',
    summary: 'Upload a file',
    description:
      'The body is the bytes, and `Content-Type` is their media type. Attach the file as `{"parts": [{"url": "<its url>"}]}`.',
    tag,
    access: { scopes: WRITERS, callbackToken: true },
    query: UploadQuery,
    bodyFormat: 'stream',
    strict: true,
    status: 201,
    response: HubFile,
    run: upload,
    after: unlessAnother,
  }),
  route({
    method: 'GET',
    path: '/files',
    summary: 'List files',
    description: 'The files that count against your quota, newest first.',
    tag,
    access: { scopes: READER.scopes, operator: true },
    query: PageQuery,
    strict: true,
    response: pageOf(HubFile),
    run: ({ hub, actor, query }) => listFiles(hub, actor, query),
  }),
  route({
    method: 'GET',
    path: '/files/{file_id}',
    summary: "Read a file's name, size and hash",
    tag,
    access: READER,
    params: FileParams,
    strict: true,
    response: HubFile,
    run: ({ hub, actor, params }) => getFile(hub, actor, params.file_id),
  }),
  route({
    method: 'GET',
    path: '/files/{file_id}/content',
    summary: 'Download a file',
    description:
      "It takes a signed address from a task, or the credential of the file's owner or of a party to a task that holds it. `Range` gives a part.",
    tag,
    access: 'open',
    params: FileParams,
    query: AddressSignature,
    strict: true,
    produces: ['application/octet-stream'],
    async run(call) {
      const { hub, params, request } = call;
      const { file, ownerId, read } = await openFile(
        hub,
        await readerOf(call, filePath(params.file_id)),
        params.file_id,
      );
      if (request.load?.caller === null) request.load.assign(`files of ${ownerId}`);
      return fileAnswer(file, read);
    },
  }),
  route({
    method: 'DELETE',
    path: '/files/{file_id}',
    summary: 'Delete a file',
    description:
      'It is refused until every task that holds the file is settled. A requester that paid for it keeps it.',
    tag,
    access: { scopes: WRITERS, operator: true },
    params: FileParams,
    strict: true,
    response: HubFile,
    run: ({ hub, actor, params }) => deleteFile(hub, actor, params.file_id),
  }),
  route({
    method: 'GET',
    path: '/tasks/{task_id}/output/{part}',
    summary: 'Download a file that an output holds as bytes',
    description:
      'For a `raw` part, by its place in the output, from 0. It takes a signed address, or the credential of a party.',
    tag,
    access: 'open',
    params: z.object({ task_id: Id, part: z.coerce.number<number | string>().int().min(0) }),
    query: AddressSignature,
    strict: true,
    produces: ['application/octet-stream'],
    async run(call) {
      const { task_id, part } = call.params;
      const { file, bytes } = await openOutputFile(
        call.hub,
        await readerOf(call, outputFilePath(task_id, part)),
        task_id,
        part,
      );
      return fileAnswer(file, async (range) =>
        Readable.from([range ? bytes.subarray(range.start, range.end + 1) : bytes]),
      );
    },
  }),
];
