import { isObject } from '@a2a-hub/a2a/proto-json';
import { fromParts, isPartList, type Part, toParts } from '@a2a-hub/contracts/content';
import { checkValue, getVersion, namesItsOutput, toolOf } from '../agents/index.ts';
import type { Assignment } from '../connectors/index.ts';
import type { Hub } from '../platform/hub.ts';
import type { TaskState } from '../tasks/index.ts';

/** The input, with the words in the place that its shape has for them. */
function inputWith(input: unknown, words: string): unknown {
  if (typeof input === 'string') return `${input}\n\n${words}`;
  if (isPartList(input)) return { parts: [...input.parts, { text: words }] };
  return isObject(input) ? { check_feedback: words, ...input } : input;
}

function declaresFeedback(schema: unknown): boolean {
  return isObject(schema) && isObject(schema.properties) && 'check_feedback' in schema.properties;
}

/** An agent that knows nothing of checks reads only its input, so the reason goes there too, where its schema allows. */
async function partsWith(hub: Hub, { attempt, task }: TaskState, parts: Part[], words: string): Promise<Part[]> {
  const version = await getVersion(hub, attempt.agent_version_id);
  const input = fromParts(parts);
  if (!namesItsOutput(version.connection) && typeof input !== 'string') return parts;
  // A tool's input is its arguments, and one that it does not declare could make the call fail.
  if (toolOf(version.connection) && !declaresFeedback(version.inputSchema)) return parts;
  const told = inputWith(input, words);
  return (await checkValue(version, 'input', told, task.requester_id)).length === 0 ? toParts(told) : parts;
}

/** The assignment of a try that follows one which failed its check: the request again, with the reason. */
export async function asRedo(hub: Hub, state: TaskState, assignment: Assignment): Promise<Assignment> {
  const { failures, reason: said } = state.task.check_state!;
  const redo = { number: failures, reason: said?.message ?? '' };
  if (state.attempt.answer_seq !== null) return { ...assignment, redo };
  const words = `Your last answer to this request did not pass its check, so please answer it again. The reason: ${redo.reason}`;
  const { message } = assignment;
  const parts = await partsWith(hub, state, message.parts, words);
  return {
    ...assignment,
    redo,
    message: { ...message, parts },
    postscript: parts === message.parts ? words : undefined,
  };
}
