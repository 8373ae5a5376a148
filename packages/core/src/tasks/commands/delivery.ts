import type { Answer } from '@a2a-hub/a2a/replies/answer';
import type { ArtifactChunk, Part } from '@a2a-hub/contracts/content';
import { isFree } from '@a2a-hub/contracts/prices';
import type { TaskError } from '@a2a-hub/contracts/tasks';
import { checkValue, getVersion } from '../../agents/index.ts';
import type { Hub } from '../../platform/hub.ts';
import { threadTurnFor } from '../../platform/thread-turns.ts';
import { withOnlyFilesOf } from '../machine/attachments.ts';
import { changeCheck, checkTermsOf } from '../machine/checks.ts';
import type { Draft } from '../machine/draft.ts';
import { measure } from '../machine/measure.ts';
import { checkedAnswer, readAnswer } from './output.ts';
import { schemaVerdict } from './schema-verdict.ts';
import { chunksSoFar, loadAside } from '../store/content.ts';
import type { Received } from '../machine/settlement.ts';
import { CHECK_FAILED, type Consequence, holdDelivery, recordVerdict, type Verdict } from '../machine/verdicts.ts';
import { showWithheld } from '../machine/withheld.ts';
import { cancel, complete, type Delivery, fail, hearFromAgent, showOutput } from '../machine/work.ts';

/** How the agent ended its work. `explicit` and `cut` are those of its `Reply`. */
type Closing = Omit<Delivery, 'sha256' | 'bytes' | 'selection'> & { explicit?: boolean; cut?: boolean | undefined };

/** The answer in the attempt's output. Throws `output_invalid` or `output_empty`. */
async function answerIn(hub: Hub, draft: Draft, chunks: ArtifactChunk[], closing: Closing): Promise<Answer> {
  const { agent_version_id, agent_tenant_id } = draft.attempt;
  const reply = { chunks, closing: closing.message, lone: closing.lone, explicit: closing.explicit, cut: closing.cut };
  const version = await getVersion(hub, agent_version_id);
  const paid = draft.settlement.amount_micros > 0n || !isFree(version.pricing);
  const terms = { paid, senderId: agent_tenant_id, wanted: checkTermsOf(draft.task).schema };
  return checkedAnswer(version, reply, terms);
}

/** Shows the requester whatever it has not seen of the output. */
async function present(hub: Hub, draft: Draft, closing: Closing): Promise<Delivery> {
  const sent = await chunksSoFar(hub, draft);
  const chunks = draft.attempt.withholds_output ? showWithheld(draft, sent) : sent;
  const { output, selection, added } = await answerIn(hub, draft, chunks, closing);
  if (added) showOutput(draft, added);
  const { agent_tenant_id } = draft.attempt;
  await threadTurnFor(agent_tenant_id, typeof output === 'string' ? output.length : draft.task.content_bytes);
  const measured = measure(output);
  if (closing.message) await threadTurnFor(agent_tenant_id, measured.bytes);
  return Object.assign(measured, closing, { selection });
}

/** Takes the agent's delivery, or throws `output_invalid` or `output_empty`. Unless it has a check, that completes the task. */
export async function deliver(hub: Hub, draft: Draft, closing: Closing): Promise<void> {
  hearFromAgent(draft);
  const { check_state: check, matching } = draft.task;
  if (!check) return complete(draft, await present(hub, draft, closing));

  const { output } = await answerIn(hub, draft, await chunksSoFar(hub, draft), closing);
  await threadTurnFor(draft.attempt.agent_tenant_id, draft.task.content_bytes);
  const { sha256 } = measure(output);
  changeCheck(draft, { tries: check.tries + 1 });
  const verdict = await schemaVerdict(draft.task, output);
  if (verdict.status === 'passed' && check.judge_id) return holdDelivery(draft, toHeld(closing), sha256);
  const next = recordVerdict(draft, verdict);
  if (next === 'deliver') complete(draft, await present(hub, draft, closing));
  // The task's own job can look for another agent, which cannot be done from here.
  else if (next === 'give_up' && matching) holdDelivery(draft, toHeld({}), sha256);
  else if (next === 'give_up') fail(draft, 'failed', CHECK_FAILED);
}

/** A closing is stored in the shape of a message, by which the files in it are found. */
type HeldClosing = Closing & { parts: Part[] };

function toHeld({ message, ...closing }: Closing): HeldClosing {
  return { ...closing, message: message && { ...message, parts: [] }, parts: message?.parts ?? [] };
}

async function heldClosing(hub: Hub, draft: Draft): Promise<Closing> {
  const { parts, message, ...closing } = await loadAside<HeldClosing>(hub, draft, draft.task.check_state!.held!.seq);
  return { ...closing, message: message && { ...message, parts } };
}

/** The output that awaits its verdict, as its judge may be given it. */
export async function heldOutput(hub: Hub, draft: Draft): Promise<unknown> {
  const [chunks, closing] = [await chunksSoFar(hub, draft), await heldClosing(hub, draft)];
  const parts = [...chunks.flatMap(({ artifact }) => artifact.parts), ...(closing.message?.parts ?? [])];
  return withOnlyFilesOf(parts, (await answerIn(hub, draft, chunks, closing)).output);
}

/** Acts on the verdict on a held delivery. After `give_up`, the caller ends the attempt with `CHECK_FAILED`. */
export async function concludeCheck(hub: Hub, draft: Draft, verdict: Verdict): Promise<Consequence> {
  const closing = await heldClosing(hub, draft);
  const next = recordVerdict(draft, verdict);
  if (next === 'deliver') complete(draft, await present(hub, draft, closing));
  return next;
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
  const check = draft.task.check_state;
  // A judge that no guarantee covers shows the requester the output, so that is paid for.
  const isDelivered = check?.held && check.status === 'pending' && !check.covers.judge;
  const received = isDelivered ? present(hub, draft, await heldClosing(hub, draft)) : partialAnswer(hub, draft);
  cancel(draft, await received, error);
}
