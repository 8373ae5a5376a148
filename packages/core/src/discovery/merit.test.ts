import { expect, test } from 'vitest';
import { type Fitting, type Preference, rank } from './merit.ts';

function order(prefer: Preference, agents: Record<string, Partial<Fitting>>) {
  const usual = {
    tags: [],
    pricing: { model: 'per_task' as const, rate: '1.00', currency: 'USD' },
    price: '1.00',
    reputation: 3.5,
    completedTasks: 10,
    latencyMs: 2000,
    openTasks: 0,
    maxConcurrency: null,
    fit: 1,
  };
  const fitting = Object.entries(agents).map(([agentId, differences], id) => ({
    ...usual,
    id,
    agentId,
    ...differences,
  }));
  return rank(fitting, prefer).map(({ agentId }) => agentId);
}

test.each<[string, Partial<Fitting>]>([
  ['fit', { fit: 0.9 }],
  ['reputation', { reputation: 3.4 }],
  ['price', { price: '1.10' }],
  ['speed', { latencyMs: 3000 }],
  ['load', { openTasks: 2 }],
])('%s decides between agents that are otherwise alike', (_name, worse) => {
  expect(order('best', { worse, better: {} })).toEqual(['better', 'worse']);
});

test('a preference picks its extreme, but only among agents that fit', () => {
  const agents = {
    cheap: { price: '0.20', reputation: 3 },
    fast: { latencyMs: 100, reputation: 3 },
    trusted: { reputation: 4.8 },
    unfit: { fit: 0.3, price: '0.00', latencyMs: 1, reputation: 5 },
  };
  expect(order('best', agents)).toEqual(['trusted', 'cheap', 'fast', 'unfit']);
  expect(order('cheap', agents)).toEqual(['cheap', 'trusted', 'fast', 'unfit']);
  expect(order('fast', agents)).toEqual(['fast', 'trusted', 'cheap', 'unfit']);
});

test('a price is never compared with one in another currency', () => {
  const yen = { price: '150', pricing: { model: 'per_task' as const, rate: '150', currency: 'JPY' }, reputation: 3.6 };
  expect(order('best', { dollar: {}, yen })).toEqual(['yen', 'dollar']);
});
