import { isObject } from '@a2a-hub/a2a/proto-json';
import { type Redo, redoEnding, redoInWords } from '@a2a-hub/contracts/checks';
import { fromParts, type Part, toParts } from '@a2a-hub/contracts/content';
import { type AgentVersion, checkValue, getVersion, namesItsOutput, pullsTasks, toolOf } from '../agents/index.ts';
import type { Assignment } from '../connectors/index.ts';
import type { Hub } from '../platform/hub.ts';
import type { TaskState } from '../tasks/index.ts';

function declaresFeedback(schema: unknown): boolean {
  return isObject(schema) && isObject(schema.properties) && 'check_feedback' in schema.properties;
}

/**
 * An agent that knows nothing of checks reads only its input, so the reason follows a text that the hub sends to it. Data
 * gets it only in a field that is declared for it. A pull agent is often a plain function, whose text is data too.
 */
function inputWith(input: unknown, redo: Redo, version: AgentVersion): unknown {
  const { connection, inputSchema } = version;
  if (typeof input === 'string') return pullsTasks(connection) || toolOf(connection) ? input : input + redoEnding(redo);
  const hasField = namesItsOutput(connection) && isObject(input) && declaresFeedback(inputSchema);
  return hasField ? { check_feedback: redoInWords(redo), ...input } : input;
}

async function partsWith(hub: Hub, { attempt, task }: TaskState, parts: Part[], redo: Redo): Promise<Part[]> {
  const version = await getVersion(hub, attempt.agent_version_id);
  const input = fromParts(parts);
  const told = inputWith(input, redo, version);
  if (told === input) return parts;
  return (await checkValue(version, 'input', told, task.requester_id)).length === 0 ? toParts(told) : parts;
}

/** The assignment of a try that follows one which failed its check: the request again, with the reason. */
export async function asRedo(hub: Hub, state: TaskState, assignment: Assignment): Promise<Assignment> {
  const { failures, reason: said } = state.task.check_state!;
  const redo = { number: failures, reason: said?.message ?? '' };
  if (state.attempt.answer_seq !== null) return { ...assignment, redo };
  const { message } = assignment;
  const parts = await partsWith(hub, state, message.parts, redo);
  return {
    ...assignment,
    redo,
    message: { ...message, parts },
    postscript: parts === message.parts ? redoInWords(redo) : undefined,
  };
}
