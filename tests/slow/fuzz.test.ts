import { ROUTES } from '../../apps/api/src/routes/table.ts';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectSoundBooks } from '../support/money.ts';
import { dice, FUZZ_RUNS, placesIn, replaced, UNSTORABLE } from '../support/surface/damage.ts';
import type { Entrance } from '../support/surface/entrances.ts';
import { tenantWithHoldings } from '../support/surface/holdings.ts';
import { callRightfully } from '../support/surface/rightful.ts';
import { type Fields, sampleValues } from '../support/surface/samples.ts';
import { startSurface, type Surface } from '../support/surface/surface.ts';

let surface: Surface;

beforeAll(async () => void (surface = await startSurface()));
afterAll(() => surface.close());

const GROUPS: Record<string, (entrance: Entrance) => boolean> = {
  'REST reads': ({ route, writes }) => route !== undefined && !writes,
  'REST writes': ({ route, writes }) => route !== undefined && writes,
  'JSON-RPC and MCP calls': ({ route, name }) => !route && !name.startsWith('A2A'),
  'A2A calls': ({ name }) => name.startsWith('A2A'),
};

test('the requests that are damaged below fit their schemas at first', async () => {
  const values = sampleValues((await tenantWithHoldings(surface.hub, surface.agent)).ids, surface.agent);
  // A sample names no server for the hub to read, which a batch of tools needs.
  const sampled = surface.entrances.filter(({ route }) => route?.path !== '/agents/batch');
  const misfits = sampled.flatMap(({ name, route, sample }) => {
    const request = sample(values, 'all');
    const parts = ['params', 'query', 'body'] as const;
    return parts.flatMap((part) => route?.[part]?.safeParse(request[part]).error?.message.concat(name) ?? []);
  });
  expect(misfits).toEqual([]);
  expect(surface.entrances.length).toBeGreaterThan(ROUTES.length);
});

test.each(Object.entries(GROUPS))(
  'damaged %s get no 500 and no hang',
  { timeout: 240_000 * FUZZ_RUNS },
  async (_group, belongs) => {
    const problems: string[] = [];
    const statuses = new Set<number>();
    for (let run = 0; run < FUZZ_RUNS; run++) {
      const owner = await tenantWithHoldings(surface.hub, surface.agent);
      for (const entrance of surface.entrances.filter(belongs)) {
        const { damage, pick } = dice(`${entrance.name} ${run}`);
        const texts = (request: Fields) => placesIn(request).filter(([, value]) => typeof value === 'string');
        const unstorable = (request: Fields) => replaced(request, pick(texts(request))[0], pick(UNSTORABLE));
        // The more fields a request has, the more cases it gets.
        const size = texts(entrance.sample(sampleValues(owner.ids, surface.agent), 'all')).length;
        if (size === 0) continue;
        for (const alter of [unstorable, ...Array(1 + size).fill(damage)]) {
          const extras = pick(['all', 'all', []] as const);
          const whole = extras === 'all' || alter === unstorable;
          const { status, text, request } = await callRightfully(surface, owner, entrance, whole ? 'all' : [], alter);
          statuses.add(status);
          const errors = surface.logged.splice(0);
          if (status < 500 && errors.length === 0) continue;
          problems.push([entrance.name, JSON.stringify(request).slice(0, 1500), status, text, ...errors].join(' '));
        }
      }
    }
    expect(problems).toEqual([]);
    expect([...statuses].filter((status) => status < 300)).not.toEqual([]);
    expect([...statuses].filter((status) => status === 400 || status === 422)).not.toEqual([]);
  },
);

test('the books still balance', () => expectSoundBooks(surface.hub));
