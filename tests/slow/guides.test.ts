import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Market, openMarket } from '../../apps/cli/src/demo/market.ts';
import { afterAll, beforeAll, test } from 'vitest';
import { OPERATOR_KEY } from '../support/core.ts';
import { expectToWork } from '../support/guides.ts';
import { startTestHub, type TestHub } from '../support/hub.ts';
import { REPOSITORY } from '../support/processes.ts';

let hub: TestHub;
let market: Market;
beforeAll(async () => {
  hub = await startTestHub();
  market = await openMarket(hub.url, OPERATOR_KEY);
});
afterAll(async () => {
  await market.close();
  await hub.close();
});

test.concurrent.each(['requesters', 'agent-owners', 'operators', 'projects', 'checks'])(
  'the guide for %s works as written',
  async (guide) => {
    const key =
      guide === 'operators'
        ? { HUB_OPERATOR_KEY: OPERATOR_KEY }
        : { A2A_HUB_KEY: (await hub.newTenant({ credit: 10 })).apiKey };
    const page = await readFile(join(REPOSITORY, `docs/guides/${guide}.md`), 'utf8');
    await expectToWork(page, {
      A2A_HUB_URL: hub.url,
      ...key,
      ...(guide === 'checks' && { HUB_OPERATOR_KEY: OPERATOR_KEY }),
    });
  },
);
