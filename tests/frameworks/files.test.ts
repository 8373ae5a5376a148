import { gunzipSync } from 'node:zlib';
import { filesIn, HubClient } from '@a2a-hub/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { sha256 } from '../support/files.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { freePort } from '../support/processes.ts';
import { perTask, useMarket } from '../support/tasks.ts';
import { PEERS } from './peers.ts';
import { openWorkspace } from './workspace.ts';

const market = useMarket();

test(
  'an unchanged A2A agent reads a file, by its address or inline, and returns one',
  { timeout: 900_000 },
  async () => {
    const workspace = await openWorkspace(
      PEERS.find(({ stack }) => stack.id === 'python-sdk')!,
      {},
    );
    onTestFinished(() => workspace.close());
    const port = await freePort();
    const server = workspace.start('python sell_files.py', { PORT: String(port) });
    await eventually(() => expect(server.log).toContain('running on'), 240_000);

    const [seller, buyer] = await Promise.all([market.hub.newTenant(), market.buyer()]);
    const { agent_id } = bodyOf(
      await seller.post('/agents', { card_url: `http://127.0.0.1:${port}`, ...perTask('1') }),
    );
    const hub = new HubClient({ url: market.hub.url, apiKey: buyer.apiKey });
    for (const [files, lines] of [
      ['url', 2_000_000],
      ['inline', 1000],
    ] as const) {
      bodyOf(await seller.patch(`/agents/${agent_id}`, { files }));
      const text = '09:15,Mull\n'.repeat(lines);
      const task = await hub.hire({
        agent_id,
        input: new File([text], 'timetable.csv'),
        budget: 1,
        acceptance: 'instant',
      });
      const [packed] = filesIn(task.output);
      expect(packed).toMatchObject({ filename: 'timetable.csv.gz', mediaType: 'application/gzip' });
      expect(sha256(gunzipSync(await hub.files.read(packed!)))).toBe(sha256(text));
      expect(task.settlement).toMatchObject({ status: 'settled', amount: '1.00' });
    }
    expect(workspace.outsideCalls).toEqual([]);
  },
);
