import { hasEnded, needsRequester, type Task, type TaskEvent, type TaskStatus } from '@a2a-hub/contracts/tasks';
import { type Actor, requireScope } from '../../platform/actor.ts';
import { type AnswerMemory, NoRoom, SMALL_CONTENT_BYTES } from '../../platform/answer-memory.ts';
import { isDatabaseAway } from '../../platform/database.ts';
import type { Hub } from '../../platform/hub.ts';
import { addressed, addresserFor, holdsFiles } from './addresses.ts';
import { answerWith, existingOutline, readerOf } from './answering.ts';
import { isSealedFor } from './check.ts';
import { BYTES_AT_HAND, followFreshEvents } from '../store/fresh-events.ts';
import { followFreshRecord } from '../store/fresh-records.ts';
import { ran, requested } from '../commands/parties.ts';
import { loadEventsAfter, readChunk, readMessage } from '../store/content.ts';
import type { TaskContent } from '../store/log-rows.ts';
import type { TaskOutline } from '../store/record.ts';
import { loadState, loadStatus } from '../store/states.ts';
import { mapAttachedIn } from '../machine/attachments.ts';
import { eventView, ownAttempts, taskView } from './task.ts';
import { watchTask } from '../store/watch.ts';
import { awaitsApproval } from '../machine/approval.ts';
import type { TaskLogEvent } from '../machine/draft.ts';
import type { ChunkRow, MessageRow } from '../machine/state.ts';

const NO_CONTENT = { messages: [], chunks: [], events: [] };

/** Whoever may send or execute a task may read it too. */
async function readableOutline(hub: Hub, actor: Actor, taskId: string, contentUpToBytes = 0): Promise<TaskOutline> {
  requireScope(actor, 'read', 'tasks:send', 'tasks:execute');
  const outline = await existingOutline(hub, taskId, contentUpToBytes);
  ownAttempts(actor, outline);
  const executes = actor.kind === 'attempt' || outline.attempts.some((row) => row.agent_tenant_id === actor.tenantId);
  if (!executes) requireScope(actor, 'read', 'tasks:send');
  else if (!requested(actor, outline)) requireScope(actor, 'read', 'tasks:execute');
  return outline;
}

export async function getTask(hub: Hub, actor: Actor, taskId: string): Promise<Task> {
  return answerWith(hub, actor, await readableOutline(hub, actor, taskId, SMALL_CONTENT_BYTES));
}

/** Where a task stands, as one actor sees it. */
export interface Glance extends Pick<Task, 'task_id' | 'executor_id' | 'context_id'> {
  turnIsOver: boolean;
  awaitsApproval: boolean;
  lastEventId: number;
}

/** Checks that the actor may read the task, and reads none of its content. */
export async function glanceAtTask(hub: Hub, actor: Actor, taskId: string): Promise<Glance> {
  const outline = await readableOutline(hub, actor, taskId);
  const { task_id, executor_id, context_id, status } = taskView(actor, { ...outline, ...NO_CONTENT });
  return {
    task_id,
    executor_id,
    context_id,
    turnIsOver: turnIsOver(status),
    awaitsApproval: awaitsApproval(outline.task),
    lastEventId: outline.task.last_seq,
  };
}

export function turnIsOver(status: TaskStatus): boolean {
  return hasEnded(status) || needsRequester(status);
}

/** A waiter outlasts a restart of the database: it is woken when the connection is back. */
function unlessAway<Fallback>(fallback: Fallback): (error: unknown) => Fallback {
  return (error) => {
    if (isDatabaseAway(error)) return fallback;
    throw error;
  };
}

async function statusIsOver(hub: Hub, taskId: string): Promise<boolean> {
  const status = await loadStatus(hub, taskId).catch(unlessAway(null));
  return status !== null && turnIsOver(status);
}

/** As `waitForTask`, for an actor that has not been shown the task. It holds none of the content while it waits. */
export async function getTaskAfterTurn(
  hub: Hub,
  actor: Actor,
  taskId: string,
  signal: AbortSignal,
  timeoutMs: number,
): Promise<Task> {
  const watch = watchTask(hub, taskId, signal, timeoutMs);
  try {
    let over = (await glanceAtTask(hub, actor, taskId)).turnIsOver;
    while (!over && !watch.isOver()) {
      await watch.changed();
      over = await statusIsOver(hub, taskId);
    }
  } finally {
    watch.stop();
  }
  return getTask(hub, actor, taskId);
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
  const fresh = followFreshRecord(hub, seen.task_id);
  try {
    if (fresh) await watch.changed(FIRST_LOOK_MS);
    while (!watch.isOver()) {
      const record = fresh?.current();
      // Only an executor is shown a task's children, which a fresh record does not know of.
      if (record && turnIsOver(record.task.status) && !ran(actor, record.attempt))
        return taskView(actor, addressed(hub, actor, record));
      if (await statusIsOver(hub, seen.task_id)) break;
      await watch.changed();
    }
    return await getTask(hub, actor, seen.task_id);
  } catch (error) {
    // The caller's command has been carried out, so it must not be told to try again.
    if (error instanceof NoRoom) return seen;
    throw error;
  } finally {
    fresh?.release();
    watch.stop();
  }
}

