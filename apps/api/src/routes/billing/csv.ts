import { download } from '../../http/answers.ts';
import type { RawAnswer } from '../../http/route.ts';

export const produces = ['text/csv'];

export function csv(name: string, text: string): RawAnswer {
  return download(`${name}.csv`, 'text/csv; charset=utf-8', text);
}
