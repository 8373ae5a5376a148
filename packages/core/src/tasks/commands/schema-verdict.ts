import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import { checkValue } from '../../agents/index.ts';
import { invalidFields } from '../../platform/errors.ts';
import { storableText } from '../../platform/json.ts';
import { checkTermsOf } from '../machine/checks.ts';
import type { TaskRow } from '../machine/state.ts';
import type { Verdict } from '../machine/verdicts.ts';

/** Checks the output against the requester's schema, in the requester's turn. Without a schema, it passes. */
export async function schemaVerdict(task: TaskRow, output: unknown): Promise<Verdict> {
  const schemas = { inputSchema: null, outputSchema: checkTermsOf(task).schema ?? null };
  const errors = await checkValue(schemas, 'output', output, task.requester_id);
  if (errors.length === 0) return { status: 'passed', reason: null };
  if (errors[0]?.why?.code === 'schema_slow_to_check') return { status: 'unavailable', reason: say('check_too_slow') };
  const { message, why } = say('check_schema_failed', { cause: invalidFields(errors) });
  return { status: 'failed', by: 'schema', reason: { message: storableText(message, LIMITS.noteCharacters), why } };
}
