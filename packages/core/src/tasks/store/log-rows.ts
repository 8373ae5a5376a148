/**
 * The format of a task's log. A row holds consecutive events of one commit and one attempt, and what they have in
 * common is in its columns. Their content is in `messages` and `chunks`, as one line of JSON for each piece.
 */
import type { SettlementStatus } from '@a2a-hub/contracts/settlements';
import type { TaskStatus } from '@a2a-hub/contracts/tasks';
import { fromUuid } from '../../platform/ids.ts';
import { rowJson } from '../../platform/json.ts';
import type { Draft, TaskEventData, TaskEventType, TaskLogEvent } from '../machine/draft.ts';
import { ownSettlementId } from '../machine/opening.ts';
import type { AttemptRow, ChunkRow, MessageRow } from '../machine/state.ts';
import { uuidOf } from './columns.ts';

/** Stored rows hold these numbers, so none may ever change. */
const TYPE_CODES: Record<TaskEventType, number> = {
  'task.submitted': 1,
  'task.working': 2,
  'task.progress': 3,
  'task.artifact': 4,
  'task.input_required': 5,
  'task.auth_required': 6,
  'task.approved': 30,
  'task.input_received': 7,
  'task.attempt_failed': 8,
  'task.reassigned': 9,
  'task.checking': 32,
  'task.completed': 10,
  'task.failed': 11,
  'task.canceled': 12,
  'task.rejected': 13,
  'settlement.held': 14,
  'settlement.awaiting_acceptance': 15,
  'settlement.disputed': 16,
  'settlement.statement_added': 17,
  'settlement.settled': 18,
  'settlement.refunded': 19,
};
const STATUS_CODES: Record<TaskStatus, number> = {
  submitted: 1,
  working: 2,
  input_required: 3,
  auth_required: 4,
  completed: 5,
  failed: 6,
  canceled: 7,
  rejected: 8,
};
const MONEY_CODES: Record<SettlementStatus, number> = {
  held: 1,
  awaiting_acceptance: 2,
  disputed: 3,
  settled: 4,
  refunded: 5,
};
const CONTENT_CODES = { none: 0, user: 1, agent: 2, chunk: 3 };

function namesOf<Name extends string>(codes: Record<Name, number>): (code: number) => Name {
  const names = new Map(Object.entries<number>(codes).map(([name, code]) => [code, name as Name]));
  return (code) => {
    const name = names.get(code);
    if (name === undefined) throw new Error(`a task's log holds the unknown code ${code}`);
    return name;
  };
}
const [typeOf, statusOf, moneyOf] = [namesOf(TYPE_CODES), namesOf(STATUS_CODES), namesOf(MONEY_CODES)];
const contentOf = namesOf(CONTENT_CODES);

type Money = [status: number, amount: string, fee: string, currency: string];
/** `rest` is whatever else the event's data holds, so a new field there needs nothing here. */
type CompactEvent = [type: number, status: number, content: number, money: Money | 0, rest?: Partial<TaskEventData>];

export const EVENTS_PER_ROW = 16;
/** Larger content has a row to itself, so a reader takes little that it did not ask for, and a row is seldom compressed. */
export const SHARED_ROW_CHARACTERS = 1500;

const ENDINGS = new Set<TaskEventType>(['task.completed', 'task.failed', 'task.canceled', 'task.rejected']);

export function isEnding({ type }: TaskLogEvent): boolean {
  return ENDINGS.has(type);
}

export function compactEvent({ type, data }: TaskLogEvent, content: keyof typeof CONTENT_CODES): CompactEvent {
  const { status, attempt: _attempt, agent_id: _agentId, settlement: paid, ...rest } = data;
  const money: Money | 0 = paid ? [MONEY_CODES[paid.status], paid.amount, paid.fee, paid.currency] : 0;
  const event: CompactEvent = [TYPE_CODES[type], STATUS_CODES[status], CONTENT_CODES[content], money];
  if (Object.keys(rest).length > 0) event.push(rest);
  return event;
}

interface Entry {
  event: TaskLogEvent;
  piece: MessageRow | ChunkRow | undefined;
}

function groupIntoRows({ events, messages, chunks }: Draft): Entry[][] {
  const shown = [...messages, ...chunks.filter(({ seq }) => seq > 0)];
  const pieces = new Map(shown.map((piece) => [piece.seq, piece]));
  const rows: Entry[][] = [];
  let [characters, placed] = [0, 0];
  for (const event of events) {
    const entry = { event, piece: pieces.get(event.seq) };
    const size = entry.piece?.content.length ?? 0;
    const row = rows.at(-1);
    const fits = row && row.length < EVENTS_PER_ROW && characters + size <= SHARED_ROW_CHARACTERS;
    const joins = fits && row[0]!.event.data.attempt === event.data.attempt && event.type !== 'task.input_received';
    if (joins) row.push(entry);
    else rows.push([entry]);
    characters = size + (joins ? characters : 0);
    if (entry.piece) placed++;
  }
  if (placed < shown.length) throw new Error('each message and each chunk needs an event of its own');
  return rows;
}

