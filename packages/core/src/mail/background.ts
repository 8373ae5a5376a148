import { type Background, callingOut } from '../events/index.ts';
import { SEND_JOB, sendQueued } from './queue.ts';

export const background: Background = { jobs: { [SEND_JOB]: callingOut(sendQueued) } };
