/** Turns a task's state into its row, and back, by the tables of `fields.ts`. */
import { fromUuid } from '../../platform/ids.ts';
import type { AttemptRow, SettlementRow, TaskState } from '../machine/state.ts';
import { type Column, NULL, type Owner } from './columns.ts';
import { ATTEMPT_FIELDS, SETTLEMENT_FIELDS, TASK_FIELDS } from './fields.ts';

/** A row as JSON. A column that it lacks is null. */
export type StoredRow = Record<string, unknown>;

interface Field extends Column<unknown> {
  part: keyof TaskState;
  field: string;
  name: string;
  /** What comes before its value in a row's JSON. */
  label: string;
}

function fieldsOf(part: keyof TaskState, columns: object): Field[] {
  return Object.entries(columns as Record<string, Column<unknown>>).map(([field, { name = field, write, read }]) => ({
    part,
    field,
    name,
    label: `,"${name}":`,
    write,
    read,
  }));
}

const FIELDS: Record<keyof TaskState, Field[]> = {
  task: fieldsOf('task', TASK_FIELDS),
  attempt: fieldsOf('attempt', ATTEMPT_FIELDS),
  settlement: fieldsOf('settlement', SETTLEMENT_FIELDS),
};
const ALL = Object.values(FIELDS).flat();
const writerOf = ({ name }: Field): Field => ALL.find((field) => field.name === name)!;
/** The first field of each column, and the others, each with that one. */
const WRITERS = ALL.filter((field) => writerOf(field) === field);
const SHARERS = ALL.flatMap((field) => (writerOf(field) === field ? [] : [[field, writerOf(field)] as const]));
const OWNER_COLUMNS: (keyof Owner)[] = ['id', 'requester_id', 'key_id'];

export const SETTLEMENT_COLUMNS = FIELDS.settlement.map(({ name }) => name);

function valueOf(state: Partial<TaskState>, { part, field }: Field): unknown {
  // Named one by one, since this runs some 300 times for a task, and a computed name is the slower look-up.
  const row = part === 'task' ? state.task : part === 'attempt' ? state.attempt : state.settlement;
  return (row as unknown as StoredRow)[field];
}

function isSame(a: unknown, b: unknown): boolean {
  return a === b || (a instanceof Date && b instanceof Date && a.getTime() === b.getTime());
}

function requireOneRow(state: TaskState): void {
  for (const [field, writer] of SHARERS) {
    if (isSame(valueOf(state, field), valueOf(state, writer))) continue;
    throw new Error(`${field.part}.${field.field} of ${state.task.id} must equal ${writer.part}.${writer.field}`);
  }
}

function membersOf(fields: Field[], state: Partial<TaskState>, owner: Owner): string {
  let members = '';
  for (const field of fields) {
    const value = valueOf(state, field);
    const json = value === null ? NULL : field.write(value, owner);
    if (json !== NULL) members += field.label + json;
  }
  return members.slice(1);
}

export function wholeRow(state: TaskState): string {
  requireOneRow(state);
  return `{${membersOf(WRITERS, state, state.task)}}`;
}

/** The columns that differ from before, apart from the version, as members of a JSON object. Each has a comma before it. */
export function changedColumns(state: TaskState, before: TaskState): string {
  requireOneRow(state);
  const fixed = OWNER_COLUMNS.find((name) => state.task[name] !== before.task[name]);
  if (fixed) throw new Error(`the ${fixed} of ${before.task.id} cannot change`);
  let members = '';
  for (const field of WRITERS) {
    const value = valueOf(state, field);
    if (field.name === 'version' || isSame(value, valueOf(before, field))) continue;
    members += field.label + field.write(value, state.task);
  }
  return members;
}

export function pastAttemptRow(attempt: AttemptRow, next: AttemptRow, owner: Owner): string {
  return `{${membersOf(FIELDS.attempt, { attempt }, owner)},"passed_on":${attempt.agent_id !== next.agent_id}}`;
}

function ownerOf(row: StoredRow): Owner {
  const { id, requester_id, key_id } = row as { id: string; requester_id: string; key_id?: string | null };
  return {
    id: fromUuid('task', id),
    requester_id: fromUuid('ten', requester_id),
    key_id: key_id ? fromUuid('key', key_id) : null,
  };
}

function readPart<Part extends keyof TaskState>(part: Part, row: StoredRow, owner: Owner): TaskState[Part] {
  const entries = FIELDS[part].map(({ field, name, read }) => [field, read(row[name] ?? null, owner)]);
  return Object.fromEntries(entries) as TaskState[Part];
}

export function readState(row: StoredRow): TaskState {
  const owner = ownerOf(row);
  return {
    task: readPart('task', row, owner),
    attempt: readPart('attempt', row, owner),
    settlement: readPart('settlement', row, owner),
  };
}

export function readAttempt(row: StoredRow): AttemptRow {
  return readPart('attempt', row, ownerOf(row));
}

export function readSettlement(row: StoredRow): SettlementRow {
  return readPart('settlement', row, ownerOf(row));
}
