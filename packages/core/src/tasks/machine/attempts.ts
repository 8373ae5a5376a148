import { say } from '@a2a-hub/contracts/reasons';
import type { TaskError } from '@a2a-hub/contracts/tasks';
import { type Listing, pullsTasks } from '../../agents/index.ts';
import { later, SECOND_MS } from '../../platform/clock.ts';
import { HubError } from '../../platform/errors.ts';
import { type Ask, fundOrAsk, grantApproval, NO_TENANT } from './approval.ts';
import { isGuaranteed, shownError } from './checks.ts';
import { addEvent, type Draft, setStatus, type TaskEventData } from './draft.ts';
import { outcomeOf } from './outcomes.ts';
import { makeUpForQueue } from './queue-time.ts';
import { fund, type Funding } from './settlement.ts';
import type { AttemptRow, TaskRow } from './state.ts';
import { NEXT_JOB, STOP_JOB } from './timers.ts';

/** An agent, on the terms on which it can be hired for a task. */
export interface Offer extends Funding {
  listing: Listing;
  feeBps: number;
  /** Set when the hire must first be approved. */
  ask?: Ask | undefined;
}

/** How long a pull agent that the hub chose has to claim the task, before the hub looks for another. */
export const PULL_PATIENCE_MS = 30 * SECOND_MS;

export class AgentIsFull extends HubError {
  constructor() {
    super('agent_unavailable', say('agent_at_capacity'));
  }
}

const UNSTARTED = {
  status: 'queued',
  upstream_task_id: null,
  answer_seq: null,
  lease_id: null,
  lease_until: null,
  has_output: false,
  error: null,
  started_at: null,
  ended_at: null,
} satisfies Partial<AttemptRow>;

/** The first try by the offer's agent. */
export function attemptOn(
  task: TaskRow,
  { listing, feeBps, ask, check }: Offer,
  place: Pick<AttemptRow, 'number' | 'assignment' | 'message_id'>,
  now: Date,
): AttemptRow {
  const { id, pricing, maxConcurrency, connection, partialOutput } = listing.version;
  const pull = pullsTasks(connection);
  const pullDue = task.matching && later(now, PULL_PATIENCE_MS);
  return {
    task_id: task.id,
    requester_id: task.requester_id,
    agent_id: listing.id,
    agent_tenant_id: ask ? NO_TENANT : listing.tenantId,
    agent_version_id: id,
    price_model: pricing.model,
    rate: pricing.rate,
    unit_price:
      pricing.model === 'per_unit' ? { unit: pricing.unit, minimum: pricing.minimum, tiers: pricing.tiers } : null,
    currency: pricing.currency,
    fee_bps: feeBps,
    max_concurrency: maxConcurrency,
    pull,
    withholds_output: partialOutput && !isGuaranteed(check) && task.judging !== 'sealed' ? null : true,
    upstream_context_id: null,
    due_at: ask ? null : pull ? pullDue : now,
    retries: 0,
    created_at: now,
    ...UNSTARTED,
    ...place,
  };
}

/** The counter of an agent's started attempts, kept only while it has a `max_concurrency`. */
function runningKey(attempt: AttemptRow): string {
  return `running:${attempt.agent_id}`;
}

/** Marks the attempt as begun. The commit throws `AgentIsFull` when the agent has no room. */
export function startAttempt(draft: Draft, { capped }: { capped: boolean }): void {
  const { attempt, task } = draft;
  if (attempt.started_at) return;
  makeUpForQueue(draft);
  attempt.due_at = null;
  attempt.status = 'running';
  attempt.started_at = draft.now;
  if (attempt.max_concurrency !== null) {
    draft.counters.push({ key: runningKey(attempt), delta: 1n, cap: capped ? BigInt(attempt.max_concurrency) : null });
    draft.refusals.set(runningKey(attempt), () => new AgentIsFull());
  }
  if (task.status === 'working') return;
  setStatus(draft, 'working');
  addEvent(draft, 'task.working');
}

/** Gives a worker, or a copy of a pull agent, the sole right to act on the attempt until the lease ends. */
export function claimAttempt(draft: Draft, leaseId: string, leaseMs: number): void {
  const { attempt, now } = draft;
  if (attempt.ended_at || (attempt.lease_until && attempt.lease_until > now)) {
    throw new HubError('lease_lost', 'The task has ended, or another worker has it. Claim another.');
  }
  attempt.lease_id = leaseId;
  attempt.lease_until = later(now, leaseMs);
  startAttempt(draft, { capped: true });
  attempt.due_at = null;
}

/** Ends the lease. The hub calls the agent again at `dueAt`. */
export function releaseLease({ attempt }: Draft, dueAt: Date | null): void {
  attempt.lease_id = null;
  attempt.lease_until = null;
  attempt.due_at = dueAt;
}

