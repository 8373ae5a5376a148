import type { Hub } from '../platform/hub.ts';
import type { EventConsumer } from './consumers.ts';
import type { CopyCounter } from './feed-batch.ts';
import type { JobHandler } from './outbox.ts';

/** The subject of every recurring job. */
export const RECURRING_SUBJECT = 'hub';

/** What a domain asks the workers to run. */
export interface Background {
  /** Handlers by job kind. A kind holds no colon. */
  jobs?: Record<string, JobHandler>;
  /** Handlers by job kind that run from the start and for good: each returns the time of its next run. */
  recurring?: Record<string, JobHandler>;
  consumers?: EventConsumer[];
  /** For a consumer that multiplies events, so that the feed can size its batches. */
  countCopies?: CopyCounter;
  /** Called before a worker takes its first job. What it returns is awaited at close, after the last job has ended. */
  start?(hub: Hub): () => Promise<void>;
}
