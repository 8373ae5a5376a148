import { expect, test } from 'vitest';
import { type Case, qualityOf, weigh } from './confidence.ts';
import { meaningOf, NO_BACKDROP } from './geometry.ts';

/** A listing that shares no word with the request. Those of one `trade` say the same. */
function listing(trade: number, closeness: number, foreign = false): Omit<Case, 'id'> {
  const vector = [0, 1].map((axis) => Number(axis === trade));
  const meaning = meaningOf([{ kind: 'description', unspaced: false, vector }], NO_BACKDROP);
  const close = { overall: closeness, passage: 0, cosine: closeness };
  return { byWords: 0, evidence: new Map(), foreign, meaning: { ...meaning, ...close } };
}

function confidenceInFirst(...listings: Omit<Case, 'id'>[]): number {
  const cases = listings.map((each, id) => ({ ...each, id }));
  return weigh(cases, NO_BACKDROP).get(0)?.confidence ?? NaN;
}

test('a listing is no more believed for being the only one', () => {
  const alone = confidenceInFirst(listing(0, 0.4));
  expect(qualityOf(alone)).toBe('fair');
  expect(confidenceInFirst(listing(0, 0.4), listing(1, 0.25))).toBe(alone);
});

test('another trade that fits casts doubt, and the same trade does not', () => {
  expect(qualityOf(confidenceInFirst(listing(0, 0.6), listing(0, 0.6)))).toBe('good');
  expect(qualityOf(confidenceInFirst(listing(0, 0.6), listing(1, 0.6)))).toBe('fair');
});

test('a listing in another script is not held back for lacking the words', () => {
  expect(qualityOf(confidenceInFirst(listing(0, 0.45)))).toBe('fair');
  expect(qualityOf(confidenceInFirst(listing(0, 0.45, true)))).toBe('good');
});

test('a listing whose vectors were not read is believed no more than those with the same words', () => {
  const words = { byWords: 1, evidence: new Map([['prime', 0.45]]) };
  const unread = { ...words, distant: true };
  expect(qualityOf(confidenceInFirst(unread, { ...listing(0, 0.05), ...words }))).toBe('poor');
  expect(qualityOf(confidenceInFirst(unread, { ...listing(0, 0.05), ...words }, listing(1, 0.8)))).toBe('poor');
  expect(qualityOf(confidenceInFirst(unread, { ...listing(0, 0.8), ...words }, listing(1, 0.05)))).toBe('good');
});
