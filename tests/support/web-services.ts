import type { ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listen } from './mcp-servers.ts';

export interface Call {
  method: string;
  url: string;
  headers: Record<string, any>;
  body: string;
}

export const json = (reply: ServerResponse, status: number, value: unknown) =>
  reply.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));

/** A document with these paths, whose server is `/api` beside it. */
export function openapi(paths: object, more: object = {}) {
  return { openapi: '3.1.0', info: { title: 'Sample', version: '1' }, servers: [{ url: '/api' }], paths, ...more };
}

/** Serves `files`, of which the document is `/openapi.json`. Each call under `/api/` is noted, and answered with itself. */
export async function startWebService(document: unknown) {
  const service = {
    files: { '/openapi.json': document } as Record<string, unknown>,
    fetched: [] as Call[],
    calls: [] as Call[],
    answer: (reply: ServerResponse, call: Call): unknown => json(reply, 200, call),
  };
  const server = await listen(async (request, reply) => {
    const { method = '', url = '', headers } = request;
    const call = { method, url, headers, body: (await buffer(request)).toString() };
    if (url.startsWith('/api/')) {
      service.calls.push(call);
      service.answer(reply, call);
      return;
    }
    service.fetched.push(call);
    const file = service.files[url];
    if (typeof file === 'function') file(reply, call);
    else if (file === undefined) reply.writeHead(404).end();
    else reply.end(typeof file === 'string' || Buffer.isBuffer(file) ? file : JSON.stringify(file));
  });
  return Object.assign(service, server, { url: `${server.origin}/openapi.json` });
}
export type WebService = Awaited<ReturnType<typeof startWebService>>;
