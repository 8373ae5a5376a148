/** Reads of a whole task. */
import { SMALL_CONTENT_BYTES, withWorkMemory } from '../../platform/answer-memory.ts';
import { prepared } from '../../platform/database.ts';
import type { Hub } from '../../platform/hub.ts';
import { pacedFetch, threadTurnFor } from '../../platform/thread-turns.ts';
import type { Draft } from '../machine/draft.ts';
import type { AttemptRow, TaskRow, TaskState } from '../machine/state.ts';
import { aboutTask, THE_TASK, taskIdOf, taskUuids } from './by-id.ts';
import { uuidOf } from './columns.ts';
import { BYTES_PER_EVENT, REQUEST_SEQ } from './content.ts';
import { EVENT_COLUMNS, type LogRow, readLog, type TaskContent } from './log-rows.ts';
import { readAttempt, readState, type StoredRow } from './task-rows.ts';

interface TaskFacts extends TaskState {
  attempts: AttemptRow[];
  /** Of the children that the latest assignment hired. */
  children: { count: number; cost_micros: bigint };
}

/** The whole life of a task, as of one commit. Its chunks are those of the latest attempt. */
export interface TaskRecord extends TaskFacts, TaskContent {}

/** A task without the parts that can be large. */
export interface TaskOutline extends TaskFacts {
  /** The size of its content. */
  bytes: number;
  /** Null unless it was small enough to come along. */
  content: TaskContent | null;
}

/** The size of task `t`'s content. Postgres knows the length of a stored text without reading it. */
const bytesOf = (isOwn: string): string => `
  t.content_bytes + t.last_seq * ${BYTES_PER_EVENT} + coalesce(octet_length(t.metadata::text), 0) +
  coalesce(octet_length(t.check_terms), 0) +
  coalesce((SELECT octet_length(messages) FROM task_log WHERE ${isOwn} AND first_seq = ${REQUEST_SEQ}), 0)`;

/** The same without a read. It misses what the request holds beside its parts. */
export function estimatedBytes({ input_bytes, content_bytes, last_seq }: TaskRow): number {
  return input_bytes + content_bytes + last_seq * BYTES_PER_EVENT;
}

/** The filter on the requester is kept from the scan, which then has only the index of children to choose. */
const childrenOf = (taskId: string, executorTenantId: string): string => `
  SELECT count(*)::int AS children, coalesce(sum(amount_micros), 0)::text AS children_micros
  FROM (
    SELECT requester_id, amount_micros - coalesce(refunded_micros, 0) AS amount_micros, judging
    FROM tasks WHERE parent_task_id = ${taskId} OFFSET 0) AS child
  WHERE child.requester_id = ${executorTenantId} AND judging IS NULL`;

interface ChildrenRow {
  children: number;
  children_micros: string;
}

function readChildren({ children, children_micros }: ChildrenRow): TaskFacts['children'] {
  return { count: children, cost_micros: BigInt(children_micros) };
}

const logOf = (isOwn: string, lastSeq: string, attempt: string): string => `
  SELECT ${EVENT_COLUMNS}, messages, CASE WHEN attempt = ${attempt} THEN chunks END AS chunks
  FROM task_log WHERE ${isOwn} AND last_seq > 0 AND first_seq <= ${lastSeq} ORDER BY last_seq`;

/** `isOwn` says that a column holds the task's id. It repeats what was asked for, so that each table skips partitions. */
const outlineOf = (isOwn: (column: string) => string): string => `
  SELECT to_json(t) AS row, bytes, hired.*,
    CASE WHEN t.attempt > 1 THEN (SELECT json_agg(a ORDER BY attempt) FROM past_attempts a WHERE ${isOwn('a.id')}) END AS past,
    CASE WHEN bytes <= $2 THEN (SELECT json_agg(log) FROM (${logOf(isOwn('task_id'), 't.last_seq', 't.attempt')}) AS log) END AS log
  FROM tasks t, LATERAL (SELECT ${bytesOf(isOwn('task_id'))} AS bytes OFFSET 0) AS sized,
    LATERAL (${childrenOf('t.id', 't.executor_tenant_id')}) AS hired
  WHERE ${isOwn('t.id')}`;

interface OutlineRow extends ChildrenRow {
  row: StoredRow;
  bytes: number;
  past: StoredRow[] | null;
  log: LogRow[] | null;
}

const selectOutline = aboutTask<OutlineRow>(
  'task_outline',
  outlineOf((column) => `${column} = ${THE_TASK}`),
);
/** Each id is looked up by itself, in its own partition. */
const forEachId = (select: string): string =>
  `SELECT found.* FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted(id, place), LATERAL (${select} OFFSET 0) AS found ORDER BY place`;
