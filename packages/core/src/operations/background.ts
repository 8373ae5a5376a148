import type { Background } from '../events/background.ts';
import { ERASE_JOB, eraseTenant } from './erasure.ts';
import { observeEvents } from './metrics/activity.ts';
import { applyRetention, sweepExpired } from './retention.ts';

export const background: Background = {
  jobs: { [ERASE_JOB]: eraseTenant },
  recurring: { apply_retention: applyRetention, sweep_expired: sweepExpired },
  consumers: [observeEvents],
};
