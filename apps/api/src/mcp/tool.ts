/** What every tool is made with. */
import { payable } from '@a2a-hub/core/payments';
import type { Actor } from '@a2a-hub/core/platform/actor';
import type { Hub } from '@a2a-hub/core/platform/hub';
import {
  type CallToolResult,
  McpServer,
  type ResourceLink,
  type ServerContext,
  type ToolAnnotations,
} from '@modelcontextprotocol/server';
import type { FastifyBaseLogger } from 'fastify';
import { z } from 'zod';
import { refusalFor } from '../http/problems.ts';
import { type Arguments, strictly } from './arguments.ts';
import { withFileLinks } from './files.ts';
import { toolPayments } from './payments.ts';

export interface McpCaller {
  hub: Hub;
  actor: Actor;
  /** Fires when the client hangs up or the hub shuts down. */
  signal: AbortSignal;
  log: FastifyBaseLogger;
}

export type ToolCall = McpCaller & Pick<ServerContext, 'mcpReq'>;

export const READS = { readOnlyHint: true };
export const SPENDS = { destructiveHint: true };
export const WRITES = { destructiveHint: false, idempotentHint: true };

/** Its types are spelled out, since models write a field of no type as a string of JSON. */
export const Input = z
  .union([z.record(z.string(), z.unknown()), z.string(), z.array(z.unknown()), z.number(), z.boolean(), z.null()])
  .describe(
    'Text or data, as the agent\'s `input_schema` asks. Files go as {"parts": [{"url": "<from list_files or a result>"}]}.',
  );
/** The default ends before a client's usual timeout of a minute. */
export const Waiting = z.object({
  wait_seconds: z.number().min(0).max(600).default(50).describe('How long to wait. The task goes on after that.'),
});

function resultOf(value: object, isError = false, links: ResourceLink[] = []): CallToolResult {
  return {
    content: [{ type: 'text', text: JSON.stringify(value) }, ...links],
    structuredContent: { ...value },
    isError,
  };
}

export function tool<Schema extends z.ZodObject>(
  name: string,
  config: { description: string; inputSchema: Schema; annotations: ToolAnnotations },
  run: (call: ToolCall, input: z.output<Schema>) => Promise<object>,
): (server: McpServer, caller: McpCaller) => void {
  const inputSchema = strictly(config.inputSchema);
  return (server, caller) => {
    server.registerTool(name, { ...config, inputSchema }, async (given, { mcpReq }) => {
      const { input, warnings } = given as unknown as Arguments<z.output<Schema>>;
      const payments = toolPayments(name, mcpReq);
      try {
        const ran = await payable(caller.hub, caller.actor, payments.open, () => run({ ...caller, mcpReq }, input));
        const { result, links } = withFileLinks(caller.hub, ran);
        return payments.finish(resultOf(warnings.length > 0 ? { ...result, warnings } : result, false, links));
      } catch (error) {
        const { code, message, members } = refusalFor(error, caller.log);
        return payments.finish(resultOf({ ...members, code, detail: message }, true));
      }
    });
  };
}
