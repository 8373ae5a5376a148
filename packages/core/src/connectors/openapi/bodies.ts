/** A request's body from the input, and the output from a reply's body. */
import { isUtf8 } from 'node:buffer';
import { isObject } from '@a2a-hub/a2a/cards/model';
import { InputFault, nestedPairs } from '@a2a-hub/a2a/tools/http-target';
import type { Part } from '@a2a-hub/contracts/content';
import { say } from '@a2a-hub/contracts/reasons';
import { headerOf, type Reply } from '../../platform/http.ts';
import { decodeText } from '../../platform/json.ts';
import { parseExactly } from '../agent-fault.ts';
import { bodyFormOf, essenceOf } from './media-types.ts';

interface Body {
  content: string | Buffer;
  type: string;
}

const TEXT_TYPE = /^text\/|[/+](xml|yaml|x-yaml|x-ndjson|jsonl|javascript)$/;

function fileIn(value: unknown): { bytes: Buffer; type: string | undefined; name: string } | null {
  if (!isObject(value) || typeof value.raw !== 'string') return null;
  const { raw, mediaType, filename } = value;
  const type = typeof mediaType === 'string' && /^[\w.+-]+\/[\w.+-]+$/.test(mediaType) ? mediaType : undefined;
  return { bytes: Buffer.from(raw, 'base64'), type, name: typeof filename === 'string' ? filename : 'file' };
}

/** A list is its items under one name. */
function fieldsOf(value: unknown): [string, unknown][] {
  if (!isObject(value)) throw new InputFault('body', say('body_not_form'));
  return Object.entries(value).flatMap(([name, field]): [string, unknown][] => {
    const repeats = Array.isArray(field) && field.every((item) => typeof item !== 'object' || fileIn(item));
    return repeats ? field.map((item) => [name, item]) : field === null ? [] : [[name, field]];
  });
}

async function multipart(value: unknown): Promise<Body> {
  const form = new FormData();
  for (const [name, field] of fieldsOf(value)) {
    const file = fileIn(field);
    if (file) form.append(name, new Blob([file.bytes], { type: file.type }), file.name);
    else form.append(name, typeof field === 'string' ? field : JSON.stringify(field));
  }
  const encoded = new Response(form);
  return { type: encoded.headers.get('content-type')!, content: Buffer.from(await encoded.arrayBuffer()) };
}

/** Throws `InputFault`. */
export async function requestBody(type: string, value: unknown): Promise<Body> {
  switch (bodyFormOf(type)) {
    case 'json':
      return { type, content: JSON.stringify(value) };
    case 'form':
      return {
        type,
        content: new URLSearchParams(fieldsOf(value).flatMap((field) => nestedPairs(...field))).toString(),
      };
    case 'multipart':
      return multipart(value);
    case 'bytes': {
      const file = fileIn(value);
      if (!file && typeof value !== 'string') throw new InputFault('body', say('body_not_file'));
      const own = type.includes('*') ? (file?.type ?? 'application/octet-stream') : type;
      return { type: own, content: file?.bytes ?? (value as string) };
    }
  }
}

/** JSON is data, text is text, no body is null, and anything else is a file. */
export function outputPart(reply: Reply): Part {
  const { body } = reply;
  const type = essenceOf(headerOf(reply, 'content-type') ?? '');
  if (body.length === 0) return TEXT_TYPE.test(type) && reply.status !== 204 ? { text: '' } : { data: null };
  if (bodyFormOf(type) === 'json') return { data: parseExactly(body, () => true) };
  if ((type === '' || TEXT_TYPE.test(type)) && isUtf8(body) && !body.includes(0)) return { text: decodeText(body) };
  const filename = /filename="?([^";/\\]{1,200})/i.exec(headerOf(reply, 'content-disposition') ?? '')?.[1];
  return { raw: body.toString('base64'), mediaType: type || 'application/octet-stream', filename };
}