const selectOutlines = prepared<OutlineRow>('task_outlines', forEachId(outlineOf((column) => `${column} = wanted.id`)));

function toOutline(found: OutlineRow): TaskOutline {
  const state = readState(found.row);
  return {
    ...state,
    attempts: [...(found.past ?? []).map(readAttempt), state.attempt],
    children: readChildren(found),
    bytes: found.bytes,
    content: found.log && readLog(found.log),
  };
}

export async function loadOutline(hub: Hub, taskId: string, contentUpToBytes = 0): Promise<TaskOutline | null> {
  const [found] = await selectOutline(hub, taskId, contentUpToBytes);
  return found ? toOutline(found) : null;
}

const selectLog = aboutTask<LogRow>('task_log', logOf(`task_id = ${THE_TASK}`, '$2', '$3'));

/** Content is only ever added to or erased whole, so what the outline's task held can be read at any later time. */
export async function wholeRecord(hub: Hub, { content, bytes, ...facts }: TaskOutline): Promise<TaskRecord> {
  if (content) return { ...facts, ...content };
  const { id, last_seq, last_attempt, erased_at } = facts.task;
  const rows = await pacedFetch(facts.task.requester_id, bytes, () => selectLog(hub, id, last_seq, last_attempt));
  await threadTurnFor(facts.task.requester_id, bytes);
  const { messages, chunks, events } = readLog(rows);
  const erasedMeanwhile = !erased_at && events[0]?.seq !== REQUEST_SEQ && (await loadOutline(hub, id));
  if (erasedMeanwhile && erasedMeanwhile.task.erased_at) return wholeRecord(hub, erasedMeanwhile);
  const soFar = ({ seq }: { seq: number }): boolean => seq <= last_seq;
  return { ...facts, messages: messages.filter(soFar), chunks: chunks.filter(soFar), events: events.filter(soFar) };
}

/** Gives the whole task to work that keeps none of it, once there is memory for it. Null when there is no such task. */
export async function withRecord<Result>(
  hub: Hub,
  taskId: string,
  work: (record: TaskRecord) => Result,
): Promise<Result | null> {
  const outline = await loadOutline(hub, taskId, SMALL_CONTENT_BYTES);
  if (!outline) return null;
  return withWorkMemory(hub, outline.task.requester_id, outline.bytes, async () =>
    work(await wholeRecord(hub, outline)),
  );
}

/** In the order of the ids. */
export async function loadRecords(hub: Hub, taskIds: string[]): Promise<TaskRecord[]> {
  const records: TaskRecord[] = [];
  for (const outline of await loadOutlines(hub, taskIds, SMALL_CONTENT_BYTES))
    records.push(await wholeRecord(hub, outline));
  return records;
}

/** In the order of the ids. */
export async function loadOutlines(hub: Hub, taskIds: string[], contentUpToBytes = -1): Promise<TaskOutline[]> {
  return taskIds.length === 0 ? [] : (await selectOutlines(hub, taskUuids(taskIds), contentUpToBytes)).map(toOutline);
}

const selectSizes = prepared<{ id: string; bytes: number }>(
  'task_sizes',
  forEachId(`SELECT id, ${bytesOf('task_id = wanted.id')} AS bytes FROM tasks t WHERE id = wanted.id`),
);

/** The size of each task's content, by its id. */
export async function loadSizes(hub: Hub, taskIds: string[]): Promise<Map<string, number>> {
  const sizes = taskIds.length === 0 ? [] : await selectSizes(hub, taskUuids(taskIds));
  return new Map(sizes.map((found) => [taskIdOf(found), found.bytes]));
}

const selectChildren = aboutTask<ChildrenRow>('task_children', childrenOf('$1', '$2'));

export async function loadChildren(hub: Hub, task: TaskRow): Promise<TaskFacts['children']> {
  const [found] = await selectChildren(hub, task.id, uuidOf('ten', task.executor_tenant_id));
  return readChildren(found!);
}

/** The record as it will be once the draft is committed. `earlier` is null for a new task. */
export function recordAfter(earlier: TaskRecord | null, draft: Draft): TaskRecord {
  const { task, attempt, settlement } = draft;
  return {
    task,
    attempt,
    settlement,
    attempts: [...(earlier?.attempts.slice(0, -1) ?? []), ...draft.replaced, attempt],
    messages: [...(earlier?.messages ?? []), ...draft.messages],
    chunks: [...(earlier?.chunks ?? []), ...draft.chunks].filter((chunk) => chunk.attempt === attempt.number),
    events: [...(earlier?.events ?? []), ...draft.events],
    children: earlier?.children ?? { count: 0, cost_micros: 0n },
  };
}
