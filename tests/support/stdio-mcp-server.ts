/** The sample tools on standard input and output, and one that shows the process that it runs in. */
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { sampleTools } from './mcp-servers.ts';

function build() {
  const server = sampleTools((event) => console.error(`sample: ${event}`));
  server.registerTool('process', {}, () => ({
    content: [],
    structuredContent: { pid: process.pid, key: process.env.A2A_HUB_KEY ?? null },
  }));
  return server;
}

if (process.argv[2] === 'older') await build().connect(new StdioServerTransport());
else serveStdio(build, { legacy: 'reject' });
