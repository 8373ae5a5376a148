import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Background,
  connectQueue,
  ensureJob,
  RECURRING_SUBJECT,
  feedConsumers,
  type JobHandler,
  type JobRef,
  newFeed,
  runJob,
  takeDueJobs,
} from '@a2a-hub/core/events';
import { readTaskEvents } from '@a2a-hub/core/tasks';
import { SECOND_MS } from '@a2a-hub/core/platform/clock';
import { isDatabaseAway } from '@a2a-hub/core/platform/database';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { BACKGROUNDS } from './backgrounds.ts';
import { forEachLane, laneOf } from './lanes.ts';
import { openLocalLane } from './local-lane.ts';
import { openJobQueue } from './queue.ts';
import { routeJobs } from './routing.ts';

const POLL_MS = 100;
/** A loop with a backlog rests for as long as it worked, up to this, so that the backlog does not take a whole core. */
const LONGEST_REST_MS = 50;
const PAUSE_AFTER_FAILURE_MS = SECOND_MS;
const JOBS_PER_RELAY = 500;

function logFailure(hub: Hub, what: string, error: unknown): void {
  if (isDatabaseAway(error)) hub.log.warn(`${what} is waiting for the database`);
  else hub.log.error({ err: error }, `${what} failed and will try again`);
}

/** Runs `step` until told to stop. It returns whether more is waiting. */
async function poll(hub: Hub, what: string, stopping: AbortSignal, step: () => Promise<boolean>): Promise<void> {
  while (!stopping.aborted) {
    const startMs = performance.now();
    let pauseMs = POLL_MS;
    try {
      if (await step()) pauseMs = Math.min(performance.now() - startMs, LONGEST_REST_MS);
    } catch (error) {
      logFailure(hub, what, error);
      pauseMs = PAUSE_AFTER_FAILURE_MS;
    }
    await sleep(pauseMs, null, { signal: stopping }).catch(() => {});
  }
}

function handlersOf(backgrounds: Background[]): (kind: string) => JobHandler {
  const handlers = new Map(backgrounds.flatMap(({ jobs, recurring }) => Object.entries({ ...jobs, ...recurring })));
  // During an upgrade a newer process may schedule a kind that this one lacks. Failing keeps the job for later.
  return (kind) => handlers.get(kind) ?? (() => Promise.reject(new Error(`no handler for jobs of kind ${kind}`)));
}

/** Runs jobs, the outbox relay and the event consumers. `close` takes no more jobs and waits for those that are running. */
export async function startWorker(
  hub: Hub,
  backgrounds: Background[] = BACKGROUNDS,
): Promise<{ close(): Promise<void> }> {
  const handlerOf = handlersOf(backgrounds);
  const consumers = backgrounds.flatMap((background) => background.consumers ?? []);
  const feed = newFeed(
    readTaskEvents,
    backgrounds.flatMap((background) => background.countCopies ?? []),
  );
  for (const kind of backgrounds.flatMap(({ recurring = {} }) => Object.keys(recurring))) {
    await ensureJob(hub, { kind, subject_id: RECURRING_SUBJECT });
  }

  const stop = new AbortController();
  const running = new Set<Promise<void>>();
  async function run(job: JobRef, stepAside: () => void): Promise<void> {
    const work = runJob(hub, job, handlerOf(job.kind), stepAside).catch((error) =>
      logFailure(hub, `job ${job.kind}`, error),
    );
    running.add(work);
    await work;
    running.delete(work);
  }

  const localLanes = forEachLane(() => openLocalLane(run, stop.signal));
  const queue = await openJobQueue(hub, (jobs) => jobs.forEach((job) => localLanes[laneOf(job)].addToBacklog(job)));
  const route = routeJobs(queue, localLanes, { isOnPostgres: !hub.settings.REDIS_URL });
  connectQueue(hub, route);
  const stopHooks = backgrounds.flatMap((background) => background.start?.(hub) ?? []);
  const stopConsuming = queue.consume((job) => localLanes[laneOf(job)].run(job));
  const loops = [
    poll(hub, 'the outbox relay', stop.signal, async () => {
      const fullLines = Object.values(localLanes).flatMap((lane) => lane.fullLines());
      const jobs = await takeDueJobs(hub, JOBS_PER_RELAY, fullLines);
      route(jobs);
      return jobs.length === JOBS_PER_RELAY;
    }),
    poll(hub, 'the event feed', stop.signal, () => feedConsumers(hub, consumers, feed)),
  ];

  async function close(): Promise<void> {
    stop.abort();
    await Promise.all([...loops, stopConsuming()]);
    await Promise.all(running);
    await Promise.all(stopHooks.map((stopHook) => stopHook()));
    connectQueue(hub, undefined);
    await queue.close();
  }
  let closing: Promise<void> | undefined;
  return { close: () => (closing ??= close()) };
}
