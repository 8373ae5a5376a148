import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import type { Logger } from 'pino';
import { type Prisma, PrismaClient } from './generated/client.ts';

export type Database = PrismaClient;
export type Transaction = Prisma.TransactionClient;

export function openPool(url: string, connections: number, log: Logger): pg.Pool {
  const pool = new pg.Pool({
    connectionString: url,
    max: connections,
    connectionTimeoutMillis: 10_000,
    idleTimeoutMillis: 60_000,
    keepAlive: true,
    // Every statement of the hub is short, so compiling one costs more than it saves.
    options: '-c jit=off -c timezone=UTC',
  });
  pool.on('error', (error) => log.warn({ reason: error.message }, 'lost an idle database connection'));
  // A connection that dies between the statements of a transaction emits an error that would end the process.
  pool.on('connect', (client) => client.on('error', () => {}));
  return pool;
}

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

interface DriverError {
  code?: string;
  message?: string;
  meta?: { driverAdapterError?: { cause?: { originalCode?: string; originalMessage?: string } } };
  cause?: { originalCode?: string; originalMessage?: string };
}

/** Postgres's own code and message, whether the error came through Prisma or straight from the driver. */
export function postgresError(error: unknown): { code: string; message: string } {
  const { code, message, meta, cause } = (error ?? {}) as DriverError;
  const original = meta?.driverAdapterError?.cause ?? cause;
  return { code: original?.originalCode ?? code ?? '', message: original?.originalMessage ?? message ?? '' };
}

export function isDeadlock(error: unknown): boolean {
  return postgresError(error).code === '40P01';
}

const AWAY_CODES = /^(08...|57P0[123]|53300|P100[128]|P1017|P2024|P2028|P2037|ECONNREFUSED|ECONNRESET|EPIPE|ENOENT)$/;
const AWAY_MESSAGES = /Connection terminated|timeout exceeded when trying to connect|not queryable/;

/** True when the database cannot be reached, so that the same call may work later. */
export function isDatabaseAway(error: unknown): boolean {
  const { code, message } = postgresError(error);
  return AWAY_CODES.test(code) || AWAY_MESSAGES.test(message);
}
