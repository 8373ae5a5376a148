import { setTimeout as sleep } from 'node:timers/promises';
import { createContext, Script } from 'node:vm';
import { HubError } from '../platform/errors.ts';

export class OutOfTime extends Error {}

/** Work that took longer than this is followed by a rest. */
const NOTICEABLE_MS = 50;
/** The rest is this many times the work, which leaves most of the process's time to everything else. */
const REST_FACTOR = 3;
const MAX_WAIT_MS = 10_000;
const MAX_TRIES = 5;

const scope = createContext({});
const callWork = new Script('work()');
let restUntil = 0;

async function awaitTurn(): Promise<void> {
  const giveUpAt = performance.now() + MAX_WAIT_MS;
  while (performance.now() < restUntil) {
    if (restUntil > giveUpAt) {
      throw new HubError('overloaded', 'The hub is busy checking schemas. Try again shortly.', {
        retry_after_seconds: 2,
      });
    }
    await sleep(restUntil - performance.now());
  }
}

/**
 * Runs synchronous work, and has V8 stop it at the limit with `OutOfTime`. Work that ran out of time only because the
 * machine kept the process waiting is run again, so it must leave nothing half done.
 */
export async function withinTime<Result>(limitMs: number, work: () => Result): Promise<Result> {
  for (let tries = 1; ; tries++) {
    do await awaitTurn();
    while (performance.now() < restUntil);
    const before = process.cpuUsage();
    const usedMs = (): number => process.cpuUsage(before).user / 1000;
    scope.work = work;
    try {
      return callWork.runInContext(scope, { timeout: limitMs * tries }) as Result;
    } catch (error) {
      if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      if (usedMs() >= limitMs / 2 || tries === MAX_TRIES) throw new OutOfTime();
    } finally {
      scope.work = null;
      if (usedMs() > NOTICEABLE_MS) restUntil = performance.now() + usedMs() * REST_FACTOR;
    }
  }
}
