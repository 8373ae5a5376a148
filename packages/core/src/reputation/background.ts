import type { Background } from '../events/index.ts';
import { HOUR_MS, later } from '../platform/clock.ts';
import { countOutcomes } from './outcomes.ts';
import { REWEIGH_JOB, reweighVotes, takeBackFees } from './refunded-fees.ts';
import { fadeIdleStandings } from './standings.ts';

export const background: Background = {
  jobs: { [REWEIGH_JOB]: reweighVotes },
  consumers: [countOutcomes, takeBackFees],
  recurring: {
    async 'reputation.fade'(hub) {
      return later(hub.clock.now(), (await fadeIdleStandings(hub)) ? 0 : HOUR_MS);
    },
  },
};
