/** Files reach an assistant as links, since their bytes would fill its context. */
import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { toParts } from '@a2a-hub/contracts/content';
import { filesIn, readFileAddress, sizeText } from '@a2a-hub/contracts/file-parts';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { openFile, openOutputFile, outputByAddress } from '@a2a-hub/core/files';
import type { Actor } from '@a2a-hub/core/platform/actor';
import { HubError, notFound } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { addressOf } from '@a2a-hub/core/platform/signed-addresses';
import { readForAnswer } from '@a2a-hub/core/tasks';
import {
  type McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  type ResourceLink,
  ResourceTemplate,
} from '@modelcontextprotocol/server';
import type { FastifyBaseLogger } from 'fastify';
import { refusalFor } from '../http/problems.ts';

/** An output's files stay in it as base64 while they are together no longer than this. */
const SHOWN_CHARACTERS = 2000;
const MOST_LINKS = 100;

/** A tool's result with an address in place of each file's bytes, if it shows a task, and a link for each file. */
export function withFileLinks(hub: Hub, result: object): { result: object; links: ResourceLink[] } {
  const { task_id, output } = result as { task_id?: string; output?: unknown };
  if (task_id === undefined || filesIn(output).length === 0) return { result, links: [] };
  const characters = toParts(output).reduce((sum, { raw = '' }) => sum + raw.length, 0);
  const linked = characters > 0 ? { parts: outputByAddress(hub, task_id, output) } : output;
  const links = filesIn(linked).flatMap(({ url = '', filename, mediaType }): ResourceLink[] =>
    /^https?:\/\//i.test(url)
      ? [{ type: 'resource_link', uri: url, name: filename ?? 'file', mimeType: mediaType }]
      : [],
  );
  return {
    result: characters > SHOWN_CHARACTERS ? { ...result, output: linked } : result,
    links: links.slice(0, MOST_LINKS),
  };
}

async function bytesAt(hub: Hub, actor: Actor, uri: string): Promise<{ mimeType: string; bytes: Buffer }> {
  const [, taskId, place] = /\/tasks\/(\w+)\/output\/(\d+)(\?|$)/.exec(uri) ?? [];
  if (taskId) {
    const { file, bytes } = await openOutputFile(hub, actor, taskId, Number(place));
    return { mimeType: file.media_type, bytes };
  }
  const fileId = readFileAddress(uri)?.fileId;
  if (!fileId) throw notFound('file');
  const { file, read } = await openFile(hub, actor, fileId);
  if (file.size > LIMITS.inlineFileBytes) {
    throw new HubError(
      'too_large',
      `The file holds ${sizeText(file.size)}. Download it from its address with a plain GET.`,
    );
  }
  return {
    mimeType: file.media_type,
    bytes: await readForAnswer(actor, file.size, undefined, async () => buffer(await read())),
  };
}

/** For a client that reads a link through MCP, as the caller, and not by fetching its address. */
export function registerFiles(
  server: McpServer,
  { hub, actor, log }: { hub: Hub; actor: Actor; log: FastifyBaseLogger },
): void {
  const addresses = new ResourceTemplate(addressOf(hub, '/{+file}'), { list: undefined });
  const description = `A file that a task's result links to, of up to ${sizeText(LIMITS.inlineFileBytes)}.`;
  server.registerResource('file', addresses, { description }, async ({ href: uri }): Promise<ReadResourceResult> => {
    try {
      const { mimeType, bytes } = await bytesAt(hub, actor, uri);
      const isText = /^text\/|json/.test(mimeType) && isUtf8(bytes);
      return {
        contents: [{ uri, mimeType, ...(isText ? { text: bytes.toString() } : { blob: bytes.toString('base64') }) }],
      };
    } catch (error) {
      const { status, message } = refusalFor(error, log);
      throw new ProtocolError(
        status >= 500 ? ProtocolErrorCode.InternalError : ProtocolErrorCode.InvalidParams,
        message,
      );
    }
  });
}
