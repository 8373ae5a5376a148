import type { Background } from '../events/index.ts';
import { FILE_JOB, tendFile } from './removal.ts';

export const background: Background = { jobs: { [FILE_JOB]: tendFile } };
