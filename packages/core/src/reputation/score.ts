import { DAY_MS } from '../platform/clock.ts';

export type Topic = 'reviews' | 'tasks';

/** What was seen: how many reviews or tasks, how good they were, and how much of them was lost in disputes. */
export interface Tally {
  count: number;
  good: number;
  lost: number;
}

/** All that one tenant has seen of one agent on one topic. However much that is, it weighs at most 1. */
export interface Vote extends Tally {
  /** From 0 to 1: how far fees that the tenant paid stand behind the vote. */
  backing: number;
  /** The tally is as of this time, and the vote fades from it. */
  cast_at: Date;
}

/** The sum of an agent's votes, where `count` is their weight. Votes fade alike, so the sum can be faded as one. */
export type Totals = Record<Topic, { backed: Tally; unbacked: Tally }>;

export interface Score {
  reputation: number;
  evidence: number;
  backedShare: number | null;
  reviews: { score: number; evidence: number };
  outcomes: { score: number; evidence: number };
  disputes: { score: number };
}

export const HALF_LIFE_MS = 180 * DAY_MS;
/** Every agent starts with this many votes for the middle of the scale. */
const PRIOR = { votes: 2, score: 0.5 };
/** A tenant's first review or task makes two thirds of its vote. */
const HALF_VOTE_COUNT = 0.5;
/** Tenants cost nothing to make, so all the votes without fees behind them share this weight; five get half of it. */
const UNBACKED = { weight: 3, halfAtVotes: 5 };
const REVIEW_SHARE = 0.7;

const NOTHING: Tally = { count: 0, good: 0, lost: 0 };
export const NO_TOTALS: Totals = {
  reviews: { backed: NOTHING, unbacked: NOTHING },
  tasks: { backed: NOTHING, unbacked: NOTHING },
};

/** A rounding error must not leave a trace of what was taken back. */
const tidy = (value: number): number => (value < 1e-9 ? 0 : value);

function plus(base: Tally, added: Tally, times: number): Tally {
  return {
    count: tidy(base.count + added.count * times),
    good: tidy(base.good + added.good * times),
    lost: tidy(base.lost + added.lost * times),
  };
}

function fading(from: Date, to: Date): number {
  return 0.5 ** ((to.getTime() - from.getTime()) / HALF_LIFE_MS);
}

export function ratingTally(rating: number): Tally {
  return { count: 1, good: rating / 5, lost: 0 };
}

export function outcomeTally(completed: boolean): Tally {
  return { count: 1, good: Number(completed), lost: 0 };
}

/** It rises in a straight line, so that fees buy no more weight when they are spread over many tenants. */
export function backingOf(feesMicros: bigint, fullVoteMicros: bigint): number {
  return Math.max(0, Math.min(1, Number(feesMicros) / Number(fullVoteMicros)));
}

/** The vote with something that was seen at `at`. Negative numbers take it back. */
export function withSeen(vote: Vote | undefined, seen: Tally, at: Date, backing: number): Vote {
  const castAt = vote && vote.cast_at > at ? vote.cast_at : at;
  const before = vote ? plus(NOTHING, vote, fading(vote.cast_at, castAt)) : NOTHING;
  return { backing, cast_at: castAt, ...plus(before, seen, fading(at, castAt)) };
}

export function faded(totals: Totals, from: Date, to: Date): Totals {
  const left = fading(from, to);
  const fade = ({ backed, unbacked }: Totals[Topic]): Totals[Topic] => ({
    backed: plus(NOTHING, backed, left),
    unbacked: plus(NOTHING, unbacked, left),
  });
  return { reviews: fade(totals.reviews), tasks: fade(totals.tasks) };
}

/** Totals that are as of `now`, with one vote put in the place of another. */
export function recount(totals: Totals, topic: Topic, before: Vote | undefined, after: Vote, now: Date): Totals {
  const add = ({ backed, unbacked }: Totals[Topic], vote: Vote, sign: number): Totals[Topic] => {
    const weight = (sign * fading(vote.cast_at, now)) / (vote.count + HALF_VOTE_COUNT);
    return {
      backed: plus(backed, vote, weight * vote.backing),
      unbacked: plus(unbacked, vote, weight * (1 - vote.backing)),
    };
  };
  const added = add(totals[topic], after, 1);
  return { ...totals, [topic]: before ? add(added, before, -1) : added };
}

function weighed({ backed, unbacked }: Totals[Topic]): Tally {
  return plus(backed, unbacked, UNBACKED.weight / (unbacked.count + UNBACKED.halfAtVotes));
}

const rounded = (value: number): number => Number(value.toFixed(4));

export function scoreOf(totals: Totals): Score {
  const [reviews, tasks] = [weighed(totals.reviews), weighed(totals.tasks)];
  const mean = ({ count, good }: Tally): number => (good + PRIOR.votes * PRIOR.score) / (count + PRIOR.votes);
  const kept = Math.max(0, 1 - tasks.lost / (tasks.count + PRIOR.votes));
  const weight = reviews.count + tasks.count;
  return {
    reputation: rounded(5 * (REVIEW_SHARE * mean(reviews) + (1 - REVIEW_SHARE) * mean(tasks)) * kept),
    evidence: rounded(REVIEW_SHARE * reviews.count + (1 - REVIEW_SHARE) * tasks.count),
    backedShare: weight > 0 ? rounded((totals.reviews.backed.count + totals.tasks.backed.count) / weight) : null,
    reviews: { score: rounded(mean(reviews)), evidence: rounded(reviews.count) },
    outcomes: { score: rounded(mean(tasks)), evidence: rounded(tasks.count) },
    disputes: { score: rounded(kept) },
  };
}
