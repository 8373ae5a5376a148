/** What the hub has read from an agent's card, and learned by calling it. */
import { z } from 'zod';
import { Timestamp } from './common.ts';
import { Reason } from './reasons.ts';

export const CardWarning = z
  .object({ code: z.string(), path: z.string(), message: z.string(), why: Reason.optional() })
  .meta({ id: 'CardWarning' });
export type CardWarning = z.infer<typeof CardWarning>;

export const AgentSkill = z
  .object({
    id: z.string(),
    name: z.string(),
    description: z.string(),
    tags: z.array(z.string()),
    examples: z.array(z.string()),
    inputModes: z.array(z.string()).optional(),
    outputModes: z.array(z.string()).optional(),
  })
  .meta({ id: 'AgentSkill', description: "A skill in A2A's form." });
export type AgentSkill = z.infer<typeof AgentSkill>;

export const CardSignature = z
  .object({
    status: z.enum(['unsigned', 'verified', 'invalid', 'unverified']),
    key_id: z.string().nullable(),
    detail: z.string(),
    why: Reason.optional(),
  })
  .meta({ id: 'CardSignature', description: 'What came of checking the signature on an imported card.' });
export type CardSignature = z.infer<typeof CardSignature>;

export const HealthCheck = z
  .object({
    ok: z.boolean(),
    step: z.enum(['endpoint', 'test_task', 'polling']).describe('The step that failed, or else the last that ran.'),
    detail: z.string(),
    why: Reason.optional(),
    duration_ms: z.int(),
    checked_at: Timestamp,
  })
  .meta({ id: 'HealthCheck' });
export type HealthCheck = z.infer<typeof HealthCheck>;

export const AgentHabits = z
  .object({
    protocol_version: z
      .enum(['1.0', '0.3'])
      .optional()
      .describe('The version that it speaks, which its card does not name.'),
    stream_unusable: z.boolean().optional().describe('Its stream cannot be read, so it gets the plain send.'),
    polling_unusable: z.boolean().optional().describe('Its tasks cannot be read back reliably, so each send waits.'),
    own_context_ids: z.boolean().optional().describe('It takes no context id but one that it made.'),
  })
  .meta({ id: 'AgentHabits', description: 'What calling an A2A agent has shown, and its card does not say.' });
export type AgentHabits = z.infer<typeof AgentHabits>;
