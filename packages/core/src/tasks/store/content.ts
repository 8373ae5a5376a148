/** Reads of parts of a task's log. */
import type { ArtifactChunk, Message, MessageContent } from '@a2a-hub/contracts/content';
import type { TaskStatus } from '@a2a-hub/contracts/tasks';
import { withWorkMemory } from '../../platform/answer-memory.ts';
import type { Transaction } from '../../platform/database.ts';
import type { Hub } from '../../platform/hub.ts';
import type { Draft } from '../machine/draft.ts';
import type { ChunkRow, MessageRow } from '../machine/state.ts';
import { aboutTask, THE_TASK } from './by-id.ts';
import { uuidOf } from './columns.ts';
import {
  EVENT_COLUMNS,
  EVENTS_PER_ROW,
  type LogRow,
  readLog,
  SHARED_ROW_CHARACTERS,
  type TaskContent,
} from './log-rows.ts';

/** The number of the event, and so of the message, that holds a task's request. */
export const REQUEST_SEQ = 1;
/** About what one event adds to a task, apart from its content. */
export const BYTES_PER_EVENT = 300;

const CONTENT_BYTES = 'coalesce(octet_length(messages), 0) + coalesce(octet_length(chunks), 0)';

/** The rows that hold the events from one number to another. Each bound is one that the index can use. */
export function holding(firstSeq: string, lastSeq: string): string {
  return `last_seq >= ${firstSeq} AND last_seq < ${lastSeq} + ${EVENTS_PER_ROW} AND first_seq <= ${lastSeq}`;
}

export function readMessage({ role, content }: MessageRow): Message {
  return Object.assign(JSON.parse(content) as MessageContent, { role }) as Message;
}

export function readChunk({ content }: Pick<ChunkRow, 'content'>): ArtifactChunk {
  return JSON.parse(content) as ArtifactChunk;
}

const selectMessages = aboutTask<LogRow>(
  'task_messages',
  `SELECT ${EVENT_COLUMNS}, messages FROM task_log
   WHERE task_id = ${THE_TASK} AND ${holding('$2::int', '$3::int')} AND messages IS NOT NULL ORDER BY last_seq`,
);

export async function loadMessages(hub: Hub, taskId: string, firstSeq: number, lastSeq: number): Promise<Message[]> {
  const { messages } = readLog(await selectMessages(hub, taskId, firstSeq, lastSeq));
  return messages.filter(({ seq }) => seq >= firstSeq && seq <= lastSeq).map(readMessage);
}

export async function loadMessage(hub: Hub, taskId: string, seq: number): Promise<Message | null> {
  return (await loadMessages(hub, taskId, seq, seq))[0] ?? null;
}

const selectChunks = aboutTask<{ chunks: string }>(
  'task_chunks',
  `SELECT chunks FROM task_log
   WHERE task_id = ${THE_TASK} AND last_seq <= $2 AND attempt = $3 AND chunks IS NOT NULL ORDER BY last_seq`,
);

/** The chunks of the draft's attempt: those that are stored, and those that the draft adds. */
export async function chunksSoFar(hub: Hub, { before, attempt, chunks }: Draft): Promise<ArtifactChunk[]> {
  if (!before?.attempt.has_output) return chunks.map(readChunk);
  const { id, requester_id, content_bytes, last_seq } = before.task;
  return withWorkMemory(hub, requester_id, content_bytes, async () => {
    const rows = attempt.withholds_output
      ? (await selectChunks(hub, id, 0, -attempt.number)).toReversed()
      : await selectChunks(hub, id, last_seq, attempt.number);
    const stored = rows.flatMap((row) => row.chunks.split('\n')).map((content) => ({ content }));
    return [...stored, ...chunks].map(readChunk);
  });
}

const selectAside = aboutTask<{ chunks: string }>(
  'task_aside',
  `SELECT chunks FROM task_log WHERE task_id = ${THE_TASK} AND last_seq = $2 AND attempt = 0`,
);

/** What `setAside` stored under that number. */
export function loadAside<Value>(hub: Hub, { task }: Draft, seq: number): Promise<Value> {
  return withWorkMemory(hub, task.requester_id, task.content_bytes, async () => {
    const [row] = await selectAside(hub, task.id, seq);
    return JSON.parse(row!.chunks) as Value;
  });
}

const ANSWERS = `FROM task_log WHERE task_id = ${THE_TASK} AND answers ORDER BY last_seq OFFSET $2`;

export interface News {
  status: TaskStatus;
  attempt: number;
  /** The size of each answer after those that were seen. */
  sizes: number[];
}

const selectNews = aboutTask<News>(
  'task_news',
  `SELECT status, attempt, ARRAY(SELECT octet_length(messages) ${ANSWERS}) AS sizes FROM tasks WHERE id = ${THE_TASK}`,
);
const selectAnswers = aboutTask<LogRow>('task_answers', `SELECT ${EVENT_COLUMNS}, messages ${ANSWERS} LIMIT $3`);

export async function loadNews(hub: Hub, taskId: string, answersSeen: number): Promise<News | undefined> {
  return (await selectNews(hub, taskId, answersSeen))[0];
}

/** What the requester has said since its request. */
export async function loadAnswers(hub: Hub, taskId: string, answersSeen: number, count: number): Promise<Message[]> {
  const { messages } = readLog(await selectAnswers(hub, taskId, answersSeen, count));
  return messages.filter(({ role }) => role === 'user').map(readMessage);
}

