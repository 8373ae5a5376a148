import type { Script } from './agents.ts';

export const answers =
  (output: unknown): Script =>
  () => ({ status: 'completed', output });

/** Fails any output that holds "bad", and quotes it. */
export const strictJudge: Script = ({ params }) => {
  const text = JSON.stringify(params.input.output);
  const pass = !text.includes('bad');
  return { status: 'completed', output: { pass, reason: pass ? 'Well done.' : `JUDGED: ${text} will not do.` } };
};

export const LABEL = { type: 'object', required: ['label'], properties: { label: { enum: ['good'] } } };

export function priced(rate: string, guarantee?: object) {
  return { pricing: { model: 'per_task', rate, currency: 'USD' }, guarantee };
}
