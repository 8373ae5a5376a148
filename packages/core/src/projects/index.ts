export { listApprovals } from './approvals.ts';
export { background } from './background.ts';
export {
  approveBatch,
  cancelBatch,
  createBatch,
  declineBatch,
  quoteBatch,
  retryBatch,
  startedBatch,
} from './batches/commands.ts';
export { eraseBatches, unsentRows } from './batches/privacy.ts';
export { batchResults, RESULT_MEDIA_TYPES } from './batches/results.ts';
export { BATCH_JOB } from './batches/store.ts';
export { getBatch, listBatches } from './batches/view.ts';
export { changeProject, createProject, createProjectKey } from './commands.ts';
export { beginAccepting, cancelProject, finishAccepting } from './ending.ts';
export { getProject, listProjects } from './view.ts';
