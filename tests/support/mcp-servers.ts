/** MCP servers on the official SDK, in the current protocol or only in the older one, which has sessions. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, inputRequired, inputResponse, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

type RequestListener = (request: IncomingMessage, reply: ServerResponse) => unknown;

export const PIXEL = 'iVBORw0KGgo=';

const text = (words: string) => ({ content: [{ type: 'text' as const, text: words }] });

export async function listen(listener: RequestListener, port = 0) {
  const server = createServer((request, reply) => void listener(request, reply));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    hangUp: () => server.closeAllConnections(),
    async close() {
      server.close().closeAllConnections();
    },
  };
}

/** `note` hears of each call by its tool's name, and of its cancellation. */
export function sampleTools(note: (event: string) => unknown, description = () => 'Adds two numbers.') {
  const server = new McpServer({ name: 'sample', version: '1.0.0' });
  const numbers = z.object({ a: z.number(), b: z.number() });
  server.registerTool(
    'add',
    { description: description(), inputSchema: numbers, outputSchema: z.object({ sum: z.number() }) },
    ({ a, b }) => ({ ...text(`${a + b}`), structuredContent: { sum: a + b } }),
  );
  server.registerTool('shout', { inputSchema: z.object({ words: z.string() }) }, ({ words }) =>
    text(words.toUpperCase()),
  );
  server.registerTool('draw', { description: 'Draws a dot.' }, () => ({
    content: [
      { type: 'text', text: 'A dot.' },
      { type: 'image', data: PIXEL, mimeType: 'image/png' },
      { type: 'resource', resource: { uri: 'file:///work/dot.txt', mimeType: 'text/plain', text: '.' } },
    ],
  }));
  server.registerTool('refuse', {}, () => ({ ...text('No such city at http://10.1.2.3/cities.'), isError: true }));
  for (const [name, readOnlyHint] of [
    ['work', false],
    ['look', true],
  ] as const) {
    server.registerTool(name, { annotations: { readOnlyHint } }, async ({ mcpReq }) => {
      const isQuick = note(name) === true;
      const progressToken = mcpReq._meta!.progressToken!;
      await mcpReq.notify({
        method: 'notifications/progress',
        params: { progressToken, progress: 1, message: 'Begun.' },
      });
      if (isQuick) return text('Done.');
      if (!mcpReq.signal.aborted) await once(mcpReq.signal, 'abort');
      note(`${name} canceled`);
      return text('Stopped.');
    });
  }
  server.registerTool('book', { inputSchema: z.object({ place: z.string() }) }, ({ place }, { mcpReq }) => {
    const answer = inputResponse(mcpReq.inputResponses, 'party');
    if (answer.kind === 'elicit') {
      const seats = answer.content?.seats;
      return answer.action === 'accept'
        ? text(`${place} for ${JSON.stringify(seats)}`)
        : { ...text('Declined.'), isError: true };
    }
    const requestedSchema = {
      type: 'object' as const,
      properties: { seats: { type: 'integer' as const } },
      required: ['seats'],
    };
    return inputRequired({ inputRequests: { party: inputRequired.elicit({ message: 'How many?', requestedSchema }) } });
  });
  return server;
}

function withSessions(build: () => McpServer): RequestListener {
  const sessions = new Map<unknown, NodeStreamableHTTPServerTransport>();
  return async (request, reply) => {
    let transport = sessions.get(request.headers['mcp-session-id']);
    if (!transport) {
      transport = new NodeStreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void sessions.set(id, transport!),
      });
      await build().connect(transport);
    }
    await transport.handleRequest(request, reply);
  };
}

/** Serves `sampleTools`, or what `build` gives. With a `key`, it wants that as a bearer token. */
export async function startMcpServer(options: { older?: boolean; key?: string; build?: () => McpServer } = {}) {
  const state = {
    events: [] as string[],
    requests: [] as { method: string | undefined; headers: Record<string, unknown> }[],
    description: 'Adds two numbers.',
    /** `work` and `look` answer at once, where they would wait to be canceled. */
    quick: false,
  };
  const note = (event: string) => state.events.push(event) > 0 && state.quick;
  const build = options.build ?? (() => sampleTools(note, () => state.description));
  const serve = options.older ? withSessions(build) : (toNodeHandler(createMcpHandler(build)) as RequestListener);
  const server = await listen((request, reply) => {
    const { method, headers } = request;
    state.requests.push({ method, headers });
    if (options.key && headers.authorization !== `Bearer ${options.key}`) reply.writeHead(401).end();
    else if (request.url === '/mcp') serve(request, reply);
    else reply.writeHead(404).end();
  });
  return Object.assign(state, server, { url: `${server.origin}/mcp` });
}
export type TestMcpServer = Awaited<ReturnType<typeof startMcpServer>>;
