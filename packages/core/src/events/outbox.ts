import { HOUR_MS, later, SECOND_MS } from '../platform/clock.ts';
import { isDatabaseAway, prepared, type Transaction } from '../platform/database.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { rowsJson } from '../platform/json.ts';
import { afterCommit } from '../platform/transaction.ts';
import { turnOf } from '../platform/unpaid.ts';
import { JOB_LOCK_MS, keepLocked } from './job-locks.ts';
import { setAsideMark } from './set-aside.ts';

/** Points at an outbox row: "look at this subject". There is one row for each kind and subject. */
export interface JobRef {
  kind: string;
  subject_id: string;
  /** Whose turn it uses. The hub's own jobs have none, and scheduling a job again without one keeps the one it had. */
  tenant_id?: string | null;
}

export interface ScheduledJob extends JobRef {
  /** Replaces the time that was set before. Null clears the job. */
  due_at: Date | null;
}

/**
 * Does whatever is due for the subject, and survives being run twice. It returns when to look again, or null when it
 * is done; a job that was scheduled again meanwhile keeps that time instead. After a throw it is retried with backoff.
 * It calls `stepAside` before it waits for anyone outside the hub, which frees its slot for another job.
 */
export type JobHandler = (hub: Hub, subjectId: string, stepAside: () => void) => Promise<Date | null>;

/** For a job that does little but wait for someone outside the hub. */
export function callingOut(handler: JobHandler): JobHandler {
  return (hub, subjectId, stepAside) => {
    stepAside();
    return handler(hub, subjectId, stepAside);
  };
}

/** A tenant's jobs of one kind wait in one line, and the lines take turns. */
export function lineOf({ kind, tenant_id }: JobRef): string {
  return `${tenant_id ?? ''}/${kind}`;
}

/** A row that was handed to the queue is due again after this long. */
export const REDELIVERY_MS = 8 * SECOND_MS;
/** After this many failures in a row a job is set aside: it is shown to the operator, and tried only once an hour. */
export const TRIES_PER_JOB = 10;

const queueOf = perHub((): { add?: (jobs: JobRef[]) => void } => ({}));

/** Lets this process hand due jobs to the queue right after their commit. `add` never throws: the relay is behind it. */
export function connectQueue(hub: Hub, add: ((jobs: JobRef[]) => void) | undefined): void {
  queueOf(hub).add = add;
}

/** Call it after the commit that scheduled the jobs. Those that are not yet due are left to the relay. */
export function handOver(hub: Hub, jobs: ScheduledJob[]): void {
  const now = hub.clock.now();
  const due = jobs.filter((job) => job.due_at && job.due_at <= now);
  if (due.length > 0)
    queueOf(hub).add?.(due.map(({ kind, subject_id, tenant_id }) => ({ kind, subject_id, tenant_id })));
}

/** Saves the jobs with the change that causes them. */
export async function scheduleJobs(hub: Hub, tx: Transaction, given: ScheduledJob[]): Promise<void> {
  if (given.length === 0) return;
  const jobs = given.map((job) => (job.tenant_id ? { ...job, tenant_id: turnOf(job.tenant_id) } : job));
  await tx.$executeRaw`SELECT schedule_jobs(${rowsJson(jobs)}::jsonb)`;
  afterCommit(tx, () => handOver(hub, jobs));
}

const insertJob = prepared(
  'ensure_job',
  'INSERT INTO outbox (kind, subject_id, tenant_id, due_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING',
);

/** Starts a job that repeats, unless it already has a time. */
export async function ensureJob(hub: Hub, job: JobRef, dueAt = hub.clock.now()): Promise<void> {
  await insertJob(hub, job.kind, job.subject_id, job.tenant_id ?? null, dueAt);
}

const markRelayed = prepared<JobRef>(
  'relay_jobs',
  `UPDATE outbox SET due_at = $2
   WHERE (kind, subject_id) IN (
     SELECT kind, subject_id FROM outbox
     WHERE due_at <= $1 AND (locked_until IS NULL OR locked_until <= $1)
       AND coalesce(tenant_id, '') || '/' || kind <> ALL ($4)
     ORDER BY due_at LIMIT $3 FOR UPDATE SKIP LOCKED)
   RETURNING kind, subject_id, tenant_id`,
);

