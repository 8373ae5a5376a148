import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HubClient } from '@a2a-hub/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { sellCsvCleaner } from '../../examples/csv-cleaner.ts';
import { inTurn } from '../support/agents.ts';
import { bytesAt, sha256 } from '../support/files.ts';
import { useMarket } from '../support/tasks.ts';
import {
  button,
  download,
  expectText,
  field,
  link,
  moveTo,
  photograph,
  region,
  row,
  seriousViolations,
  submitDialog,
  useBrowser,
} from './browser.ts';

const market = useMarket();
const visit = useBrowser(() => market.hub.url);

test('a requester uploads 50 MB, accepts an offer and downloads the result', async () => {
  const owner = new HubClient({ url: market.hub.url, apiKey: (await market.hub.newTenant()).apiKey });
  const [seller, buyer, folder] = await Promise.all([
    sellCsvCleaner({ hub: owner }),
    market.buyer(),
    mkdtemp(join(tmpdir(), 'a2a-hub-upload-')),
  ]);
  onTestFinished(async () => {
    await Promise.all([seller.close(0), rm(folder, { recursive: true })]);
  });
  const distinct = Array.from({ length: 9000 }, (_row, index) => `${index},${randomBytes(2500).toString('hex')}\n`);
  const path = join(folder, '订单.csv');
  await writeFile(path, ['id,note\n', ...distinct, ...distinct.slice(0, 1000)].join(''));

  const page = await visit({ apiKey: buyer.apiKey });
  await page.goto(`/agents/${seller.agent.agent_id}`);
  const form = region(page, 'Try it');
  await field(form, 'Budget (USD)').fill('0.10');
  await field(form, 'Files').setInputFiles(path);
  await form.getByRole('progressbar').waitFor();
  await form.getByRole('progressbar').waitFor({ state: 'detached' });
  await expectText(form, '订单.csv', '47.7 MiB');
  expect(await seriousViolations(page)).toEqual([]);
  await photograph(page, 'file-chosen');
  await button(form, 'Hire within this budget').click();

  await expectText(page.locator('main'), 'The file has 10000 rows.');
  await page.getByRole('button', { name: /^Accept.*\$1\.00/ }).click();
  const result = await download(button(region(page, 'Output'), 'Download'));
  expect([result.name, sha256(result.text)]).toEqual(['订单.clean.csv', sha256(['id,note\n', ...distinct].join(''))]);
  await photograph(page, 'file-delivered');
  await button(page, 'Accept and pay $1.00').click();
  await link(page, 'Receipt').waitFor();

  await moveTo(page, '/files');
  await photograph(page, 'files');
  await submitDialog(button(row(page, '订单.csv'), 'Delete'));
  await expectText(page.locator('main'), 'No files yet.');
});

test("a schema's file fields and an answer each have a picker", async () => {
  const properties = {
    scan: { type: 'string', title: 'Scan', contentMediaType: 'application/pdf' },
    logo: { type: 'string', title: 'Logo', contentMediaType: 'image/png', contentEncoding: 'base64' },
  };
  const script = inTurn(
    () => ({ status: 'input_required', message: 'And the annex?' }),
    () => ({ status: 'working' }),
  );
  const [agent, buyer] = [
    await market.seller(script, { input_schema: { required: ['scan', 'logo'], properties } }),
    await market.buyer(),
  ];
  const page = await visit({ apiKey: buyer.apiKey });
  await page.goto(`/agents/${agent.id}`);
  const choose = async (label: string, name: string) => {
    await field(page, label).setInputFiles({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(name) });
    await button(page, `Remove ${name}`).waitFor();
    await page.getByRole('progressbar', { name: 'Upload' }).waitFor({ state: 'detached' });
  };
  await choose('Logo', 'logo.png');
  await button(page, 'Hire for $0.10').click();
  await expectText(region(page, 'Try it'), 'Fill in this field.');
  await choose('Scan', 'scan.pdf');
  await button(page, 'Hire for $0.10').click();
  await choose('Files (optional)', 'annex.pdf');
  await button(page, 'Send the answer').click();

  const { task_id, input } = agent.calls[0]!.params;
  expect([String(await bytesAt(input.scan)), atob(input.logo)]).toEqual(['scan.pdf', 'logo.png']);
  const [annex] = (await agent.callFor(task_id, 'tasks/input')).params.input.parts;
  expect(String(await bytesAt(annex.url))).toBe('annex.pdf');
});
