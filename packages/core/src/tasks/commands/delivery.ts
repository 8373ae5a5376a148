import { ratePicos } from '@a2a-hub/contracts/decimal';
import type { TaskError } from '@a2a-hub/contracts/tasks';
import { checkValue, getVersion } from '../../agents/index.ts';
import type { Hub } from '../../platform/hub.ts';
import { threadTurnFor } from '../../platform/thread-turns.ts';
import type { Draft } from '../machine/draft.ts';
import { measure } from '../machine/measure.ts';
import { checkedAnswer, readAnswer } from './output.ts';
import { chunksSoFar } from '../store/content.ts';
import type { Received } from '../machine/settlement.ts';
import { showWithheld } from '../machine/withheld.ts';
import { cancel, complete, type Delivery, hearFromAgent, showOutput } from '../machine/work.ts';

/** How the agent ended its work. `explicit` and `cut` are those of its `Reply`. */
type Closing = Omit<Delivery, 'sha256' | 'bytes' | 'selection'> & { explicit?: boolean; cut?: boolean | undefined };

/** Completes the task with the answer in its output so far, or throws `output_invalid` or `output_empty`. */
export async function deliver(hub: Hub, draft: Draft, { explicit, cut, ...closing }: Closing): Promise<void> {
  const { agent_version_id, agent_tenant_id, rate, withholds_output } = draft.attempt;
  hearFromAgent(draft);
  const sent = await chunksSoFar(hub, draft);
  const chunks = withholds_output ? showWithheld(draft, sent) : sent;
  const reply = { chunks, closing: closing.message, lone: closing.lone, explicit, cut };
  const version = await getVersion(hub, agent_version_id);
  const terms = { paid: ratePicos(rate) > 0n, senderId: agent_tenant_id };
  const { output, selection, added } = await checkedAnswer(version, reply, terms);
  if (added) showOutput(draft, added);
  await threadTurnFor(agent_tenant_id, typeof output === 'string' ? output.length : draft.task.content_bytes);
  const measured = measure(output);
  if (closing.message) await threadTurnFor(agent_tenant_id, measured.bytes);
  complete(draft, Object.assign(measured, closing, { selection }));
}

/** The part of the answer that the requester has been shown, if it fits the schema. Reasoning and tool calls are none of it. */
async function partialAnswer(hub: Hub, draft: Draft): Promise<Received | null> {
  if (!draft.attempt.has_output || draft.attempt.withholds_output) return null;
  const version = await getVersion(hub, draft.attempt.agent_version_id);
  const { output, missing, selection, added } = readAnswer(version, {
    chunks: await chunksSoFar(hub, draft),
    stopped: true,
  });
  if (missing || added || output === null) return null;
  // In the requester's turn, so that a seller cannot put off a cancellation by using up its own.
  const errors = await checkValue(version, 'output', output, draft.task.requester_id);
  return errors.length > 0 ? null : { ...measure(output), selection };
}

/** Cancels the task, and charges for the part of the answer that has arrived. */
export async function cancelWork(hub: Hub, draft: Draft, error: TaskError | null = null): Promise<void> {
  cancel(draft, await partialAnswer(hub, draft), error);
}