/** The jobs to queue now, but for those of lines that are full. If the queue loses one, it comes up again. */
export function takeDueJobs(hub: Hub, limit: number, fullLines: string[] = []): Promise<JobRef[]> {
  const now = hub.clock.now();
  return markRelayed(hub, now, later(now, REDELIVERY_MS), limit, fullLines);
}

/** A crash that loses a job's lock or its next time only makes it run again, so neither waits for the disk. */
const WITHOUT_FLUSH = `FROM set_config('synchronous_commit', 'off', true)`;

const lockJob = prepared<{ revision: string; failures: number }>(
  'lock_job',
  `UPDATE outbox SET locked_until = $4 ${WITHOUT_FLUSH}
   WHERE kind = $1 AND subject_id = $2 AND (locked_until IS NULL OR locked_until <= $3)
   RETURNING revision, failures`,
);
const deleteJob = prepared(
  'delete_job',
  'DELETE FROM outbox WHERE kind = $1 AND subject_id = $2 AND revision = $3 RETURNING kind',
);
const unlockJob = prepared<ScheduledJob>(
  'unlock_job',
  `UPDATE outbox SET locked_until = NULL, failures = $5, due_at = CASE WHEN revision = $3 THEN $4 ELSE due_at END,
     set_aside_id = CASE WHEN $5 >= ${TRIES_PER_JOB} THEN coalesce(set_aside_id, $6) END,
     set_aside_at = CASE WHEN $5 >= ${TRIES_PER_JOB} THEN coalesce(set_aside_at, $7) END,
     error = CASE WHEN $5 >= ${TRIES_PER_JOB} THEN coalesce($8, error) END
   ${WITHOUT_FLUSH} WHERE kind = $1 AND subject_id = $2 RETURNING kind, subject_id, tenant_id, due_at`,
);

interface Ending {
  next: Date | null;
  failures: number;
  mark?: ReturnType<typeof setAsideMark>;
}

/** An outage of the database is not the job's fault, and does not count against it. */
function afterFailure(hub: Hub, job: JobRef, earlierFailures: number, error: unknown): Ending {
  const now = hub.clock.now();
  if (isDatabaseAway(error)) {
    hub.log.warn(job, 'a job is waiting for the database');
    return { next: later(now, SECOND_MS), failures: earlierFailures };
  }
  const failures = earlierFailures + 1;
  if (failures >= TRIES_PER_JOB) {
    hub.log.error({ err: error, ...job, failures }, 'a job keeps failing, and is set aside');
    return { next: later(now, HOUR_MS), failures, mark: setAsideMark(hub, error) };
  }
  hub.log.error({ err: error, ...job, failures }, 'a job failed and will run again');
  return { next: later(now, 2 ** earlierFailures * SECOND_MS), failures };
}

/** Runs one job, unless its row is gone or another worker has it. The handler checks what is really due. */
export async function runJob(hub: Hub, job: JobRef, handler: JobHandler, stepAside = (): void => {}): Promise<void> {
  const { kind, subject_id: subjectId } = job;
  const [row] = await lockJob(hub, kind, subjectId, hub.clock.now(), later(hub.clock.now(), JOB_LOCK_MS));
  if (!row) return;

  const letGo = keepLocked(hub, kind, subjectId);
  let ending: Ending;
  try {
    ending = { next: await handler(hub, subjectId, stepAside), failures: 0 };
  } catch (error) {
    ending = afterFailure(hub, job, row.failures, error);
  } finally {
    letGo();
  }
  const { next, failures, mark } = ending;
  if (next === null && (await deleteJob(hub, kind, subjectId, row.revision)).length > 0) return;
  const shown = [mark?.id, mark?.set_aside_at, mark?.error];
  handOver(hub, await unlockJob(hub, kind, subjectId, row.revision, next ?? hub.clock.now(), failures, ...shown));
}
