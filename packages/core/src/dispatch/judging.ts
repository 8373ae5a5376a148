/** Sees a held delivery through its judge. Each step is one commit of the checked task, so any worker can take the next. */
import type { Case } from '@a2a-hub/contracts/checks';
import { fromParts } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type Said, saidOf, say } from '@a2a-hub/contracts/reasons';
import { judgeOffer, type Need, needOfTask, type TryFailover, withFailover } from '../hiring/index.ts';
import { type Actor, SYSTEM } from '../platform/actor.ts';
import { withWorkMemory } from '../platform/answer-memory.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { withTrialRaces } from '../pricing/index.ts';
import {
  changeCheck,
  changeTask,
  CHECK_FAILED,
  checkTermsOf,
  concludeCheck,
  type Draft,
  estimatedBytes,
  heldOutput,
  hireJudge,
  loadMessage,
  loadState,
  openTask,
  REQUEST_SEQ,
  type TaskRow,
  type TaskState,
  taskView,
  turnIsOver,
  type Verdict,
  wakeTime,
  withOnlyFilesOf,
  withRecord,
} from '../tasks/index.ts';
import { giveUp } from './faults.ts';
import { readRuling } from './rulings.ts';

const unavailable = (reason: Said): Verdict => ({ status: 'unavailable', reason });

/** The judge is hired in the name of whoever sent the checked task. */
function senderOf({ actor, requester_id }: TaskRow): Actor {
  const colon = actor.indexOf(':');
  const [kind, id] = [actor.slice(0, colon) as Actor['kind'], actor.slice(colon + 1)];
  return { kind, id, tenantId: requester_id, scopes: ['read'] };
}

async function caseOf(hub: Hub, draft: Draft): Promise<Case> {
  const { task } = draft;
  const output = await heldOutput(hub, draft);
  const request = await withWorkMemory(hub, task.requester_id, task.input_bytes, () =>
    loadMessage(hub, task.id, REQUEST_SEQ),
  );
  const parts = request?.parts ?? [];
  const criteria = withOnlyFilesOf([], checkTermsOf(task).criteria ?? null);
  const data = { input: withOnlyFilesOf(parts, fromParts(parts)), output, criteria };
  const mayBeLarge = estimatedBytes(task) > LIMITS.bodyBytes / 8;
  if (mayBeLarge && Buffer.byteLength(JSON.stringify(data)) > LIMITS.bodyBytes) {
    throw new HubError('too_large', say('case_too_large'));
  }
  return data;
}

/** The change that makes the judge's task. It is a child of the checked task, and so is canceled if that one ends. */
async function judgesTask(hub: Hub, draft: Draft, terms: Need): Promise<Draft> {
  const { task, attempt, now } = draft;
  const { judge_id, per_try_micros, covers } = task.check_state!;
  const [sender, data] = [senderOf(task), await caseOf(hub, draft)];
  const need = { ...terms, budget: { micros: BigInt(per_try_micros), currency: task.currency } };
  const offer = await judgeOffer(hub, need, judge_id!, data);
  const fields = {
    requester_id: task.requester_id,
    type: offer.listing.version.skillTags[0] ?? '',
    budget_micros: need.budget.micros,
    currency: task.currency,
    acceptance: 'instant' as const,
    matching: null,
    project_id: task.project_id,
    parent_task_id: task.id,
    parent_assignment: attempt.assignment,
    judging: covers.judge ? ('sealed' as const) : ('open' as const),
    deadline: task.deadline,
    callback_url: null,
    metadata: null,
    on_behalf_of: task.on_behalf_of,
    extensions: [],
    output_modes: null,
  };
  const judge = openTask(
    sender,
    now,
    { fields, contextId: undefined, message: { parts: [{ data }] }, mandate: null },
    offer,
  );
  judge.task.traceparent = task.traceparent;
  return judge;
}

/** Null while the judge is at work. */
async function verdictOf(hub: Hub, { task }: TaskState, isLate: boolean): Promise<Verdict | null> {
  const { status } = task;
  if (status === 'completed') {
    return readRuling(await withRecord(hub, task.id, (record) => taskView(SYSTEM, record).output));
  }
  if (isLate) return unavailable(say('judge_late'));
  if (!turnIsOver(status) || task.error?.code === 'project_closed') return null;
  return unavailable(task.completed_at ? say('judge_ended', { status }) : say('judge_asked'));
}

/** A task whose parent or project has ended is about to be canceled, and must not be delivered unchecked meanwhile. */
function unlessEnded(error: unknown): null {
  if (error instanceof HubError && error.status < 429) return null;
  throw error;
}

/** Hires the judge, or reads what it has said. `refusal` is why an earlier try at hiring it was refused. */
async function nextVerdict(hub: Hub, draft: Draft, refusal: Said | undefined): Promise<Verdict | null> {
  const { held, spent_micros } = draft.task.check_state!;
  const isLate = draft.now >= draft.task.deadline;
  if (!held?.judge_task_id) {
    if (refusal ?? isLate) return unavailable(refusal ?? say('judge_late'));
    const terms = await needOfTask(hub, draft.task).catch(unlessEnded);
    if (terms) hireJudge(draft, await judgesTask(hub, draft, terms));
    else draft.attempt.due_at = null;
    return null;
  }
  const judge = (await loadState(hub, held.judge_task_id))!;
  const verdict = await verdictOf(hub, judge, isLate);
  if (verdict && judge.task.completed_at)
    changeCheck(draft, { spent_micros: spent_micros + Number(judge.settlement.amount_micros) });
  return verdict;
}

async function decide(hub: Hub, draft: Draft, tryFailover: TryFailover, refusal?: Said): Promise<void> {
  const check = draft.task.check_state;
  if (!check?.held) return;
  if (check.status === 'pending') {
    const verdict = await nextVerdict(hub, draft, refusal);
    if (!verdict || (await concludeCheck(hub, draft, verdict)) !== 'give_up') return;
  }
  await giveUp(draft, tryFailover, 'failed', CHECK_FAILED);
}

/** Takes the next step of a task that awaits its verdict, and returns when to look again. */
export async function tendCheck(hub: Hub, taskId: string): Promise<Date | null> {
  const step = (refusal?: Said): Promise<TaskState> =>
    withFailover(hub, (tryFailover) =>
      changeTask(hub, SYSTEM, taskId, (draft) => decide(hub, draft, tryFailover, refusal)),
    );
  const state = await withTrialRaces(step).catch((cause: unknown) => {
    if (!(cause instanceof HubError) || cause.status >= 429) throw cause;
    return step(cause.why?.code === 'at_field' ? saidOf(cause.members.errors![0]!) : say('judge_unusable', { cause }));
  });
  return wakeTime(state);
}
