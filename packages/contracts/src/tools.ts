import { z } from 'zod';
import { AgentTerms, RegisteredAgent, ToolFields, ToolName } from './agents.ts';
import { LIMITS } from './limits.ts';
import { asIssue, Reason, say } from './reasons.ts';
import type { ToolField } from './tool-kinds.ts';

const Names = z
  .array(ToolName)
  .min(1)
  .max(LIMITS.toolsPerBatch)
  .transform((names) => [...new Set(names)])
  .optional();

export const ToolBatch = AgentTerms.omit({
  agent_name: true,
  description: true,
  examples: true,
  input_schema: true,
  output_schema: true,
  delivery: true,
  test_task: true,
})
  .extend({
    mcp_url: ToolFields.shape.mcp_url,
    tools: Names.describe("Without it, all of the server's tools."),
    openapi_url: ToolFields.shape.openapi_url,
    operations: Names.describe("Without it, all of the document's operations."),
    name_prefix: z.string().trim().min(1).max(30).optional().describe("Goes before each agent's name."),
  } satisfies Record<ToolField<'url' | 'several'> | 'name_prefix', z.ZodType>)
  .refine((body) => body.mcp_url ?? body.openapi_url, { path: ['mcp_url'], ...asIssue(say('tool_source_missing')) })
  .describe('Several tools or operations from one address. Every other field applies to each of them.');
export type ToolBatch = z.output<typeof ToolBatch>;

export const ListedTools = z
  .object({
    agents: z.array(RegisteredAgent),
    refused: z
      .array(z.object({ name: z.string(), code: z.string(), message: z.string(), why: Reason.optional() }))
      .describe('Those that were not listed, each with the error that listing it alone would get.'),
  })
  .meta({ id: 'ListedTools' });
export type ListedTools = z.infer<typeof ListedTools>;
