import type { Socket } from 'node:net';
import { callbackify } from 'node:util';
import pg from 'pg';
import { SECOND_MS } from './clock.ts';
import { postgresError } from './database.ts';
import { Session, type SessionSettings } from './database-session.ts';

/** How long a statement waits for one of a pool's connections. */
export const POOL_WAIT_MS = 10 * SECOND_MS;

/** It packs large content several times as fast as Postgres's default method. An operator's own choice stands. */
const PREFER_LZ4 = `SELECT set_config(name, 'lz4', false) FROM pg_settings
  WHERE name = 'default_toast_compression' AND source = 'default' AND 'lz4' = ANY (enumvals)`;

export function bytesHeard(session: Session): number {
  return (session.connection.stream as Socket).bytesRead;
}

/** Whatever keeps a connection from opening, such as a full disk, is reported as Postgres reports a failure to connect. */
function unreachable(message: string): Error {
  return Object.assign(new Error(message), { code: '08001', severity: 'FATAL' });
}

/** The pools of one process, with all their connections. */
export interface Pools {
  open(connections: number, settings: SessionSettings): pg.Pool;
  sessions: ReadonlySet<Session>;
  cutAll(reason: string): void;
  /** Call it at even intervals. Cuts each connection whose statement has been silent for that many calls. */
  cutSilent(calls: number): void;
}

interface Hooks {
  /** Why no connection should be tried just now, if there is a reason. */
  refusal(): string | null;
  onServerError(code: string | undefined): void;
}

export function createPools(config: pg.ClientConfig, hooks: Hooks): Pools {
  const sessions = new Set<Session>();
  const silences = new WeakMap<Session, { bytes: number; calls: number }>();

  async function connect(session: Session): Promise<Session> {
    const refusal = hooks.refusal();
    if (refusal) throw unreachable(refusal);
    sessions.add(session);
    session.once('end', () => sessions.delete(session));
    session.connection.on('errorMessage', ({ code }: pg.DatabaseError) => hooks.onServerError(code));
    try {
      // A standby may not yet show what the primary has acknowledged, so it is not even read.
      const { rowCount } = await (await session.open()).query('SELECT WHERE pg_is_in_recovery()');
      if (rowCount === 0) return await session.query(PREFER_LZ4).then(() => session);
    } catch (error) {
      const { message, code } = postgresError(error);
      throw unreachable(message || code);
    }
    session.cut('it leads to a standby');
    throw unreachable('the server is a standby');
  }

  return {
    sessions,
    open(connections, settings) {
      class PooledSession extends Session {
        constructor() {
          super(config, settings);
        }

        override connect(): Promise<pg.Client>;
        override connect(done: (error: Error) => void): void;
        override connect(done?: (error: Error) => void): Promise<pg.Client> | void {
          return done ? callbackify(connect)(this, done) : connect(this);
        }
      }
      const limits = { max: connections, connectionTimeoutMillis: POOL_WAIT_MS, idleTimeoutMillis: 60 * SECOND_MS };
      // An idle connection that is lost is replaced when it is needed.
      return new pg.Pool({ ...limits, Client: PooledSession }).on('error', () => {});
    },
    cutAll: (reason) => sessions.forEach((session) => session.cut(reason)),
    cutSilent(limit) {
      for (const session of sessions) {
        const [bytes, before] = [bytesHeard(session), silences.get(session)];
        const waits = (session as { readyForQuery?: boolean }).readyForQuery === false;
        const calls = waits && before?.bytes === bytes ? before.calls + 1 : 0;
        silences.set(session, { bytes, calls });
        if (calls > limit) session.cut('its statement got no answer');
      }
    },
  };
}
