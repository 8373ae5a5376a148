import { isObject } from '@a2a-hub/a2a/proto-json';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { parseJson, storableText } from '../platform/json.ts';
import type { Verdict } from '../tasks/index.ts';

const FENCE = '```';

/** A model answers in text, often inside a code fence. */
function jsonIn(text: string): unknown {
  const trimmed = text.trim();
  const isFenced = trimmed.startsWith(FENCE) && trimmed.endsWith(FENCE);
  try {
    return parseJson(isFenced ? trimmed.slice(FENCE.length, -FENCE.length).replace(/^json/i, '') : trimmed);
  } catch {
    return undefined;
  }
}

/** What a judge's output says. Only `true` passes, and only `false` fails: nothing else may move money. */
export function readRuling(output: unknown): Verdict {
  const ruling = typeof output === 'string' ? jsonIn(output) : output;
  if (!isObject(ruling) || typeof ruling.pass !== 'boolean') {
    return { status: 'unavailable', reason: say('judge_unclear') };
  }
  const words =
    typeof ruling.reason === 'string' ? ruling.reason : ruling.reason != null && JSON.stringify(ruling.reason);
  const message = storableText((words || '').trim(), LIMITS.noteCharacters);
  const reason = message ? { message } : null;
  if (ruling.pass) return { status: 'passed', reason };
  return { status: 'failed', by: 'judge', reason: reason ?? say('judge_gave_no_reason') };
}