/** The number of the event in which the requester last spoke. */
export async function lastTurnSeq(tx: Transaction, taskId: string): Promise<number> {
  const [{ seq }] = await tx.$queryRaw<[{ seq: number | null }]>`
    SELECT max(first_seq) AS seq FROM task_log WHERE task_id = ${uuidOf('task', taskId)}::uuid AND answers`;
  return seq ?? REQUEST_SEQ;
}

const selectPieces = aboutTask<LogRow & { is_over: boolean }>(
  'task_pieces',
  `SELECT ${EVENT_COLUMNS}, is_over, CASE WHEN NOT is_over THEN messages END AS messages, CASE WHEN NOT is_over THEN chunks END AS chunks
   FROM (
     SELECT *, (sum(${CONTENT_BYTES}) OVER () > $5) IS TRUE AS is_over FROM (
       SELECT ${EVENT_COLUMNS}, CASE WHEN last_seq >= $3::int THEN messages END AS messages, chunks FROM task_log
       WHERE task_id = ${THE_TASK} AND ${holding('$2::int', '$3::int')} AND attempt = $4
         AND (chunks IS NOT NULL OR last_seq >= $3::int)) AS pieces) AS sized
   ORDER BY first_seq`,
);

export interface Pieces {
  message?: Message | undefined;
  chunks: ArtifactChunk[];
}

/** The message of the event `lastSeq`, and the attempt's chunks up to it. Null when they are more than `maxBytes`. */
export async function loadPieces(
  hub: Hub,
  taskId: string,
  { attempt, firstSeq, lastSeq }: { attempt: number; firstSeq: number; lastSeq: number },
  maxBytes?: number,
): Promise<Pieces | null> {
  // The rows also hold the breaks between pieces, and at each end a few pieces that were not asked for.
  const storedBytes = maxBytes === undefined ? null : 2 * maxBytes + 6 * SHARED_ROW_CHARACTERS;
  const rows = await selectPieces(hub, taskId, Math.max(firstSeq, REQUEST_SEQ), lastSeq, attempt, storedBytes);
  if (rows[0]?.is_over) return null;
  const log = readLog(rows);
  const messages = log.messages.filter(({ seq }) => seq === lastSeq);
  const chunks = log.chunks.filter(({ seq }) => seq >= firstSeq && seq <= lastSeq);
  const bytes = [...messages, ...chunks].reduce((sum, { content }) => sum + Buffer.byteLength(content), 0);
  return bytes > (maxBytes ?? bytes) ? null : { message: messages.map(readMessage)[0], chunks: chunks.map(readChunk) };
}

/**
 * A subquery, given SQL for a subject's id and an event's number, with `task_bytes`, `content_bytes` and
 * `event_bytes`, which is at least the size of that event's content. It has no row for a subject that is no task.
 */
export function sizesAround(subjectId: string, seq: string): string {
  return `(
    SELECT content_bytes, input_bytes + content_bytes + ${BYTES_PER_EVENT} * last_seq AS task_bytes, (
      SELECT ${CONTENT_BYTES} FROM task_log WHERE task_id = t.id AND last_seq >= ${seq} ORDER BY last_seq LIMIT 1) AS event_bytes
    FROM tasks t WHERE id = CASE WHEN starts_with(${subjectId}, 'task_') THEN uuid_of(${subjectId}) END)`;
}

const ROWS_PER_READ = 200;
const BYTES_PER_READ = 1_000_000;

const selectNext = aboutTask<LogRow & { backlog: number }>(
  'task_events',
  `SELECT ${EVENT_COLUMNS}, backlog,
     CASE WHEN size_through <= $3 THEN messages END AS messages, CASE WHEN size_through <= $3 THEN chunks END AS chunks
   FROM (
     SELECT *, (sum(size) OVER ())::int AS backlog FROM (
       SELECT *, sum(size) OVER (ORDER BY last_seq) AS size_through FROM (
         SELECT *, ${BYTES_PER_EVENT} * (last_seq - first_seq + 1) + ${CONTENT_BYTES} AS size FROM task_log
         WHERE task_id = ${THE_TASK} AND last_seq > $2 ORDER BY last_seq LIMIT ${ROWS_PER_READ}) AS next) AS sized
     WHERE size_through - size < ${BYTES_PER_READ}) AS fitting
   WHERE size_through <= $3 OR size_through = size ORDER BY last_seq`,
);

/**
 * The events after that number: about a megabyte of them, or one. `backlog` is their size. When that is more than
 * `mostBytes`, they come cut short or without content, and must be read again. `isAll` says that no more were stored.
 */
export async function loadEventsAfter(
  hub: Hub,
  taskId: string,
  afterSeq: number,
  mostBytes: number,
): Promise<TaskContent & { backlog: number; isAll: boolean }> {
  const rows = await selectNext(hub, taskId, Math.max(afterSeq, 0), mostBytes);
  const log = readLog(rows);
  const backlog = rows[0]?.backlog ?? 0;
  const isAll = rows.length < ROWS_PER_READ && backlog < BYTES_PER_READ && backlog <= mostBytes;
  return { backlog, isAll, ...log, events: log.events.filter(({ seq }) => seq > afterSeq) };
}
