export { auditRow, type AuditRow, recordAudit } from './audit-trail.ts';
export { type Background, RECURRING_SUBJECT } from './background.ts';
export { bringJobsForward } from './bring-forward.ts';
export { type EventConsumer, feedConsumers, newFeed } from './consumers.ts';
export type { CopyCounter, EventRange, FedEvent } from './feed-batch.ts';
export { logEvent, type LoggedEvent } from './log.ts';
export {
  callingOut,
  connectQueue,
  ensureJob,
  handOver,
  type JobHandler,
  type JobRef,
  lineOf,
  REDELIVERY_MS,
  runJob,
  type ScheduledJob,
  scheduleJobs,
  takeDueJobs,
} from './outbox.ts';
export { countWaitingCommits, replayEvents, SUBJECTS_WITH_WAITING_EVENTS } from './waiting.ts';
