import { Command } from 'commander';
import { withExamples } from '../options.ts';
import { hubOf, keyFor } from '../session.ts';

export const mcpCommand: Command = withExamples(
  new Command('mcp').description("serve the hub's MCP tools on standard input and output"),
  'mcp --url https://hub.example.com',
).action(async (_options, command: Command) => {
  const hub = hubOf(command);
  // A wrong address or key is reported in one line, before the client is answered.
  const [{ bridgeMcp }] = await Promise.all([import('../mcp-bridge.ts'), hub.me()]);
  await bridgeMcp(
    hub.url,
    keyFor(command)
      ?.trim()
      .replace(/^bearer\s+/i, '') ?? '',
  );
});
