import { type JobRef, lineOf } from '@a2a-hub/core/events';
import { createTurns } from '@a2a-hub/core/platform/turns';
import { jobKey, JOBS_AT_ONCE_PER_LANE, MAX_BUFFERED_JOBS } from './lanes.ts';

/** Runs a job, and never rejects. */
export type RunJob = (job: JobRef, stepAside: () => void) => Promise<void>;

/** One lane's slots in this process, which the lines of jobs take in turn. */
export interface LocalLane {
  /** For a job from the queue, which goes behind its line's backlog. Settles once it waits or gives up its slot. */
  run(job: JobRef): Promise<void>;
  /** For a job that did not go through the queue. */
  addToBacklog(job: JobRef): void;
  /** Whether the job's line has enough unfinished here to count as a backlog. */
  hasBacklog(job: JobRef): boolean;
  /** Whether so few jobs are unfinished here that one more would begin at once. */
  isIdle(): boolean;
  /** The lines that need no more jobs for now. */
  fullLines(): string[];
}

/** The slots that one tenant's jobs of one kind may hold. A backlog gets few, so that it leaves the hub responsive. */
export const SLOTS_PER_LINE = { queue: 32, backlog: 4 };
/** Jobs that have begun, including those that have stepped aside to wait for someone outside. */
export const OPEN_JOBS = { total: 4096, each: 128, reserve: 1024 };
const WAITING_PER_LINE = { enough: 128, most: 1000 };
const IDLE_LINES = 8;
const BACKLOG = 'backlog ';

function slotsOf(party: string): number {
  const isBacklog = party.startsWith(BACKLOG);
  const hasTenant = !party.startsWith('/', isBacklog ? BACKLOG.length : 0);
  return hasTenant ? SLOTS_PER_LINE[isBacklog ? 'backlog' : 'queue'] : JOBS_AT_ONCE_PER_LANE;
}

/** A job that finds no room is dropped here. It stays in the outbox, and comes up again. */
export function openLocalLane(runJob: RunJob, stopping: AbortSignal): LocalLane {
  const open = createTurns(OPEN_JOBS);
  const slots = createTurns({ total: JOBS_AT_ONCE_PER_LANE, each: slotsOf });
  const waiting = new Map<string, Set<string>>();
  /** A job can come both ways, and then runs for whichever gets a slot first. */
  const wanted = new Set<string>();
  const unfinished = new Map<string, number>();

  function count(line: string, delta: number): void {
    const jobs = (unfinished.get(line) ?? 0) + delta;
    if (jobs === 0) unfinished.delete(line);
    else unfinished.set(line, jobs);
  }

  function admit(party: string, key: string): boolean {
    const line = waiting.get(party) ?? new Set();
    if (line.size >= (wanted.size < MAX_BUFFERED_JOBS ? WAITING_PER_LINE.most : 1)) return false;
    wanted.add(key);
    if (line.has(key)) return false;
    waiting.set(party, line.add(key));
    return true;
  }

  async function runInTurn(party: string, job: JobRef, onSlotFree?: () => void): Promise<void> {
    const key = jobKey(job);
    if (!admit(party, key)) return onSlotFree?.();
    count(lineOf(job), 1);
    const close = await open.take(party);
    const freeSlot = await slots.take(party);
    const line = waiting.get(party);
    if (line?.delete(key) && line.size === 0) waiting.delete(party);
    const stepAside = (): void => {
      freeSlot();
      onSlotFree?.();
    };
    if (wanted.delete(key) && !stopping.aborted) await runJob(job, stepAside);
    stepAside();
    close();
    count(lineOf(job), -1);
  }

  return {
    run: (job) =>
      new Promise((resolve) => {
        // New jobs would starve the line's older ones, such as the tasks that a restart cut off.
        const party = waiting.has(BACKLOG + lineOf(job)) ? BACKLOG + lineOf(job) : lineOf(job);
        if (!open.hasRoom(party) || !slots.hasRoom(party)) resolve();
        void runInTurn(party, job, resolve);
      }),
    addToBacklog: (job) => void runInTurn(BACKLOG + lineOf(job), job),
    hasBacklog: (job) => (unfinished.get(lineOf(job)) ?? 0) >= SLOTS_PER_LINE.backlog,
    isIdle: () => unfinished.size < IDLE_LINES && wanted.size < IDLE_LINES,
    fullLines() {
      const enough = wanted.size < MAX_BUFFERED_JOBS ? WAITING_PER_LINE.enough : 1;
      return [...waiting].filter(([, line]) => line.size >= enough).map(([party]) => party.replace(BACKLOG, ''));
    },
  };
}