interface EventRow {
  event: TaskLogEvent;
  message: MessageRow | undefined;
  chunk: ChunkRow | undefined;
}

function withContent({ events, messages, chunks }: TaskContent): EventRow[] {
  const messageAt = new Map(messages.map((message) => [message.seq, message]));
  const chunkAt = new Map(chunks.map((chunk) => [chunk.seq, chunk]));
  return events.map((event) => ({ event, message: messageAt.get(event.seq), chunk: chunkAt.get(event.seq) }));
}

function hasFiles({ message, chunk }: EventRow): boolean {
  const piece = message ?? chunk;
  return piece !== undefined && holdsFiles(piece);
}

/** The task is read again, since its deadline and its executor may have changed since the stream began. */
async function withAddresses(hub: Hub, actor: Actor, { event, message, chunk }: EventRow): Promise<EventRow> {
  const addresser = addresserFor(hub, actor, (await loadState(hub, event.subject_id))!);
  return {
    event,
    message: message && mapAttachedIn(message, addresser),
    chunk: chunk && mapAttachedIn(chunk, addresser),
  };
}

function streamedEvent({ event, message, chunk }: EventRow): TaskEvent {
  const content = message && readMessage(message);
  return { ...eventView(event, content), ...(content && { content }), ...(chunk && { chunk: readChunk(chunk) }) };
}

/** Who is reading, reduced to what each event must be checked against. */
interface Reader {
  actor: Actor;
  memory: AnswerMemory | undefined;
  /** Whose turn it takes. */
  owner: string;
  /** Null reads everything. */
  agentIds: Set<string> | null;
  /** The task's last event when the reading began. */
  lastSeq: number;
  ended: boolean;
  /** It is shown events without their content. */
  isSealed: boolean;
}

interface Page {
  /** Emptied as it is sent. */
  rows: EventRow[];
  /** Whatever comes after these will be signalled. */
  isAll: boolean;
}

function pageOf(content: TaskContent & { isAll?: boolean }): Page {
  return { rows: withContent(content), isAll: content.isAll ?? true };
}

async function nextEvents(hub: Hub, taskId: string, { memory, owner }: Reader, position: number): Promise<Page> {
  const atHand = await loadEventsAfter(hub, taskId, position, BYTES_AT_HAND);
  const { backlog } = atHand;
  if (backlog <= BYTES_AT_HAND) return pageOf(atHand);
  const read = async (): Promise<Page> => pageOf(await loadEventsAfter(hub, taskId, position, backlog));
  return memory ? memory.read(owner, backlog, read) : read();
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
  const fresh = followFreshEvents(hub, taskId);
  /** After a second signal, another process may have added more than this one has. */
  const handedOver = (signals: number): Page | null => {
    const content = fresh.takeAfter(position);
    return content && signals === 1 ? pageOf(content) : null;
  };
  try {
    for (let signals = 0; !signal.aborted;) {
      const page = handedOver(signals) ?? (await nextEvents(hub, taskId, reader, position).catch(unlessAway(null)));
      for (let row = page?.rows.shift(); row; row = page?.rows.shift()) {
        const { seq, data } = row.event;
        position = seq;
        const visible = reader.agentIds?.has(data.agent_id) ?? true;
        // For an executor, the task also ends when it passes to another.
        ended ||= hasEnded(data.status) || (!visible && seq > reader.lastSeq);
        if (visible && reader.isSealed) yield eventView(row.event, undefined);
        else if (visible) yield streamedEvent(hasFiles(row) ? await withAddresses(hub, reader.actor, row) : row);
      }
      reader.memory?.release();
      if (page?.isAll && ended) return;
      signals = page?.isAll ? await watch.changed() : 0;
      if (!page) await watch.changed();
    }
  } finally {
    fresh.release();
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
  const record = await readableOutline(hub, actor, taskId);
  const own = ownAttempts(actor, record);
  const agentIds = own && new Set(record.attempts.filter(({ number }) => own.has(number)).map((row) => row.agent_id));
  const ended = record.task.completed_at !== null || own?.has(record.task.last_attempt) === false;
  const lastSeq = record.task.last_seq;
  const isSealed = isSealedFor(actor, record.task);
  const reader = {
    actor,
    agentIds,
    lastSeq,
    ended,
    isSealed,
    memory: actor.answerMemory,
    owner: readerOf(actor, record.task),
  };
  return eventsAfter(hub, taskId, reader, Math.min(afterSeq, lastSeq), signal);
}
