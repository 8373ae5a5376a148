import { expect, test } from 'vitest';
import { echo } from '../support/agents.ts';
import { openTerminal } from '../support/cli.ts';
import { bodyOf } from '../support/hub.ts';
import { forTest } from '../support/listing.ts';
import { walletOf } from '../support/money.ts';
import { useMarket } from '../support/tasks.ts';

const market = useMarket();

test('the command hires a listing with auto_match: false by its id, and never by its name', async () => {
  const name = 'Jar Polisher';
  const [buyer, staging, other] = await Promise.all([
    market.buyer(),
    market.seller(echo, { agent_name: name }),
    market.seller(echo),
  ]);
  const terminal = await forTest(openTerminal({ A2A_HUB_URL: market.hub.url, A2A_HUB_KEY: buyer.apiKey }));
  const hidden = await terminal.json('agents', 'update', name, '--key', staging.owner.apiKey, '--no-auto-match');
  expect(hidden).toMatchObject({ agent_id: staging.id, auto_match: false });
  const before = await walletOf(buyer);

  const stderr = `"${name}" is hired only by its id, so nothing was spent. If you mean it, give ${staging.id}.\n`;
  for (const args of [
    ['hire', name, 'hi'],
    ['hire', name, 'hi', '--credentials', await terminal.save('credentials.yaml', 'X-User-Token: secret')],
    ['hire', name, '--each', await terminal.save('rows.csv', 'text\nhi\n'), '--out', 'results.csv'],
    ['hire', other.id, 'hi', '--judge', name],
    ['agents', 'subscribe', name],
  ]) {
    expect(await terminal.run(args), args.join(' ')).toEqual({ code: 2, stdout: '', stderr });
  }
  expect(bodyOf(await buyer.get('/tasks')).items).toEqual([]);
  expect(await walletOf(buyer)).toEqual(before);
  expect(await terminal.json('agents', 'show', name)).toMatchObject({ agent_id: staging.id });

  const namesake = await market.seller(echo, {
    agent_name: name,
    visibility: 'private',
    shared_with: [buyer.tenantId],
  });
  expect((await terminal.run(['hire', name, 'hi'])).stderr).toContain(`Several agents are named "${name}"`);
  expect([staging.calls, namesake.calls]).toEqual([[], []]);
  expect(await terminal.json('hire', staging.id, 'hi')).toMatchObject({ executor_id: staging.id });
});
