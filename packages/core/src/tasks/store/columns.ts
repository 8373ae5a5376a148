/** How one field of a task is written to its column, and read from it. Both ways go through JSON. */
import { formatDecimal, RATE_DECIMALS, ratePicos } from '@a2a-hub/contracts/decimal';
import { isoTime } from '../../platform/clock.ts';
import { fromUuid, toUuid } from '../../platform/ids.ts';
import type { TaskRow } from '../machine/state.ts';

/** What never changes of a task, so that a column need not repeat it. */
export type Owner = Pick<TaskRow, 'id' | 'requester_id' | 'key_id'>;

export interface Column<Value> {
  /** The field's own name, unless given. */
  name?: string | undefined;
  /** The JSON of the stored value. */
  write: (value: Value, owner: Owner) => string;
  read: (stored: unknown, owner: Owner) => Value;
}

export const NULL = 'null';

export function plain<Value extends string | number | boolean | null>(name?: string): Column<Value> {
  const write = (value: Value): string => (typeof value === 'string' ? JSON.stringify(value) : String(value));
  return { name, write, read: (stored) => stored as Value };
}

export function orNull<Value>({ name, write, read }: Column<Value>): Column<Value | null> {
  return {
    name,
    write: (value, owner) => (value === null ? NULL : write(value, owner)),
    read: (stored, owner) => (stored === null ? null : read(stored, owner)),
  };
}

/** Stores nothing for the value that most tasks have. */
export function usually<Value>(usual: (owner: Owner) => Value, { name, write, read }: Column<Value>): Column<Value> {
  return {
    name,
    write: (value, owner) => (value === usual(owner) ? NULL : write(value, owner)),
    read: (stored, owner) => (stored === null ? usual(owner) : read(stored, owner)),
  };
}

export function time(name?: string): Column<Date> {
  return { name, write: (value) => `"${isoTime(value)}"`, read: (stored) => new Date(stored as string) };
}

/** No single amount is too large for a JSON number. */
export function micros(name?: string): Column<bigint> {
  return { name, write: (value) => value.toString(), read: (stored) => BigInt(stored as number) };
}

export function rate(): Column<string> {
  return { ...plain<string>(), read: (stored) => formatDecimal(ratePicos(stored as string), RATE_DECIMALS) };
}

/** For an id that the hub made itself. */
export function uuidOf(prefix: string, value: string): string {
  const uuid = toUuid(prefix, value);
  if (uuid === null) throw new Error(`${value} is not an id that begins with ${prefix}`);
  return uuid;
}

export function id(prefix: string, name?: string): Column<string> {
  return { name, write: (value) => `"${uuidOf(prefix, value)}"`, read: (stored) => fromUuid(prefix, stored as string) };
}

export function hash(): Column<string> {
  return { write: (value) => JSON.stringify(`\\x${value}`), read: (stored) => (stored as string).slice(2) };
}

/** A commit finds a change by comparing the fields, so a change inside one must fail and not go unseen. */
function frozen<Value>(value: Value): Value {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

export function json<Value extends object | null>(name?: string): Column<Value> {
  return { name, write: (value) => JSON.stringify(frozen(value)), read: (stored) => frozen(stored as Value) };
}

export function list(): Column<string[]> {
  return {
    write: (value) => (frozen(value).length === 0 ? NULL : JSON.stringify(value)),
    read: (stored) => frozen((stored as string[] | null) ?? []),
  };
}

const OWN_KEY = '@';

/** Text of the hub's own making, with one character in place of the id of the task's key. */
export function namingKey(): Column<string> {
  return {
    write(value, { key_id }) {
      if (key_id && value.includes(OWN_KEY)) throw new Error(`${value} cannot be stored, since it holds ${OWN_KEY}`);
      return JSON.stringify(key_id ? value.replaceAll(key_id, OWN_KEY) : value);
    },
    read: (stored, { key_id }) => (key_id ? (stored as string).replaceAll(OWN_KEY, key_id) : (stored as string)),
  };
}

/** A list of words, as one text. */
export function words({ name, write, read }: Column<string>): Column<string[]> {
  return {
    name,
    write(value, owner) {
      if (frozen(value).some((word) => !/^\S+$/.test(word))) throw new Error(`${value.join()} is not a list of words`);
      return write(value.join(' '), owner);
    },
    read: (stored, owner) => frozen(stored === '' ? [] : read(stored, owner).split(' ')),
  };
}

/** Text that ends in the task's id, without that. */
export function beforeTaskId(): Column<string> {
  return {
    write(value, owner) {
      if (!value.endsWith(`-${owner.id}`)) throw new Error(`${value} does not end in the id of its task`);
      return JSON.stringify(value.slice(0, -owner.id.length - 1));
    },
    read: (stored, owner) => `${stored as string}-${owner.id}`,
  };
}
