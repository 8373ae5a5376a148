import { INEXACT_NUMBER } from '@a2a-hub/contracts/exact-numbers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import manifest from '../../../package.json' with { type: 'json' };
import type { LocalTool } from './mcp-folder.ts';

/** The hub ends every tool call well within this time. */
const CALL_TIMEOUT_MS = 15 * 60_000;

/** The transport has parsed the arguments already, so an integer this large may have lost digits. */
function unsafeIntegerIn(value: unknown): string[] | undefined {
  if (typeof value === 'number')
    return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21 ? [] : undefined;
  for (const [key, member] of typeof value === 'object' && value !== null ? Object.entries(value) : []) {
    const below = unsafeIntegerIn(member);
    if (below) return [key, ...below];
  }
  return undefined;
}

/** Serves the tools of the hub's `/mcp` over stdio, so that they are always those of the hub in use. */
export async function bridgeMcp(hubUrl: string, apiKey: string, localTools: LocalTool[]): Promise<void> {
  const identity = { name: 'a2a-hub', version: manifest.version };
  const hub = new Client(identity);
  const requestInit = { headers: { authorization: `Bearer ${apiKey}` } };
  await hub.connect(new StreamableHTTPClientTransport(new URL(`${hubUrl}/mcp`), { requestInit }));
  process.stdin.once('end', () => void hub.close());

  serveStdio(() => {
    const server = new Server(identity, {
      capabilities: { tools: {}, resources: {} },
      instructions: hub.getInstructions(),
    });
    server.setRequestHandler('tools/list', async () => {
      const listed = await hub.listTools();
      return { ...listed, tools: [...listed.tools, ...localTools.map(({ definition }) => definition)] };
    });
    server.setRequestHandler('resources/list', () => hub.listResources());
    server.setRequestHandler('resources/templates/list', () => hub.listResourceTemplates());
    server.setRequestHandler('resources/read', ({ params }) => hub.readResource({ uri: params.uri }));
    server.setRequestHandler('tools/call', ({ params }, { mcpReq }) => {
      const local = localTools.find(({ definition }) => definition.name === params.name);
      if (local) return local.call(params.arguments);
      const rounded = unsafeIntegerIn(params.arguments);
      if (rounded)
        return { isError: true, content: [{ type: 'text', text: `${rounded.join('.')}: ${INEXACT_NUMBER}` }] };
      const progressToken = mcpReq._meta?.progressToken;
      return hub.callTool(
        { name: params.name, arguments: params.arguments },
        {
          signal: mcpReq.signal,
          timeout: CALL_TIMEOUT_MS,
          onprogress(progress) {
            if (progressToken === undefined) return;
            mcpReq.notify({ method: 'notifications/progress', params: { ...progress, progressToken } }).catch(() => {});
          },
        },
      );
    });
    return server;
  });
}
