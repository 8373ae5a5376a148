/** Tools that move files between one folder and the hub, so that their content does not pass through the model. */
import { realpath, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { HubClient } from '@a2a-hub/sdk/client';
import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';

export interface LocalTool {
  definition: Tool;
  call(given: unknown): Promise<CallToolResult>;
}

function localTool<Schema extends z.ZodObject>(
  name: string,
  description: string,
  schema: Schema,
  run: (input: z.output<Schema>) => Promise<object>,
): LocalTool {
  const inputSchema = z.toJSONSchema(schema) as Tool['inputSchema'];
  return {
    definition: { name, description, inputSchema, annotations: { destructiveHint: false } },
    async call(given) {
      try {
        const result = await run(schema.parse(given));
        return { content: [{ type: 'text', text: JSON.stringify(result) }], structuredContent: { ...result } };
      } catch (error) {
        const text = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
        return { isError: true, content: [{ type: 'text', text }] };
      }
    },
  };
}

/** An agent's words can steer an assistant, so these reach nothing outside the folder and replace no file in it. */
export async function folderTools(hub: HubClient, given: string): Promise<LocalTool[]> {
  const folder = await realpath(given);
  async function within(path: string): Promise<string> {
    const real = await realpath(resolve(folder, path));
    const way = relative(folder, real);
    if (way.split(sep)[0] === '..' || isAbsolute(way)) throw new Error(`Give a path inside ${folder}.`);
    return real;
  }
  const path = z.string().describe(`Inside ${folder}.`);
  return [
    localTool(
      'upload_file',
      "Upload one of the user's files to the hub. Its `file_id` can be the rows of hire_batch.",
      z.strictObject({ path }),
      async (input) => hub.files.upload(await within(input.path)),
    ),
    localTool(
      'download_file',
      'Save a file of the hub, such as one from save_batch_results, as a new file for the user.',
      z.strictObject({ file_id: z.string(), path }),
      async (input) => {
        const target = join(await within(dirname(input.path)), basename(input.path));
        const { size } = await hub.files.get(input.file_id);
        await writeFile(target, hub.files.stream(input.file_id), { flag: 'wx' });
        return { path: target, size };
      },
    ),
  ];
}