/** Returns what the event that reports the end should carry. */
export function endAttempt(
  draft: Draft,
  status: AttemptRow['status'],
  error: TaskError | null,
): Partial<TaskEventData> {
  const { attempt, now } = draft;
  // An attempt whose delivery awaited a verdict has ended once already.
  const [wasRunning, ended_at] = [attempt.ended_at === null, attempt.ended_at ?? now];
  Object.assign(attempt, { status, error, ended_at, due_at: null, lease_id: null, lease_until: null });
  if (wasRunning && attempt.started_at && attempt.max_concurrency !== null) {
    draft.counters.push({ key: runningKey(attempt), delta: -1n });
    draft.jobs.push({ kind: NEXT_JOB, subject_id: attempt.agent_id, tenant_id: attempt.agent_tenant_id, due_at: now });
  }
  return {
    duration_ms: attempt.started_at ? ended_at.getTime() - attempt.started_at.getTime() : undefined,
    ...(error && { error }),
  };
}

/** For an attempt that the hub ends while its agent may still be working. */
export function tellAgentToStop({ jobs, now }: Draft, attempt: AttemptRow): void {
  if (attempt.pull || attempt.status === 'completed' || (!attempt.started_at && attempt.retries === 0)) return;
  const subject_id = `${attempt.task_id}.${attempt.number}`;
  jobs.push({ kind: STOP_JOB, subject_id, tenant_id: attempt.requester_id, due_at: now });
}

function replaceAttempt(draft: Draft, outcome: 'failed' | 'rejected', error: TaskError, next: AttemptRow): void {
  // An agent fails a task once, however often it was retried.
  const verdict = next.agent_id !== draft.attempt.agent_id && outcomeOf(draft, outcome, error, draft.now);
  addEvent(draft, 'task.attempt_failed', { ...endAttempt(draft, outcome, shownError(draft, error)), ...verdict });
  makeUpForQueue(draft);
  draft.replaced.push(draft.attempt);
  draft.attempt = next;
  draft.task.last_attempt = next.number;
}

/** Sends the task to the same agent again, on the same terms. Its new artifacts replace the earlier ones. */
export function retryAttempt(draft: Draft, error: TaskError, dueAt: Date): void {
  const { attempt, now } = draft;
  replaceAttempt(draft, 'failed', error, {
    ...attempt,
    ...UNSTARTED,
    number: attempt.number + 1,
    // The copy of a pull agent that lost the lease must not be able to deliver.
    assignment: attempt.assignment + Number(attempt.pull),
    retries: attempt.retries + 1,
    due_at: attempt.pull ? draft.task.matching && later(now, PULL_PATIENCE_MS) : dueAt,
    created_at: now,
  });
}

/** Gives the same agent another try, as a new message. Its last try's token can deliver nothing more. */
export function redoAttempt(draft: Draft, error: TaskError): void {
  const { attempt, task, now } = draft;
  const number = attempt.number + 1;
  replaceAttempt(draft, 'failed', error, {
    ...attempt,
    ...UNSTARTED,
    number,
    assignment: attempt.assignment + 1,
    message_id: attempt.message_id.replace(/-\w+$/, `-redo${number}$&`),
    retries: 0,
    due_at: attempt.pull ? task.matching && later(now, PULL_PATIENCE_MS) : now,
    created_at: now,
  });
}

/** Passes the task to another agent: the old hold ends and a new one opens, under the same settlement. */
export function failOver(draft: Draft, outcome: 'failed' | 'rejected', error: TaskError, offer: Offer): void {
  const { task, attempt } = draft;
  const place = { number: attempt.number + 1, assignment: attempt.assignment + 1, message_id: attempt.message_id };
  replaceAttempt(draft, outcome, error, attemptOn(task, offer, place, draft.now));
  task.matching &&= { ...task.matching, exclude: [...task.matching.exclude, attempt.agent_id] };
  task.type = task.matching?.skill ?? offer.listing.version.skillTags[0] ?? '';
  task.executor_id = offer.listing.id;
  task.executor_tenant_id = draft.attempt.agent_tenant_id;
  task.status_message_seq = null;
  task.credentials = null;
  addEvent(draft, 'task.reassigned');
  fundOrAsk(draft, offer);
}

/** Hires the agent that the task has waited for, on today's terms. */
export function hireApproved(draft: Draft, offer: Offer): void {
  const { number, assignment, message_id, upstream_context_id } = draft.attempt;
  const hired = attemptOn(draft.task, offer, { number, assignment, message_id }, draft.now);
  draft.attempt = { ...hired, upstream_context_id };
  draft.task.executor_tenant_id = hired.agent_tenant_id;
  grantApproval(draft, 'submitted');
  fund(draft, offer);
}
