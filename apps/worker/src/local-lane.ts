import type { JobRef } from '@a2a-hub/core/events/outbox';
import { jobKey, JOBS_AT_ONCE_PER_LANE, MAX_BUFFERED_JOBS } from './lanes.ts';

/** Stands in for one lane's queue while that is unreachable. `run` never rejects. Returns the function that adds a job. */
export function openLocalLane(run: (job: JobRef) => Promise<void>, stopping: AbortSignal): (job: JobRef) => void {
  const waiting = new Map<string, JobRef>();
  let busySlots = 0;

  async function drain(): Promise<void> {
    busySlots++;
    for (const [key, job] of waiting) {
      if (stopping.aborted) break;
      waiting.delete(key);
      await run(job);
    }
    busySlots--;
  }

  return (job) => {
    if (waiting.size < MAX_BUFFERED_JOBS) waiting.set(jobKey(job), job);
    if (busySlots < JOBS_AT_ONCE_PER_LANE) void drain();
  };
}
