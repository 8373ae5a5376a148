import { mkdir, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { openTerminal } from '../support/cli.ts';
import { bodyOf, startTestHub, type TestHub } from '../support/hub.ts';
import { expectRefusal } from '../support/money.ts';

let hub: TestHub;
let agent: TestAgent;
beforeAll(async () => {
  [hub, agent] = await Promise.all([startTestHub(), startAgent()]);
});
afterAll(() => Promise.all([hub.close(), agent.close()]));

const price = (rate: string | number) => ({ pricing: { model: 'per_task', rate, currency: 'usd' } });
const key = (credentials: string) => ({ auth: { type: 'api_key', credentials } });

async function owner() {
  const tenant = await hub.newTenant();
  const apply = async (card: object, query = '') => bodyOf(await tenant.put(`/agents${query}`, card));
  const state = async () => ({
    listings: bodyOf(await tenant.get('/agents')).items.map(({ name, version, updated_at, status }: any) => ({
      name,
      version,
      updated_at,
      status,
    })),
    trail: bodyOf(await tenant.get('/audit-trail')).items,
  });
  return { tenant, apply, state };
}

test('a card replaces the terms, shows no secret, and changes nothing the second time', async () => {
  const { tenant, apply, state } = await owner();
  const card = agent.card({ ...price(1), ...key('first-secret'), visibility: 'private' });
  const { agent_id } = bodyOf(await tenant.post('/agents', { ...card, max_concurrency: 3 }));
  bodyOf(await tenant.patch(`/agents/${agent_id}`, { status: 'paused' }));
  const next = { ...card, ...key('second-secret'), visibility: undefined };
  const before = await state();
  const planned = await apply(next, '?dry_run=true');
  expect(planned.changes).toMatchObject([{ field: 'max_concurrency', from: 3, to: null }, { field: 'auth' }]);
  expect(JSON.stringify(planned)).not.toContain('-secret');
  expect(await state()).toEqual(before);

  expect(await apply(next)).toMatchObject({
    agent_id,
    outcome: 'changed',
    max_concurrency: null,
    visibility: 'private',
    status: 'paused',
  });
  const after = await state();
  expect(await apply({ ...next, ...price('1.000') })).toMatchObject({ outcome: 'unchanged', changes: [] });
  expect(await state()).toEqual(after);
  expectRefusal(await tenant.put('/agents', { ...next, max_concurency: 1 }), 422, 'validation_failed');
});

test('a listing follows its card from one form to another, and keeps its credentials', async () => {
  const { apply } = await owner();
  const skills = [{ id: 'echo', name: 'Echo', description: 'Echoes.', tags: ['echo'] }];
  const a2a = {
    name: 'Shape shifter',
    description: 'Echoes.',
    url: agent.url,
    protocolVersion: '0.3.0',
    version: '1',
    skills,
  };
  const hubCard = agent.card({ agent_name: a2a.name, ...key('secret') });
  const { agent_id } = await apply(hubCard);
  const forms = [
    { card: a2a, ...price(2) },
    { card: { ...a2a, version: '2' }, ...price(2) },
    { ...hubCard, delivery: 'pull' },
    hubCard,
  ];
  for (const form of forms) {
    expect(await apply(form)).toMatchObject({ agent_id, outcome: 'changed', auth: { type: 'api_key' } });
    expect(await apply(form)).toMatchObject({ agent_id, outcome: 'unchanged' });
  }
  expectRefusal(await (await hub.newTenant()).put('/agents?dry_run=true', hubCard), 409, 'name_taken');
});

test('`apply` plans the whole folder first, and retires only with --prune', async () => {
  const { tenant, state } = await owner();
  const terminal = await openTerminal({ A2A_HUB_URL: hub.url, A2A_HUB_KEY: tenant.apiKey });
  onTestFinished(() => terminal.close());
  await Promise.all(['cards', 'elsewhere'].map((name) => mkdir(join(terminal.folder, name))));
  await symlink('../elsewhere', join(terminal.folder, 'cards/more'));
  const [one, two] = [agent.card({ agent_name: 'One', ...price(1) }), agent.card({ agent_name: '第二个' })];
  await terminal.save('cards/one.JSON', `\ufeff${JSON.stringify(one)}`);
  await terminal.save('cards/more/two.yaml', stringify(two).replaceAll('\n', '\r\n'));
  await terminal.save('cards/README.md', 'Not a card.');
  await terminal.save('cards/twin.json', JSON.stringify({ ...one, agent_name: 'ONE' }));
  await terminal.save('cards/wrong.json', '{"agent_name": "Wrong"}');
  const refused = await terminal.run(['apply', 'cards']);
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/twin.json: .*one.JSON is also[^]*wrong.json: /),
  });
  expect((await state()).listings).toEqual([]);

  await Promise.all(['twin', 'wrong'].map((name) => rm(join(terminal.folder, `cards/${name}.json`))));
  const created = { outcome: 'created', signing_secret: expect.any(String) };
  expect(await terminal.json('apply', 'cards')).toMatchObject([created, created]);
  const before = await state();
  expect(await terminal.json('apply', 'cards')).toMatchObject([{ outcome: 'unchanged' }, { outcome: 'unchanged' }]);

  await terminal.save('cards/one.JSON', JSON.stringify({ ...one, ...price(2) }));
  await rm(join(terminal.folder, 'cards/more'), { recursive: true });
  const { stdout } = await terminal.run(['apply', 'cards', '--dry-run', '--prune']);
  expect(stdout).toMatch(/~ One: changed.*\n +pricing.rate: "1.00" → "2.00"\n- 第二个: retired/);
  expect(await state()).toEqual(before);
  expect(await terminal.json('apply', 'cards')).toMatchObject([{ outcome: 'changed' }, { outcome: 'no_card' }]);
  await terminal.json('apply', 'cards', '--prune');
  expect((await state()).listings).toMatchObject([{ name: 'One', version: 2 }, { status: 'retired' }]);
});
