import { setTimeout as sleep } from 'node:timers/promises';
import type { Credentials } from '@a2a-hub/contracts/caller';
import type { MessageContent } from '@a2a-hub/contracts/content';
import { type Said, saidOf, say } from '@a2a-hub/contracts/reasons';
import { type Room, withRoom } from '../files/index.ts';
import { withFailover, withOffers } from '../hiring/index.ts';
import { later, SECOND_MS } from '../platform/clock.ts';
import { isDatabaseAway } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import {
  assignmentId,
  attemptActor,
  changeTask,
  type Draft,
  expire,
  loadState,
  type TaskState,
  tellAgentToStop,
} from '../tasks/index.ts';
import { assignmentOf } from './assignment.ts';
import { type Batch, inBatches } from './batches.ts';
import { type Report, stepsFor } from '../connectors/index.ts';
import { meetFault } from './faults.ts';
import { DELIVERY_GRACE_MS, graceEnd } from './grace.ts';
import { mergeReports, paceAfter, UNMERGED_EVENTS } from './merging.ts';
import { applyReport, endExchange, type Exchange, type Market } from './reports.ts';

/** An attempt that this process has leased. */
export interface Run {
  leaseId: string;
  /** As of the latest commit that this run knows of. */
  state: TaskState;
  /** Stops the call: at the deadline, when the lease is lost, and at shutdown. */
  controller: AbortController;
  beganAt: Date;
  stopAt: Date;
  /** The process is shutting down, and leaves the attempt to another worker. */
  isLeft: boolean;
}

const REFUSED_OUTPUT = ['output_empty', 'too_large'];
const DATABASE_RETRY_MS = 500;
/** A stream is not read while its commit waits for the database, so it gets this long to catch up afterwards. */
const CATCH_UP_MS = 3 * SECOND_MS;
const STOP_TIMEOUT_MS = 10 * SECOND_MS;
const OWN_FAULT = { reason: say('answer_unprocessable') };

/** The attempt has ended or has passed to another worker, so this run has nothing more to say. */
class LeaseLost extends Error {
  readonly state: TaskState;

  constructor(state: TaskState) {
    super();
    this.state = state;
  }
}

/** Keeps what an agent has said through an outage of the database, however far past the deadline that lasts. */
async function waitForDatabase(hub: Hub, run: Run, error: unknown): Promise<void> {
  const now = hub.clock.now();
  const hasTime = now < run.state.task.deadline || graceEnd(hub, run.state, DELIVERY_GRACE_MS) !== null;
  if (!isDatabaseAway(error) || run.isLeft || !hasTime) throw error;
  if (later(now, CATCH_UP_MS) > run.stopAt) run.stopAt = later(now, CATCH_UP_MS);
  await sleep(DATABASE_RETRY_MS);
}

/** Commits under the run's lease. `endsLease` says that the change, once written, leaves the run without it. */
async function commitUnderLease(
  hub: Hub,
  run: Run,
  { endsLease }: { endsLease: boolean },
  decide: (draft: Draft, market: Market) => Promise<void>,
): Promise<void> {
  const actor = attemptActor(assignmentId(run.state.attempt));
  for (let uncertain = false; ; uncertain = true) {
    try {
      run.state = await withFailover(hub, (tryFailover) =>
        withOffers(hub, (receiveOffer) =>
          changeTask(hub, actor, run.state, (draft) => {
            // A commit whose answer was lost may have been written, and must not be written twice.
            const mayRepeat = uncertain && !endsLease && draft.before?.task.version !== run.state.task.version;
            if (mayRepeat || draft.attempt.lease_id !== run.leaseId) throw new LeaseLost(draft);
            return decide(draft, { tryFailover, receiveOffer });
          }),
        ),
      );
      return;
    } catch (error) {
      await waitForDatabase(hub, run, error);
    }
  }
}

/** A call that an outage kept from being heard leaves the verdict to the task's timer, unless it was the last look. */
function hasRunOut(hub: Hub, run: Run, draft: Draft): boolean {
  const { deadline } = draft.task;
  return draft.now >= deadline && (run.beganAt >= deadline || graceEnd(hub, draft, DELIVERY_GRACE_MS) === null);
}

/** Null unless it is the agent's own reports that were refused. */
function failureOf(cause: HubError, reports: Report[]): { code: string; reason: Said } | null {
  const { code } = cause;
  if (code === 'output_invalid') return { code, reason: say('output_invalid', { cause }) };
  if (REFUSED_OUTPUT.includes(code)) return { code, reason: saidOf(cause) };
  const isOfOffer = code === 'validation_failed' && reports.some(({ kind }) => kind === 'offer');
  return isOfOffer ? { code: 'offer_invalid', reason: say('offer_unusable', { cause }) } : null;
}

