import { hash } from 'node:crypto';
import { PrismaPg } from '@prisma/adapter-pg';
import type pg from 'pg';
import { HubError } from './errors.ts';
import { type Prisma, PrismaClient } from './generated/client.ts';

export type Database = PrismaClient;
export type Transaction = Prisma.TransactionClient;

export function openPrisma(pool: pg.Pool): Database {
  return new PrismaClient({ adapter: new PrismaPg(pool), transactionOptions: { maxWait: 10_000, timeout: 30_000 } });
}

/** A statement that each connection plans once. For hot paths; everything else goes through Prisma. */
export function prepared<Row extends object>(
  name: string,
  text: string,
): (hub: { pool: pg.Pool }, ...values: unknown[]) => Promise<Row[]> {
  return async ({ pool }, ...values) => (await pool.query<Row>({ name, text, values })).rows;
}

/** The driver reads a `bigint` as text, so such a column is left to Prisma. */
type PlainColumn<Row> = { [Name in keyof Row]: bigint extends Row[Name] ? never : Name }[keyof Row] & string;

/** A prepared read of some columns of one row, for the caches that every task passes. */
export function rowById<Row extends object>(
  table: string,
): <Name extends PlainColumn<Row>>(
  ...columns: Name[]
) => (hub: { pool: pg.Pool }, id: string) => Promise<Pick<Row, Name> | null> {
  return (...columns) => {
    const text = `SELECT ${columns.join()} FROM ${table} WHERE id = $1`;
    const select = prepared<Row>(`${table}_${hash('sha256', text).slice(0, 12)}`, text);
    return async (hub, id) => (await select(hub, id))[0] ?? null;
  };
}

/** Of a socket's error, Prisma's adapter keeps only a `kind`. */
interface AdapterError {
  originalCode?: string;
  originalMessage?: string;
  kind?: string;
}

interface DriverError {
  code?: string;
  message?: string;
  meta?: { driverAdapterError?: { cause?: AdapterError } };
  cause?: AdapterError;
}

/** Postgres's own code and message, whether the error came through Prisma or straight from the driver. */
export function postgresError(error: unknown): { code: string; message: string } {
  const { code, message, meta, cause } = (error ?? {}) as DriverError;
  const original = meta?.driverAdapterError?.cause ?? cause;
  return {
    code: original?.originalCode ?? original?.kind ?? code ?? '',
    message: original?.originalMessage ?? message ?? '',
  };
}

export function isDeadlock(error: unknown): boolean {
  return postgresError(error).code === '40P01';
}

export function isDiskFull(error: unknown): boolean {
  return postgresError(error).code === '53100';
}

export function isReadOnly(error: unknown): boolean {
  return postgresError(error).code === '25006';
}

/** True when Postgres stopped a statement that took too long, as it may well do again. */
export function isTooSlow(error: unknown): boolean {
  return postgresError(error).code === '57014';
}

const AWAY_CODES = new RegExp(
  `^(${[
    // Postgres: no connection, no disk or memory, shutting down, a failing disk.
    '08...|53...|57P0[1235]|58...',
    // Postgres: read-only, a transaction that idled, a lock that stayed taken.
    '25006|25P03|55P03',
    'P100[128]|P1017|P2024|P2028|P2037',
    'DatabaseNotReachable|ConnectionClosed|SocketTimeout|TlsConnectionError',
    'ECONNREFUSED|ECONNRESET|EPIPE|ENOENT|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH',
    'database_unavailable',
  ].join('|')})$`,
);
const AWAY_MESSAGES = /Connection terminated|timeout exceeded when trying to connect|not queryable/;

/** True when the database cannot serve just now, through no fault of the call, so that the same call may work later. */
export function isDatabaseAway(error: unknown): boolean {
  const { code, message } = postgresError(error);
  return AWAY_CODES.test(code) || AWAY_MESSAGES.test(message);
}

export const TROUBLES = {
  away: 'The hub cannot reach its database.',
  silent: "The hub's database does not answer.",
  unconfirmed: "The hub's database is waiting for its standby.",
  read_only: "The hub's database is read-only.",
  full: "The hub's database has no room left.",
  busy: "The hub's database is busy with what this request needs.",
};
export type Trouble = keyof typeof TROUBLES;

export function databaseUnavailable(trouble: Trouble): HubError {
  const advice = 'Try again shortly, with the same Idempotency-Key if you sent one.';
  return new HubError('database_unavailable', `${TROUBLES[trouble]} ${advice}`, { retry_after_seconds: 2 });
}

/** What a caller is told of an error that is the database's, or null for any other. */
export function databaseRefusal(error: unknown): HubError | null {
  if (isDiskFull(error)) return databaseUnavailable('full');
  if (isReadOnly(error)) return databaseUnavailable('read_only');
  if (isTooSlow(error) || postgresError(error).code === '55P03') return databaseUnavailable('busy');
  return isDatabaseAway(error) ? databaseUnavailable('away') : null;
}
