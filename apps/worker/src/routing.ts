import { type JobRef, lineOf } from '@a2a-hub/core/events';
import { type Lane, laneOf } from './lanes.ts';
import type { LocalLane } from './local-lane.ts';
import type { JobQueue } from './queue.ts';

const SHARE = { jobs: 16, periodMs: 100 };

/**
 * The queue is first in, first out, so each line may put only a share of its jobs there. A burst beyond that stays
 * with this worker as a backlog, where it takes turns with the other lines. Returns the function that routes jobs.
 * A trip through a queue on Postgres costs more than most jobs do, so there an idle worker runs its own jobs.
 */
export function routeJobs(
  queue: JobQueue,
  lanes: Record<Lane, LocalLane>,
  { isOnPostgres }: { isOnPostgres: boolean },
): (jobs: JobRef[]) => void {
  const sent = new Map<string, number>();
  let periodEndMs = 0;
  return (jobs) => {
    if (performance.now() >= periodEndMs) {
      sent.clear();
      periodEndMs = performance.now() + SHARE.periodMs;
    }
    for (const job of jobs) {
      const [lane, line] = [lanes[laneOf(job)], lineOf(job)];
      const count = (sent.get(line) ?? 0) + 1;
      sent.set(line, count);
      if (count > SHARE.jobs || lane.hasBacklog(job)) lane.addToBacklog(job);
      else if (isOnPostgres && lane.isIdle()) void lane.run(job);
      else queue.add([job]);
    }
  };
}
