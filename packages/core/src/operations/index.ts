export { background } from './background.ts';
export { activityOf } from './metrics/activity.ts';
export { mayScrape, METRICS_TYPE, scrapeMetrics } from './metrics/scrape.ts';
export { countLanesWith, readQueues } from './queues.ts';
export { listSetAside, replaySetAside } from './set-aside.ts';
export { setAgentSuspension, setTenantSuspension, suspendReported } from './suspension.ts';
