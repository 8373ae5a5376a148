import { Readable } from 'node:stream';
import type { HubFile } from '@a2a-hub/contracts/files';
import type { ByteRange } from '@a2a-hub/core/files';
import { HubError } from '@a2a-hub/core/platform/errors';
import type { FastifyRequest } from 'fastify';
import parseRange from 'range-parser';
import { asDownload } from './answers.ts';
import { RawAnswer } from './route.ts';

/** What a download holds while its reader is slow. */
const DOWNLOAD_BYTES = 2 ** 19;
/** A page of the hub's own could be made to load these, whatever the other headers say. */
const RUNNABLE = /html|svg|script|^text\/css|^multipart\//i;

type Served = Pick<HubFile, 'filename' | 'media_type' | 'size' | 'sha256'>;

/** Several ranges, and one that cannot be read, get the whole file, as HTTP allows. */
function rangeOf({ headers, method }: FastifyRequest, { size, sha256 }: Served): ByteRange | 'outside' | undefined {
  const isCurrent = (headers['if-range'] ?? `"${sha256}"`) === `"${sha256}"`;
  if (method !== 'GET' || !isCurrent || !/^bytes=(\d+-\d*|-\d+)$/.test(headers.range ?? '')) return undefined;
  // A suffix that is longer than the file asks for all of it.
  const asked = headers.range!.replace(/(?<==-)\d+/, (length) => String(Math.min(Number(length), size)));
  const ranges = parseRange(size, asked);
  return typeof ranges === 'number' ? 'outside' : ranges[0];
}

/** Answers with a file's bytes, or with the range that was asked for. */
export function fileAnswer(file: Served, read: (range?: ByteRange) => Promise<Readable>): RawAnswer {
  return new RawAnswer(async ({ request, reply }) => {
    const range = rangeOf(request, file);
    if (range === 'outside') {
      reply.header('content-range', `bytes */${file.size}`);
      throw new HubError('range_not_satisfiable', `The file has ${file.size} bytes. Ask for a range within them.`);
    }
    request.load?.hold(DOWNLOAD_BYTES);
    const bytes = request.method === 'HEAD' ? Readable.from([]) : await read(range);
    if (range) reply.code(206).header('content-range', `bytes ${range.start}-${range.end}/${file.size}`);
    const length = range ? range.end - range.start + 1 : file.size;
    return asDownload(
      reply,
      file.filename,
      RUNNABLE.test(file.media_type) ? 'application/octet-stream' : file.media_type,
    )
      .headers({ 'content-length': length, 'accept-ranges': 'bytes', etag: `"${file.sha256}"` })
      .send(bytes);
  });
}