function kindOf({ piece }: Entry): keyof typeof CONTENT_CODES {
  if (!piece) return 'none';
  return 'role' in piece ? piece.role : 'chunk';
}

function lines(entries: Entry[]): string | null {
  return entries.map(({ piece }) => piece!.content).join('\n') || null;
}

function partiesOf({ task, attempt, replaced, now }: Draft, number: number): object {
  const { agent_id, agent_tenant_id }: AttemptRow = replaced.find((past) => past.number === number) ?? attempt;
  return {
    task_id: uuidOf('task', task.id),
    requester_id: uuidOf('ten', task.requester_id),
    agent_id: uuidOf('agt', agent_id),
    agent_tenant_id: uuidOf('ten', agent_tenant_id),
    created_at: now,
  };
}

/** The rows that a draft adds. What is withheld has one with no event, under its negative number. */
export function logRowsOf(draft: Draft): string[] {
  const { task, settlement } = draft;
  const settlement_id = settlement.id === ownSettlementId(task) ? null : uuidOf('stl', settlement.id);
  const logged = groupIntoRows(draft).map((entries) => {
    const { seq, type, actor, data } = entries[0]!.event;
    return rowJson({
      first_seq: seq,
      last_seq: seq + entries.length - 1,
      attempt: data.attempt,
      settlement_id,
      answers: type === 'task.input_received',
      ends: entries.some(({ event }) => isEnding(event)),
      actor,
      events: JSON.stringify(entries.map((entry) => compactEvent(entry.event, kindOf(entry)))),
      messages: lines(entries.filter(({ piece }) => piece && 'role' in piece)),
      chunks: lines(entries.filter((entry) => kindOf(entry) === 'chunk')),
      ...partiesOf(draft, data.attempt),
    });
  });
  const withheld = draft.chunks
    .filter(({ seq }) => seq < 0)
    .map(({ seq, attempt, content }) => {
      const eventless = { answers: false, ends: false, actor: '', events: '[]' };
      return rowJson({
        ...partiesOf(draft, -attempt),
        ...eventless,
        first_seq: seq,
        last_seq: seq,
        attempt,
        chunks: content,
      });
    });
  return [...logged, ...withheld];
}

/** What reading a row's events takes. */
export const EVENT_COLUMNS =
  'task_id, first_seq, attempt, requester_id, agent_id, agent_tenant_id, settlement_id, created_at, actor, events';

export interface LogRow {
  task_id: string;
  first_seq: number;
  attempt: number;
  requester_id: string;
  agent_id: string;
  agent_tenant_id: string;
  settlement_id: string | null;
  created_at: Date | string;
  actor: string;
  events: string;
  /** Null or missing where there is none, or it was not read. */
  messages?: string | null;
  chunks?: string | null;
}

export interface TaskContent {
  messages: MessageRow[];
  chunks: ChunkRow[];
  events: TaskLogEvent[];
}

export function readLog(rows: LogRow[]): TaskContent {
  const log: TaskContent = { messages: [], chunks: [], events: [] };
  for (const row of rows) {
    const { attempt, actor } = row;
    const [subject_id, agent_id] = [fromUuid('task', row.task_id), fromUuid('agt', row.agent_id)];
    const audience = [...new Set([row.requester_id, row.agent_tenant_id])].map((uuid) => fromUuid('ten', uuid));
    const created_at = new Date(row.created_at);
    const [messages, chunks] = [row.messages?.split('\n'), row.chunks?.split('\n')];
    let seq = row.first_seq;
    for (const [type, status, content, money, rest] of JSON.parse(row.events) as CompactEvent[]) {
      const data: TaskEventData = { status: statusOf(status), attempt, agent_id, ...rest };
      if (money) {
        const [code, amount, fee, currency] = money;
        const settlement_id = row.settlement_id
          ? fromUuid('stl', row.settlement_id)
          : ownSettlementId({ id: subject_id });
        data.settlement = { settlement_id, status: moneyOf(code), amount, fee, currency };
      }
      log.events.push({ subject_id, seq, type: typeOf(type), data, actor, audience, created_at });
      const kind = contentOf(content);
      if (kind === 'chunk' && chunks) log.chunks.push({ seq, attempt, content: chunks.shift()! });
      else if (kind !== 'chunk' && kind !== 'none' && messages) {
        log.messages.push({ seq, attempt, role: kind, content: messages.shift()! });
      }
      seq++;
    }
  }
  return log;
}
