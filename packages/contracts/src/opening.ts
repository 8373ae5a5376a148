import { z } from 'zod';
import { Reason } from './reasons.ts';

const FIRST_STEPS = ['tenant', 'agent', 'credit', 'task'] as const;
const OPENING_STEPS = [
  'address',
  'name',
  'logo',
  'terms',
  'sign_up',
  'mail',
  'review',
  'invoices',
  'payments',
] as const;

const Step = z
  .object({
    step: z.enum([...FIRST_STEPS, ...OPENING_STEPS]),
    status: z.enum(['done', 'to_do', 'advised']).describe('A market can open without a step that is only `advised`.'),
    detail: z.string().describe('What was found, and what to do.'),
    why: Reason,
  })
  .meta({ id: 'OpeningStep' });
export type OpeningStep = z.infer<typeof Step>;

export const Opening = z
  .object({
    ready: z.boolean().describe('Whether nothing in `before_opening` is left `to_do`.'),
    first_steps: z.array(Step).describe('From an empty hub to its first completed task.'),
    before_opening: z.array(Step).describe('What a public market needs. Empty for an internal hub.'),
  })
  .meta({ id: 'Opening' });
export type Opening = z.infer<typeof Opening>;
