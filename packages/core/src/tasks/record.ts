import type { ArtifactChunk, Message, MessageContent } from '@a2a-hub/contracts/content';
import type { LoggedEvent } from '../events/log.ts';
import { prepared } from '../platform/database.ts';
import type * as Stored from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import type { Draft, TaskEventData } from './draft.ts';
import { ATTEMPT_JSON, type AttemptRow, revive, type TaskState } from './state.ts';

/** The whole life of a task, read in one snapshot. */
export interface TaskRecord extends TaskState {
  attempts: AttemptRow[];
  messages: Stored.Message[];
  /** Those of the latest attempt. */
  chunks: Stored.ArtifactChunk[];
  events: LoggedEvent<TaskEventData>[];
  /** Of the children that the latest assignment hired. */
  children: { count: number; cost_micros: bigint };
}

const RECORD = `
  SELECT to_json(t) AS task, to_json(s) AS settlement,
    (SELECT json_agg(${ATTEMPT_JSON} ORDER BY number) FROM attempts a WHERE task_id = t.id) AS attempts,
    (SELECT coalesce(json_agg(m ORDER BY seq), '[]') FROM messages m WHERE task_id = t.id) AS messages,
    (SELECT coalesce(json_agg(c ORDER BY seq), '[]') FROM artifact_chunks c
      WHERE task_id = t.id AND attempt = t.last_attempt) AS chunks,
    (SELECT coalesce(json_agg(e ORDER BY seq), '[]') FROM events e WHERE subject_id = t.id) AS events,
    (SELECT json_build_object('count', count(*), 'cost_micros', coalesce(sum(
        (SELECT amount_micros FROM settlements WHERE task_id = child.id)), 0))
      FROM tasks child WHERE child.parent_task_id = t.id AND child.requester_id = t.executor_tenant_id) AS children
  FROM tasks t JOIN settlements s ON s.task_id = t.id`;

type RecordRow = Omit<TaskRecord, 'attempt'>;
const selectRecord = prepared<RecordRow>('task_record', `${RECORD} WHERE t.id = $1`);
const selectRecords = prepared<RecordRow>('task_records', `${RECORD} WHERE t.id = ANY ($1)`);

function toRecord(row: RecordRow): TaskRecord {
  const attempt = row.attempts.at(-1);
  if (!attempt) throw new Error(`${row.task.id} has no attempt`);
  [row.task, row.settlement, row.children, ...row.attempts, ...row.events].forEach(revive);
  return { attempt, ...row };
}

export async function loadRecord(hub: Hub, taskId: string): Promise<TaskRecord | null> {
  const [row] = await selectRecord(hub, taskId);
  return row ? toRecord(row) : null;
}

/** In the order of the ids. */
export async function loadRecords(hub: Hub, taskIds: string[]): Promise<TaskRecord[]> {
  const rows = new Map((await selectRecords(hub, taskIds)).map((row) => [row.task.id, toRecord(row)]));
  return taskIds.flatMap((id) => rows.get(id) ?? []);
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

export function readMessage({ role, content }: Pick<Stored.Message, 'role' | 'content'>): Message {
  return Object.assign(JSON.parse(content) as MessageContent, { role }) as Message;
}

export function readChunk({ content }: Pick<Stored.ArtifactChunk, 'content'>): ArtifactChunk {
  return JSON.parse(content) as ArtifactChunk;
}

/** The number of the event, and so of the message, that holds a task's request. */
export const REQUEST_SEQ = 1;

export async function loadMessage(hub: Hub, taskId: string, seq: number): Promise<Message | null> {
  const row = await hub.db.message.findUnique({ where: { task_id_seq: { task_id: taskId, seq } } });
  return row && readMessage(row);
}

/** The chunks of the draft's attempt: those that are stored, and those that the draft adds. */
export async function chunksSoFar(hub: Hub, { before, attempt, chunks }: Draft): Promise<ArtifactChunk[]> {
  const where = { task_id: attempt.task_id, attempt: attempt.number };
  const stored = before?.attempt.has_output
    ? await hub.db.artifactChunk.findMany({ where, orderBy: { seq: 'asc' } })
    : [];
  return [...stored, ...chunks].map(readChunk);
}
