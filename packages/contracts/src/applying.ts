import { z } from 'zod';
import { RegisteredAgent } from './agents.ts';
import { Flag } from './common.ts';

export const ApplyQuery = z.object({
  dry_run: Flag.default(false).describe('Show the difference, and change nothing.'),
});

export const TermChange = z
  .object({ field: z.string(), from: z.unknown(), to: z.unknown() })
  .meta({ id: 'TermChange' });
export type TermChange = z.infer<typeof TermChange>;

export const AppliedAgent = RegisteredAgent.extend({
  outcome: z.enum(['created', 'changed', 'unchanged']),
  changes: z
    .array(TermChange)
    .describe('Credentials are shown without their secrets, and an imported `card` without its content.'),
}).meta({ id: 'AppliedAgent' });
export type AppliedAgent = z.infer<typeof AppliedAgent>;
