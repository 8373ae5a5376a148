import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { OPERATOR_KEY } from '../support/core.ts';
import { expectToWork } from '../support/guides.ts';
import { bodyOf } from '../support/hub.ts';
import { REPOSITORY } from '../support/processes.ts';
import { useMarket } from '../support/tasks.ts';
import { install } from './install.ts';
import { startModel } from './model.ts';
import { PEERS } from './peers.ts';
import { QUIET, startDeadEnd } from './workspace.ts';

const market = useMarket();

/** The requests that come to this process, by the credential that they carry. */
function recordRequests() {
  const byCredential = new Map<string, string[]>();
  function record(message: unknown) {
    const { headers, method, url } = (message as { request: IncomingMessage }).request;
    const credential = headers.authorization?.replace('Bearer ', '') ?? '';
    byCredential.set(credential, [...(byCredential.get(credential) ?? []), `${method} ${url}`]);
  }
  subscribe('http.server.request.start', record);
  onTestFinished(() => void unsubscribe('http.server.request.start', record));
  return byCredential;
}

test('the guide to orchestrating works as written, in under 20 requests', { timeout: 900_000 }, async () => {
  const { stack } = PEERS.find(({ name }) => name === 'Mastra')!;
  const [{ programs, modules }, model, deadEnd] = await Promise.all([install(stack), startModel(), startDeadEnd()]);
  onTestFinished(async () => {
    deadEnd.server.close();
    await model.close();
  });
  const page = await readFile(join(REPOSITORY, 'docs/guides/orchestrator.md'), 'utf8');
  for (const pin of stack.packages.filter((each) => /^(@mastra\/core|zod)@/.test(each))) expect(page).toContain(pin);
  const [buyer, requests] = [await market.buyer(), recordRequests()];
  const hub = { A2A_HUB_URL: market.hub.url, A2A_HUB_KEY: buyer.apiKey, HUB_OPERATOR_KEY: OPERATOR_KEY };
  const PATH = [programs, process.env.PATH].join(delimiter);
  const packages = ['@mastra', 'zod'].map((name) => join(modules!, name));
  await expectToWork(page, { ...QUIET, ...deadEnd.environment, ...model.environment, ...hub, PATH }, packages);

  const [key, own] = [...requests].find(([, lines]) =>
    lines.some((line) => /^POST .*\/projects\/\w+\/tasks/.test(line)),
  )!;
  expect(own.length, own.join('\n')).toBeLessThan(20);
  expect((await market.hub.client(key).post('/projects', { name: 'Another', budget: 1 })).status).toBe(403);
  expect(bodyOf(await buyer.get('/wallets')).items).toMatchObject([{ available: '8.6975', held: '0.00' }]);
  expect(JSON.stringify(model.requests.map(({ body }) => body))).not.toContain('Order 1');
  expect(deadEnd.addresses).toEqual([]);
});
