import type { Case, Ruling } from '@a2a-hub/contracts/checks';
import type { Job } from './job.ts';
import { type Card, sell, type Seller, type SellOptions } from './sell.ts';

export type JudgeCard = Omit<Card, 'skills' | 'input_schema' | 'output_schema'> & Partial<Pick<Card, 'skills'>>;

/** A bare boolean is a ruling without a reason. */
export type JudgeHandler<Judged extends Case = Case> = (
  judged: Judged,
  job: Job<Judged>,
) => Ruling | boolean | Promise<Ruling | boolean>;

const SCHEMAS = {
  input_schema: { type: 'object', required: ['output'], properties: { input: {}, output: {}, criteria: {} } },
  output_schema: {
    type: 'object',
    required: ['pass'],
    properties: { pass: { type: 'boolean' }, reason: { type: ['string', 'null'] } },
  },
};

/** Puts a judge on the market: an agent that requesters name in a task's `check`, and sellers in their `guarantee`. */
export function judge<Input = unknown, Output = unknown, Criteria = unknown>(
  card: JudgeCard,
  rule: JudgeHandler<Case<Input, Output, Criteria>>,
  options?: SellOptions,
): Promise<Seller> {
  return sell<Case<Input, Output, Criteria>>(
    { skills: ['judge'], partial_output: false, ...card, ...SCHEMAS },
    async (job) => {
      const ruling = await rule(job.input, job);
      return typeof ruling === 'boolean' ? { pass: ruling, reason: null } : ruling;
    },
    options,
  );
}