async function commitBatch(hub: Hub, run: Run, exchange: Exchange, { items, last }: Batch<Report>): Promise<void> {
  const applyAll = async (draft: Draft, reports: Report[], market: Market): Promise<void> => {
    const leased = (): boolean => draft.attempt.lease_id === run.leaseId;
    for (const report of reports) if (leased()) await applyReport(hub, draft, exchange, report, market);
    if (!last || !leased()) return;
    if (hasRunOut(hub, run, draft)) expire(draft);
    else endExchange(draft, exchange, run.controller.signal.aborted);
  };
  try {
    await commitUnderLease(hub, run, { endsLease: last }, (draft, market) => applyAll(draft, items, market));
  } catch (error) {
    const failure = error instanceof HubError && failureOf(error, items);
    if (!failure) throw error;
    // Nothing of the refused batch is kept, so the requester never sees output that fails the schema.
    const accepted = items.filter((report) => report.kind === 'accepted');
    await commitUnderLease(hub, run, { endsLease: true }, (draft, market) => {
      if (failure.code === 'too_large' || failure.code === 'offer_invalid') tellAgentToStop(draft, draft.attempt);
      return applyAll(draft, [...accepted, { kind: 'failed', ...failure }], market);
    });
  }
}

/** An agent that refuses a call with the requester's credentials may mean those, and not its owner's. */
function blamingCredentials(reports: Report[], credentials: Credentials): Report[] {
  return reports.map((report) =>
    report.kind === 'failed' && report.reason.why?.code === 'credentials_refused'
      ? { ...report, reason: say('forwarded_refused', { names: Object.keys(credentials).join(', ') }) }
      : report,
  );
}

async function callAndCommit(hub: Hub, run: Run, room: Room, request?: MessageContent): Promise<void> {
  const { attempt } = run.state;
  const step = attempt.answer_seq !== null ? 'answer' : attempt.upstream_task_id !== null ? 'follow' : 'send';
  const exchange: Exchange = { step, answerSeq: attempt.answer_seq, asked: false };
  const steps = await stepsFor(hub, attempt.agent_version_id);
  const assignment = await assignmentOf(hub, run.state, request, step === 'follow' ? undefined : room);
  let upstreamTaskId: string | undefined;
  try {
    const reports = steps[step](hub, assignment, run.controller.signal);
    // Counted here, since output that is withheld becomes events only at delivery.
    let events = run.state.task.last_seq;
    for await (const batch of inBatches(reports, () => paceAfter(events))) {
      if (events >= UNMERGED_EVENTS) batch.items = mergeReports(batch.items);
      if (assignment.requester.credentials)
        batch.items = blamingCredentials(batch.items, assignment.requester.credentials);
      events += batch.items.length;
      const accepted = batch.items.find((report) => report.kind === 'accepted');
      upstreamTaskId ??= accepted?.upstreamTaskId;
      if (accepted?.answerSeq) {
        // The run's own state is from before the answer.
        exchange.answerSeq = accepted.answerSeq;
        run.state = (await loadState(hub, run.state.task.id)) ?? run.state;
      }
      await commitBatch(hub, run, exchange, batch);
      if (run.state.attempt.lease_id !== run.leaseId) return;
    }
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error;
    // The task was stopped before the agent had named its own task, so the job that tells the agent could not.
    const { status, upstream_task_id: known } = error.state.attempt;
    if (upstreamTaskId && known === null && (status === 'canceled' || status === 'failed')) {
      const upstream = { ...assignment.upstream, taskId: upstreamTaskId };
      await steps.cancel(hub, { ...assignment, upstream }, AbortSignal.timeout(STOP_TIMEOUT_MS));
    }
  }
}

/** Makes the call that the leased attempt is due for, and commits what the agent says as it says it. */
export async function runExchange(hub: Hub, run: Run, request?: MessageContent): Promise<void> {
  const { requester_id: requesterId, agent_tenant_id: ownerId } = run.state.attempt;
  try {
    await withRoom(hub, { requesterId, ownerId }, run.controller.signal, (room) =>
      callAndCommit(hub, run, room, request),
    );
  } catch (error) {
    if (isDatabaseAway(error)) throw error;
    hub.log.error({ err: error, task_id: run.state.task.id }, "could not process an agent's answer");
    // The same answer may fail each time, so this counts as a try, and the task still reaches an end.
    await commitUnderLease(hub, run, { endsLease: true }, (draft, { tryFailover }) =>
      meetFault(draft, tryFailover, OWN_FAULT),
    );
  }
}
