import { Command } from 'commander';
import { cannotRead } from '../files.ts';
import { withExamples } from '../options.ts';
import { hubOf, keyFor } from '../session.ts';

export const mcpCommand: Command = withExamples(
  new Command('mcp')
    .description("serve the hub's MCP tools on standard input and output")
    .option('--folder <folder>', "let the assistant upload this folder's files, and save new ones in it"),
  'mcp --url https://hub.example.com',
).action(async ({ folder }: { folder?: string }, command: Command) => {
  const hub = hubOf(command);
  // A wrong address or key is reported in one line, before the client is answered.
  const [{ bridgeMcp }] = await Promise.all([import('../mcp-bridge.ts'), hub.me()]);
  const { folderTools } = await import('../mcp-folder.ts');
  const localTools =
    folder === undefined
      ? []
      : await folderTools(hub, folder).catch((error: unknown) => {
          throw cannotRead(folder, error);
        });
  await bridgeMcp(
    hub.url,
    keyFor(command)
      ?.trim()
      .replace(/^bearer\s+/i, '') ?? '',
    localTools,
  );
});
