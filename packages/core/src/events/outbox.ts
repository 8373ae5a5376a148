import { later, MINUTE_MS, SECOND_MS } from '../platform/clock.ts';
import { prepared, type Transaction } from '../platform/database.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { rowsJson } from '../platform/json.ts';
import { afterCommit } from '../platform/transaction.ts';

/** Points at an outbox row: "look at this subject". There is one row for each kind and subject. */
export interface JobRef {
  kind: string;
  subject_id: string;
}

export interface ScheduledJob extends JobRef {
  /** Replaces the time that was set before. Null clears the job. */
  due_at: Date | null;
}

/**
 * Does whatever is due for the subject, and survives being run twice. It returns when to look again, or null when it
 * is done; a job that was scheduled again meanwhile keeps that time instead. After a throw it is retried with backoff.
 */
export type JobHandler = (hub: Hub, subjectId: string) => Promise<Date | null>;

/** A row that was handed to the queue, or whose handler died, is due again after this long. */
export const REDELIVERY_MS = 8 * SECOND_MS;

const queueOf = perHub((): { add?: (jobs: JobRef[]) => void } => ({}));

/** Lets this process hand due jobs to the queue right after their commit. `add` never throws: the relay is behind it. */
export function connectQueue(hub: Hub, add: ((jobs: JobRef[]) => void) | undefined): void {
  queueOf(hub).add = add;
}

/** Call it after the commit that scheduled the jobs. Those that are not yet due are left to the relay. */
export function handOver(hub: Hub, jobs: ScheduledJob[]): void {
  const now = hub.clock.now();
  const due = jobs.filter((job) => job.due_at && job.due_at <= now);
  if (due.length > 0) queueOf(hub).add?.(due.map(({ kind, subject_id }) => ({ kind, subject_id })));
}

/** Saves the jobs with the change that causes them. */
export async function scheduleJobs(hub: Hub, tx: Transaction, jobs: ScheduledJob[]): Promise<void> {
  if (jobs.length === 0) return;
  await tx.$executeRaw`SELECT schedule_jobs(${rowsJson(jobs)}::jsonb)`;
  afterCommit(tx, () => handOver(hub, jobs));
}

/** Starts a job that repeats for good, unless it already has a time. */
export async function ensureJob(hub: Hub, job: JobRef): Promise<void> {
  await hub.db.outbox.createMany({ data: { ...job, due_at: hub.clock.now() }, skipDuplicates: true });
}

const markRelayed = prepared<JobRef>(
  'relay_jobs',
  `UPDATE outbox SET due_at = $2
   WHERE (kind, subject_id) IN (
     SELECT kind, subject_id FROM outbox
     WHERE due_at <= $1 AND (locked_until IS NULL OR locked_until <= $1)
     ORDER BY due_at LIMIT $3 FOR UPDATE SKIP LOCKED)
   RETURNING kind, subject_id`,
);

/** The jobs to put on the queue now. If the queue loses one, it comes up again. */
export function takeDueJobs(hub: Hub, limit: number): Promise<JobRef[]> {
  const now = hub.clock.now();
  return markRelayed(hub, now, later(now, REDELIVERY_MS), limit);
}

const lockJob = prepared<{ revision: string; failures: number }>(
  'lock_job',
  `UPDATE outbox SET locked_until = $4
   WHERE kind = $1 AND subject_id = $2 AND (locked_until IS NULL OR locked_until <= $3)
   RETURNING revision, failures`,
);
const extendLock = prepared(
  'extend_job_lock',
  'UPDATE outbox SET locked_until = $3 WHERE kind = $1 AND subject_id = $2 AND locked_until IS NOT NULL',
);
const deleteJob = prepared(
  'delete_job',
  'DELETE FROM outbox WHERE kind = $1 AND subject_id = $2 AND revision = $3 RETURNING kind',
);
const unlockJob = prepared<ScheduledJob>(
  'unlock_job',
  `UPDATE outbox SET locked_until = NULL, failures = $5, due_at = CASE WHEN revision = $3 THEN $4 ELSE due_at END
   WHERE kind = $1 AND subject_id = $2 RETURNING kind, subject_id, due_at`,
);

/** Runs one job, unless its row is gone or another worker has it. The handler checks what is really due. */
export async function runJob(hub: Hub, job: JobRef, handler: JobHandler): Promise<void> {
  const { kind, subject_id: subjectId } = job;
  const lockEnd = (): Date => later(hub.clock.now(), REDELIVERY_MS);
  const [row] = await lockJob(hub, kind, subjectId, hub.clock.now(), lockEnd());
  if (!row) return;

  // A renewal that fails only lets another worker run the job too, which every handler survives.
  const renewal = setInterval(
    () => void extendLock(hub, kind, subjectId, lockEnd()).catch(() => {}),
    REDELIVERY_MS / 3,
  );
  let next: Date | null;
  let failures = 0;
  try {
    next = await handler(hub, subjectId);
  } catch (error) {
    failures = row.failures + 1;
    next = later(hub.clock.now(), Math.min(2 ** row.failures * SECOND_MS, 5 * MINUTE_MS));
    hub.log.error({ err: error, ...job, failures }, 'a job failed and will run again');
  } finally {
    clearInterval(renewal);
  }
  if (next === null && (await deleteJob(hub, kind, subjectId, row.revision)).length > 0) return;
  handOver(hub, await unlockJob(hub, kind, subjectId, row.revision, next ?? hub.clock.now(), failures));
}
