import { type Answer, answerOf, type Reply } from '@a2a-hub/a2a/replies/answer';
import { type Content, outputFrom, type Selection } from '@a2a-hub/a2a/replies/selection';
import type { JsonSchema } from '@a2a-hub/contracts/agents';
import { inexactNumbers } from '@a2a-hub/contracts/exact-numbers';
import { say } from '@a2a-hub/contracts/reasons';
import { type AgentVersion, checkValue, namesItsOutput } from '../../agents/index.ts';
import { HubError, invalidField, invalidFields } from '../../platform/errors.ts';
import { parseJson, storableText } from '../../platform/json.ts';

/** The answer in what an agent has sent. Where its listing has no schema, the requester's says what to look for. */
export function readAnswer(
  version: AgentVersion,
  reply: Reply,
  wanted?: JsonSchema,
): Answer & { inexactAt?: string[] | undefined } {
  const explicit = reply.explicit ?? namesItsOutput(version.connection);
  let inexactAt: string[] | undefined;
  // JSON with a number that parsing would change stays text.
  const parseExactly = (text: string): unknown => {
    const value = parseJson(text);
    const inexact = inexactNumbers(text).next().value;
    inexactAt ??= inexact?.path;
    return inexact ? undefined : value;
  };
  const schema = wanted && Object.keys(version.outputSchema ?? {}).length === 0 ? wanted : version.outputSchema;
  const answer = answerOf({ ...reply, explicit }, schema, parseExactly);
  return { inexactAt, ...answer };
}

/** The answer, if it can be delivered. Throws `output_invalid`, or `output_empty` when the task is `paid`. */
export async function checkedAnswer(
  version: AgentVersion,
  reply: Reply,
  { paid, senderId, wanted }: { paid: boolean; senderId: string; wanted?: JsonSchema | undefined },
): Promise<Answer> {
  const answer = readAnswer(version, reply, wanted);
  if (answer.missing && paid) {
    throw new HubError('output_empty', say('output_empty'));
  }
  const errors = await checkValue(version, 'output', answer.output, senderId);
  if (errors.length === 0) return answer;
  if (!answer.inexactAt) throw invalidFields(errors, 'output_invalid');
  throw invalidField(
    storableText(['output', ...answer.inexactAt].join('.'), 300),
    say('inexact_number'),
    'output_invalid',
  );
}

/** The output of a task that has ended. `selection` is the one in the event that ended it. */
export function storedOutput(content: Content, selection: Selection | undefined): unknown {
  return outputFrom(content, selection, parseJson);
}
