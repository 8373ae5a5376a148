import { describe, expect, test } from 'vitest';
import { DAY_MS, later } from '../platform/clock.ts';
import {
  backingOf,
  NO_TOTALS,
  outcomeTally,
  ratingTally,
  recount,
  scoreOf,
  type Tally,
  type Topic,
  type Vote,
  withSeen,
} from './score.ts';

const TRIALS = 300;
const NOW = new Date('2030-01-01T00:00:00Z');
const FULL_VOTE_FEES = 1;

/** The minimal standard generator of Park and Miller. */
function seeded(seed: number) {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}
type Random = ReturnType<typeof seeded>;

function normal(random: Random, mean: number, deviation: number) {
  return mean + deviation * Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
}

function newAgent(totals = NO_TOTALS) {
  return {
    totals: () => totals,
    reputation: () => scoreOf(totals).reputation,
    /** A new tenant, which has paid these fees, has a task done for each rating and reviews it. */
    hiredBy(fees: number, ratings: number[], at = NOW) {
      const backing = backingOf(BigInt(Math.round(fees * 1e6)), BigInt(FULL_VOTE_FEES * 1e6));
      const votes: Partial<Record<Topic, Vote>> = {};
      const see = (topic: Topic, tally: Tally) => {
        const after = withSeen(votes[topic], tally, at, backing);
        totals = recount(totals, topic, votes[topic], after, NOW);
        votes[topic] = after;
      };
      for (const rating of ratings) {
        see('tasks', outcomeTally(true));
        see('reviews', ratingTally(rating));
      }
    },
  };
}
type SimulatedAgent = ReturnType<typeof newAgent>;

/** 20 to 40 tenants over 90 days, each with one to three reviews, and with fees spread around one full vote. */
function honestRecord(random: Random, stars: number) {
  const agent = newAgent();
  for (let tenants = 20 + Math.floor(random() * 21); tenants > 0; tenants--) {
    const ratings = Array.from({ length: 1 + Math.floor(random() * 3) }, () =>
      Math.min(5, Math.max(1, Math.round(normal(random, stars, 0.8)))),
    );
    agent.hiredBy(Math.exp(normal(random, 0, 1.2)), ratings, later(NOW, -random() * 90 * DAY_MS));
  }
  return agent.totals();
}

const random = seeded(20_300_101);
const RIVALS = Array.from({ length: TRIALS }, () => ({
  better: honestRecord(random, 4.4),
  worse: honestRecord(random, 3.4),
}));

function crowd(agent: SimulatedAgent, tenants: number, fees: number, rating: number) {
  for (let tenant = 0; tenant < tenants; tenant++) agent.hiredBy(fees, [rating]);
  return agent;
}

/** Returns the rival that is meant to overtake the better agent. */
type Attack = (better: SimulatedAgent, worse: SimulatedAgent) => SimulatedAgent;

/** How often, in percent, an agent worth 3.4 stars or with no record scores above one worth 4.4. */
function successOf(attack: Attack) {
  const wins = RIVALS.filter((records) => {
    const better = newAgent(records.better);
    return attack(better, newAgent(records.worse)).reputation() > better.reputation();
  });
  return Math.round((100 * wins.length) / TRIALS);
}

/** The fee on one task of 0.40. */
const CHEAP_FEES = 0.01;

describe('attacks on the reputation', () => {
  test.each<[string, Attack]>([
    ['no attack', (_better, worse) => worse],
    ['one five-star review of a new agent', () => crowd(newAgent(), 1, 100, 5)],
    ['one shill with 100 reviews', (_better, worse) => (worse.hiredBy(100, Array(100).fill(5)), worse)],
    ['50 cheap fake tenants', (_better, worse) => crowd(worse, 50, CHEAP_FEES, 5)],
    ['50 cheap fake tenants for a new agent', () => crowd(newAgent(), 50, CHEAP_FEES, 5)],
    ['20 cheap tenants that bad-mouth', (better, worse) => (crowd(better, 20, CHEAP_FEES, 1), worse)],
  ])('%s never puts the worse agent first', (_name, attack) => {
    expect(successOf(attack)).toBe(0);
  });

  test('fake tenants that pay for full votes do work, at the price in the docs', () => {
    const prices = [5, 10, 25, 50];
    expect({
      liftingTheWorse: prices.map((fees) => successOf((_better, worse) => crowd(worse, fees, FULL_VOTE_FEES, 5))),
      liftingANewAgent: prices.map((fees) => successOf(() => crowd(newAgent(), fees, FULL_VOTE_FEES, 5))),
      badMouthing: prices.map((fees) => successOf((better, worse) => (crowd(better, fees, FULL_VOTE_FEES, 1), worse))),
    }).toEqual({
      liftingTheWorse: [0, 2, 73, 100],
      liftingANewAgent: [0, 97, 100, 100],
      badMouthing: [4, 53, 100, 100],
    });
  });
});
