import { z } from 'zod';
import { Timestamp } from './common.ts';
import { Reason } from './reasons.ts';

/** Everything that can need a person, the most urgent first. */
export const ATTENTION_KINDS = [
  'dispute_ending',
  'dispute',
  'approval',
  'offer',
  'payout_failed',
  'low_balance',
  'subscription_lapsing',
  'agent_down',
  'listing_review',
  'report',
  'invitation',
] as const;
export type AttentionKind = (typeof ATTENTION_KINDS)[number];

export const ITEMS_PER_KIND = 100;

export const AttentionItem = z
  .object({
    kind: z.enum(ATTENTION_KINDS),
    subject_id: z.string().describe('The settlement, task, agent or other thing that it is about.'),
    message: z.string(),
    why: Reason,
    url: z.string().describe('The page of the console on which to deal with it.'),
    due_at: Timestamp.nullable().describe('When it is decided without you.'),
  })
  .meta({ id: 'AttentionItem' });
export type AttentionItem = z.infer<typeof AttentionItem>;

export const Attention = z
  .object({
    items: z.array(AttentionItem).describe(`The most urgent kind first, and up to ${ITEMS_PER_KIND} of each.`),
  })
  .meta({ id: 'Attention' });
export type Attention = z.infer<typeof Attention>;
