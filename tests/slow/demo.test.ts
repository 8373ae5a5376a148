import { chmod, readdir } from 'node:fs/promises';
import { capitalYuan } from '../../apps/cli/src/demo/more-agents.ts';
import { TASK_STATUSES } from '@a2a-hub/contracts/tasks';
import { expect, test } from 'vitest';
import { openTerminal } from '../support/cli.ts';
import { apiClient, bodyOf } from '../support/hub.ts';
import { expectSoundBooks } from '../support/money.ts';
import { endProcess } from '../support/processes.ts';

test('the demo hires each kind of agent, stays open on a full market, and leaves nothing behind', async () => {
  const terminal = await openTerminal();
  // For root, Postgres runs as another user.
  await chmod(terminal.folder, 0o755);
  const { child, output } = await terminal.start(['demo', '--open'], /try: a2a-hub/, { TMPDIR: terminal.folder });
  for (const line of [
    '{"words":40,"distinct_words":28,"sentences":5}',
    '{"factors":[71,839,1471,6857]}',
    'Usage: 61 tokens',
    '"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"',
    'Balances: Requester 9.8395 USD, Agent owner 0.156488 USD',
    'Offer: 0.056 USD. 4 stops make 6 distances to compare.',
    '{"route":["Depot","Bakery","School","Harbour"],"length":12}',
    'customers.clean.csv, with 450 distinct rows',
    '0.06 USD, for 600 rows',
    'The books balance',
  ]) {
    expect(output()).toContain(line);
  }

  const [, url, key] = /Console +(\S+).*Operator's key +(\S+)/s.exec(output())!;
  const operator = apiClient(url!, key);
  const statuses = async (list: string) =>
    new Set(bodyOf(await operator.get(`/${list}?limit=100`)).items.map(({ status }) => status));
  const passing = ['submitted', 'working', 'auth_required'];
  const resting = TASK_STATUSES.filter((status) => !passing.includes(status));
  expect([...(await statuses('tasks'))]).toEqual(expect.arrayContaining(resting));
  expect((await statuses('settlements')).size).toBe(5);
  const days = bodyOf(await operator.get('/admin/volume')).items;
  // Should midnight pass during the run, one day may stay empty.
  expect(days.filter(({ volume }) => Number(volume) > 0).length).toBeGreaterThanOrEqual(29);
  await expectSoundBooks({ operator });

  expect(await endProcess(child, 'SIGINT')).toBe(0);
  expect(await readdir(terminal.folder)).toEqual([]);
  await terminal.close();
});

test.each([
  [7, '柒元整'],
  [10_500, '壹万零伍佰元整'],
  [100_000, '壹拾万元整'],
  [2_080_009, '贰佰零捌万零玖元整'],
  [10_000_001, '壹仟万零壹元整'],
])("the demo's agent spells %i yuan", (yuan, words) => expect(capitalYuan(yuan)).toBe(words));
