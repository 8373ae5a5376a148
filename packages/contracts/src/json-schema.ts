import { z } from 'zod';

export const JsonSchema = z
  .union([z.record(z.string(), z.unknown()), z.boolean()], { error: 'Give a JSON Schema, or {} to allow anything.' })
  .describe('JSON Schema, draft-07 or 2020-12, with no remote `$ref`.');
export type JsonSchema = z.infer<typeof JsonSchema>;
