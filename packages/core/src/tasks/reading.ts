import { hasEnded, needsRequester, type Task, type TaskEvent, type TaskStatus } from '@a2a-hub/contracts/tasks';
import type { LoggedEvent } from '../events/log.ts';
import { type Actor, requireScope } from '../platform/actor.ts';
import { isDatabaseAway, prepared } from '../platform/database.ts';
import { notFound } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import type { TaskEventData } from './draft.ts';
import { followFreshRecord } from './fresh-records.ts';
import { ran, requested } from './parties.ts';
import { loadRecord, readChunk, readMessage, type TaskRecord } from './record.ts';
import { eventView, ownAttempts, taskView } from './view.ts';
import { watchTask } from './watch.ts';

/** Whoever may send or execute a task may read it too. */
async function readableRecord(hub: Hub, actor: Actor, taskId: string): Promise<TaskRecord> {
  requireScope(actor, 'read', 'tasks:send', 'tasks:execute');
  const record = await loadRecord(hub, taskId);
  if (!record) throw notFound('task');
  ownAttempts(actor, record);
  const executes = actor.kind === 'attempt' || record.attempts.some((row) => row.agent_tenant_id === actor.tenantId);
  if (!executes) requireScope(actor, 'read', 'tasks:send');
  else if (!requested(actor, record)) requireScope(actor, 'read', 'tasks:execute');
  return record;
}

export async function getTask(hub: Hub, actor: Actor, taskId: string): Promise<Task> {
  return taskView(actor, await readableRecord(hub, actor, taskId));
}

export function turnIsOver(status: TaskStatus): boolean {
  return hasEnded(status) || needsRequester(status);
}

const selectStatus = prepared<{ status: TaskStatus }>('task_status', 'SELECT status FROM tasks WHERE id = $1');

/** A waiter outlasts a restart of the database: it is woken when the connection is back. */
function unlessAway<Fallback>(fallback: Fallback): (error: unknown) => Fallback {
  return (error) => {
    if (isDatabaseAway(error)) return fallback;
    throw error;
  };
}

/** A task that this process has only just begun to run is hardly changed by another, so the first read can wait. */
const FIRST_LOOK_MS = 200;

/**
 * Answers as soon as the task has ended or needs its requester, or with the task as it is when the signal fires or the
 * time is up. `seen` is the task as the actor has just been shown it.
 */
export async function waitForTask(
  hub: Hub,
  actor: Actor,
  seen: Task,
  signal: AbortSignal,
  timeoutMs?: number,
): Promise<Task> {
  const watch = watchTask(hub, seen.task_id, signal, timeoutMs);
  const fresh = followFreshRecord(hub, seen);
  try {
    if (fresh) await watch.changed(FIRST_LOOK_MS);
    while (!watch.isOver()) {
      const record = fresh?.current();
      // Only an executor is shown a task's children, which a fresh record does not know of.
      if (record && turnIsOver(record.task.status) && !ran(actor, record.attempt)) return taskView(actor, record);
      const [row] = await selectStatus(hub, seen.task_id).catch(unlessAway([]));
      if (row && turnIsOver(row.status)) break;
      await watch.changed();
    }
    return await getTask(hub, actor, seen.task_id);
  } finally {
    fresh?.release();
    watch.stop();
  }
}

interface EventRow extends LoggedEvent<TaskEventData> {
  role: string | null;
  message: string | null;
  chunk: string | null;
}

const EVENTS_PER_READ = 200;
const BYTES_PER_READ = 1_000_000;

/** One read holds a megabyte of content, or one event, so that a slow reader never holds much. */
const selectEvents = prepared<EventRow>(
  'task_events',
  `SELECT * FROM (
     SELECT *, sum(size) OVER (ORDER BY seq) - size AS size_before FROM (
       SELECT e.*, m.role, m.content AS message, c.content AS chunk,
         coalesce(octet_length(m.content), octet_length(c.content), 0) AS size
       FROM events e
       LEFT JOIN messages m ON m.task_id = e.subject_id AND m.seq = e.seq AND m.seq > $2
       LEFT JOIN artifact_chunks c ON c.task_id = e.subject_id AND c.seq = e.seq AND c.seq > $2
       WHERE e.subject_id = $1 AND e.seq > $2 ORDER BY e.seq LIMIT ${EVENTS_PER_READ}) AS next) AS sized
   WHERE size_before < ${BYTES_PER_READ} ORDER BY seq`,
);

function streamedEvent(row: EventRow): TaskEvent {
  const content = row.role && row.message ? readMessage({ role: row.role, content: row.message }) : undefined;
  return {
    ...eventView(row, content),
    ...(content && { content }),
    ...(row.chunk && { chunk: readChunk({ content: row.chunk }) }),
  };
}

/** Who is reading, reduced to what each event must be checked against. */
interface Reader {
  /** Null reads everything. */
  agentIds: Set<string> | null;
  /** The task's last event when the reading began. */
  lastSeq: number;
  ended: boolean;
}

async function* eventsAfter(
  hub: Hub,
  taskId: string,
  reader: Reader,
  afterSeq: number,
  signal: AbortSignal,
): AsyncGenerator<TaskEvent> {
  const watch = watchTask(hub, taskId, signal);
  let { ended } = reader;
  let position = afterSeq;
  try {
    while (!signal.aborted) {
      const rows = await selectEvents(hub, taskId, position).catch(unlessAway(null));
      if (rows?.length === 0 && ended) return;
      if (!rows?.length) await watch.changed();
      for (let row = rows?.shift(); row; row = rows?.shift()) {
        position = row.seq;
        const visible = reader.agentIds?.has(row.data.agent_id) ?? true;
        // For an executor, the task also ends when it passes to another.
        ended ||= hasEnded(row.data.status) || (!visible && row.seq > reader.lastSeq);
        if (visible) yield streamedEvent(row);
      }
    }
  } finally {
    watch.stop();
  }
}

/**
 * The task's events after number `afterSeq`, with their content, in order and without a gap, until the task has
 * ended or the signal fires. Access is checked before this returns.
 */
export async function followTask(
  hub: Hub,
  actor: Actor,
  taskId: string,
  afterSeq: number,
  signal: AbortSignal,
): Promise<AsyncGenerator<TaskEvent>> {
  const record = await readableRecord(hub, actor, taskId);
  const own = ownAttempts(actor, record);
  const agentIds = own && new Set(record.attempts.filter(({ number }) => own.has(number)).map((row) => row.agent_id));
  const ended = record.task.completed_at !== null || own?.has(record.task.last_attempt) === false;
  const lastSeq = record.task.last_seq;
  return eventsAfter(hub, taskId, { agentIds, lastSeq, ended }, Math.min(afterSeq, lastSeq), signal);
}
