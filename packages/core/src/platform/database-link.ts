import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import type { Logger } from 'pino';
import { type Clock, MINUTE_MS, SECOND_MS } from './clock.ts';
import { databaseUnavailable, isDiskFull, isReadOnly, postgresError, type Trouble, TROUBLES } from './database.ts';
import { type Checkup, createCheckup, hasRoom } from './database-checkup.ts';
import { bytesHeard, createPools } from './database-pools.ts';
import { Session, type SessionSettings, sessionSettings, STATEMENT_MS } from './database-session.ts';
import { driverConfig, readDatabaseUrl } from './database-url.ts';

/** The longest that work in `patiently` may take. */
export const LONG_WORK_MS = 15 * MINUTE_MS;
/** The first statement of such work. It holds until the transaction ends. */
export const ALLOW_LONG_WORK = `SELECT set_config('statement_timeout', '${LONG_WORK_MS}', true)`;

/** This process's connections to Postgres, and what it knows of the server's health. */
export interface DatabaseLink {
  openPool(connections: number, settings?: SessionSettings): pg.Pool;
  /** `hear` gets each payload, and null when some may have been missed. */
  listen(channel: string, hear: (payload: string | null) => void): Promise<void>;
  /** Since when this process has been able to store work without a break. Null while it cannot. */
  workingSince(): Date | null;
  /** Asks Postgres now, and throws `database_unavailable` unless it takes writes. */
  requireReady(): Promise<void>;
  /** For work that begins with `ALLOW_LONG_WORK`, so that its silence is not taken for a lost connection. */
  patiently<Result>(work: () => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

const TICK_MS = 250;
const CHECKUP_MS = SECOND_MS;
/** Silence is counted in ticks, so that a pause of this process is not blamed on Postgres. */
const SILENT_TICKS = (3 * SECOND_MS) / TICK_MS;
/** A pause this long, of Postgres or of this process, counts as a break. */
const BREAK_MS = 2 * SECOND_MS;
const UNCONFIRMED_MS = 3 * SECOND_MS;
const READY_ROUNDS = 3;
/** A disk can be too full for one process's writes and not for another's, so the first to notice tells the rest. */
const FULL_CHANNEL = 'a2a_hub_full';

export async function openLink(url: string, clock: Clock, log: Logger): Promise<DatabaseLink> {
  const address = readDatabaseUrl(url);
  const config = driverConfig(address);
  const checkUp = createCheckup();
  const listeners = new Map<string, (payload: string | null) => void>();
  const closing = new AbortController();
  /** The connection that listens, and asks after the server's health. */
  let watcher: Session | undefined;
  let trouble: Trouble | null = null;
  let workingSince = clock.now();
  let tickedAtMs = performance.now();
  /** When the last round that Postgres answered began. */
  let verdictFromMs = 0;
  let longWork = 0;
  let unconfirmed = { since: null as string | null, seenAtMs: 0 };
  let round: { done: Promise<void>; ticks: number; heard: Map<Session, number> } | undefined;
  /** What statements have run into since the last round began. */
  const met = { read_only: false, full: false, fullHere: false };

  const pools = createPools(config, {
    // Nobody queues for a server that keeps everyone waiting. A server that is down refuses quickly by itself.
    refusal: () => (trouble === 'silent' || trouble === 'unconfirmed' ? TROUBLES[trouble] : null),
    onServerError(code) {
      if (isReadOnly({ code })) suspect('read_only');
      if (!isDiskFull({ code })) return;
      met.fullHere = true;
      suspect('full');
    },
  });

  function suspect(suspected: 'read_only' | 'full'): void {
    met[suspected] = true;
    if (trouble === null) setTrouble(suspected);
  }

  function setTrouble(next: Trouble | null, reason?: string): void {
    const before = trouble;
    trouble = next;
    if (next === before || closing.signal.aborted) return;
    if (next) log.warn({ reason }, TROUBLES[next]);
    else log.info('the database works again');
    if (next === null) workingSince = clock.now();
    // A session keeps the read-only mode, or the demoted server, that it began with.
    if (next === 'silent' || next === 'unconfirmed' || before === 'read_only') pools.cutAll(TROUBLES[next ?? before!]);
  }

  async function connectWatcher(): Promise<Session> {
    const session = (watcher = new Session(config, sessionSettings(address)));
    session.on('notification', ({ channel, payload = '' }) => listeners.get(channel)?.(payload));
    session.once('end', () => {
      if (watcher !== session) return;
      watcher = undefined;
      if (trouble === null) setTrouble('away', 'the connection ended');
    });
    await session.open();
    await session.query([...listeners.keys()].map((channel) => `LISTEN ${channel}`).join(';'));
    listeners.forEach((hear) => hear(null));
    return session;
  }

  function dropWatcher(reason: string): void {
    const dropped = watcher;
    watcher = undefined;
    dropped?.cut(reason);
  }

  function lacksStandby({ unconfirmed_since: since }: Checkup): boolean {
    if (since !== unconfirmed.since) unconfirmed = { since, seenAtMs: performance.now() };
    return since !== null && performance.now() - unconfirmed.seenAtMs >= UNCONFIRMED_MS;
  }

  async function diagnose(): Promise<Trouble | null> {
    const { read_only: metReadOnly, full: metFull, fullHere } = met;
    Object.assign(met, { read_only: false, full: false, fullHere: false });
    // Only a new session sees a changed default, or a new primary behind the same name.
    if (metReadOnly || trouble === 'read_only') dropWatcher('looking for the primary');
    const session = watcher ?? (await connectWatcher());
    const checkup = await checkUp(session);
    if (checkup.read_only) return 'read_only';
    if (lacksStandby(checkup)) return 'unconfirmed';
    if (fullHere) await session.query(`NOTIFY ${FULL_CHANNEL}`);
    return (metFull || trouble === 'full') && !(await hasRoom(session)) ? 'full' : null;
  }

  function examine(): Promise<void> {
    if (round) return round.done;
    const begunAtMs = performance.now();
    function noteVerdict(verdict: Trouble | null): void {
      verdictFromMs = begunAtMs;
      setTrouble(verdict);
    }
    const done = diagnose()
      .then(noteVerdict, (error: unknown) => {
        dropWatcher('its checkup failed');
        const timedOut = round!.ticks >= SILENT_TICKS;
        if (!timedOut)
          setTrouble(isDiskFull(error) || trouble === 'full' ? 'full' : 'away', postgresError(error).message);
      })
      .finally(() => (round = undefined));
    round = { done, ticks: 0, heard: new Map([...pools.sessions].map((session) => [session, bytesHeard(session)])) };
    return done;
  }

  function notePause(): void {
    if (performance.now() - tickedAtMs >= BREAK_MS) workingSince = clock.now();
  }

  function tick(): void {
    notePause();
    tickedAtMs = performance.now();
    pools.cutSilent(((longWork > 0 ? LONG_WORK_MS : STATEMENT_MS) + 5 * SECOND_MS) / TICK_MS);
    if (!round || ++round.ticks < BREAK_MS / TICK_MS) return;
    // An answer on an older connection shows that the server is there, and that only the watcher's is lost.
    const answers = [...round.heard].some(([session, bytes]) => bytesHeard(session) > bytes);
    if (!answers) workingSince = clock.now();
    if (round.ticks !== SILENT_TICKS) return;
    if (!answers) setTrouble('silent');
    dropWatcher(TROUBLES.silent);
  }

  async function watch(): Promise<void> {
    while (!closing.signal.aborted) {
      const pauseMs = trouble === null || trouble === 'read_only' || trouble === 'full' ? CHECKUP_MS : TICK_MS;
      await sleep(pauseMs, null, { signal: closing.signal }).then(examine, () => {});
    }
  }

  listeners.set(FULL_CHANNEL, (payload) => payload !== null && suspect('full'));
  await connectWatcher();
  const ticker = setInterval(tick, TICK_MS);
  const watching = watch();

  return {
    openPool: (connections, settings) => pools.open(connections, sessionSettings(address, settings)),
    async listen(channel, hear) {
      listeners.set(channel, hear);
      await round?.done;
      await watcher?.query(`LISTEN ${channel}`);
    },
    workingSince() {
      notePause();
      return trouble === null ? workingSince : null;
    },
    async requireReady() {
      const askedAtMs = performance.now();
      // A round that began earlier, or that ended with no verdict, says nothing about now.
      for (let rounds = 0; rounds < READY_ROUNDS && trouble !== 'silent'; rounds++) {
        await examine();
        if (trouble || verdictFromMs >= askedAtMs) break;
      }
      if (trouble) throw databaseUnavailable(trouble);
    },
    patiently(work) {
      longWork++;
      return work().finally(() => longWork--);
    },
    async close() {
      closing.abort();
      await watching;
      clearInterval(ticker);
      void watcher?.end();
      // A frozen server would never answer the farewell.
      setTimeout(() => [...pools.sessions, watcher].forEach((session) => session?.cut('closed')), SECOND_MS).unref();
    },
  };
}
