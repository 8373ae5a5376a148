import { type Background, callingOut } from '../events/index.ts';
import { runBatch, startWatching } from './batches/job.ts';
import { BATCH_JOB } from './batches/store.ts';
import { ACCEPT_JOB, acceptRest, CLOSE_JOB, closeProject } from './ending.ts';

export const background: Background = {
  jobs: {
    [CLOSE_JOB]: callingOut(closeProject),
    [ACCEPT_JOB]: callingOut(acceptRest),
    [BATCH_JOB]: callingOut(runBatch),
  },
  start: startWatching,
};
