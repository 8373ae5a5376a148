import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { type EventSource, sendEvents } from './event-stream.ts';
import { RawAnswer } from './route.ts';

/** Answers with server-sent events. The route lists `text/event-stream` in `produces`. */
export function eventStream(source: EventSource): RawAnswer {
  return new RawAnswer((call) => sendEvents(call, source));
}

type Content = string | Buffer | AsyncIterable<string | Buffer>;

function attachment(filename: string): string {
  const plain = filename.replace(/[^\w.-]/g, '_');
  const encoded = encodeURIComponent(filename.toWellFormed()).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename="${plain}"${plain === filename ? '' : `; filename*=UTF-8''${encoded}`}`;
}

/** Makes a browser save the answer, and never show or run it. */
export function asDownload(reply: FastifyReply, filename: string, mediaType: string): FastifyReply {
  return reply
    .type(mediaType)
    .header('content-disposition', attachment(filename))
    .header('content-security-policy', "default-src 'none'; sandbox");
}

/** Answers with a file that a browser saves and never runs. Content that comes in pieces is read as it is sent. */
export function download(filename: string, mediaType: string, content: Content): RawAnswer {
  const whole = typeof content === 'string' || Buffer.isBuffer(content);
  return new RawAnswer(({ reply }) =>
    asDownload(reply, filename, mediaType).send(whole ? content : Readable.from(content, { objectMode: false })),
  );
}

export function redirect(location: string): RawAnswer {
  return new RawAnswer(({ reply }) => reply.redirect(location, 303));
}

/** Answers a caller that sent `Prefer: return=minimal`. */
export function minimalAnswer(): RawAnswer {
  return new RawAnswer(({ reply }) => reply.code(204).header('preference-applied', 'return=minimal').send());
}
