/** Published OpenAPI documents, read as files. Nothing calls the servers that they name. */
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { compileSchema, draftOf } from '../../packages/core/src/agents/schema-compiler.ts';
import { readOpenApi } from '../../packages/core/src/connectors/openapi/reader/read.ts';
import type { Offering } from '../../packages/core/src/connectors/tool-offering.ts';
import { bodyOf } from '../support/hub.ts';
import { send, useMarket } from '../support/tasks.ts';
import { json, startWebService } from '../support/web-services.ts';
import { install } from './install.ts';
import { OPENAPI_DOCUMENTS } from './peers.ts';

const GITHUB = '@octokit/openapi/generated/api.github.com.json';

const market = useMarket();
let modules: string;
beforeAll(async () => void (modules = (await install(OPENAPI_DOCUMENTS)).modules!), 900_000);

async function operationsIn(file: string) {
  const url = 'https://documents.example/openapi';
  const documents = new Map([[url, await readFile(join(modules, file))]]);
  const reading = await readOpenApi({ url, documents, wish: { names: undefined, most: Infinity }, ownHeaders: [] });
  expect(reading, file).toHaveProperty('picked');
  return (reading as Offering).picked;
}

/** Why it could not be listed. Compiling takes the most time. */
function faultsOf({ name, described, refusal }: Offering['picked'][number], compiles: boolean) {
  if (!described) return [`${name}: ${refusal?.message}`];
  if (Buffer.byteLength(JSON.stringify(described.card)) > LIMITS.cardBytes) return [`${name} is too large`];
  try {
    for (const schema of [described.card.input_schema, described.card.output_schema] as Record<string, unknown>[]) {
      const draft = draftOf(schema);
      if (compiles) compileSchema(schema, draft, false);
    }
    return [];
  } catch (error) {
    return [`${name}: ${(error as Error).message}`];
  }
}

test.for(['3.0', '3.1'])(
  "every operation of ReadMe's examples of %s can be listed, from JSON and YAML",
  async (version) => {
    for (const format of ['json', 'yaml']) {
      const folder = `@readme/oas-examples/${version}/${format}`;
      const files = (await readdir(join(modules, folder))).filter((file) => file.endsWith(format));
      const operations = (await Promise.all(files.map((file) => operationsIn(join(folder, file))))).flat();
      expect(operations.length).toBeGreaterThan(100);
      expect(operations.flatMap((each, index) => faultsOf(each, format === 'yaml' && index % 4 === 0))).toEqual([]);
    }
  },
);

test("every operation of GitHub's API fits in a card, with valid schemas", async () => {
  const operations = await operationsIn(GITHUB);
  expect(operations.length).toBeGreaterThan(1000);
  expect(operations.flatMap((each, index) => faultsOf(each, index % 40 === 0))).toEqual([]);
});

test("GitHub's document is listed through the hub, for a server that stands in for GitHub's", async () => {
  const service = await startWebService(await readFile(join(modules, GITHUB)));
  onTestFinished(() => service.close());
  const [owner, buyer] = await Promise.all([market.hub.newTenant(), market.buyer()]);
  const source = { openapi_url: service.url, endpoint: `${service.origin}/api` };
  const operations = ['issues/add-labels', 'pulls/get', 'POST /markdown'];
  const { agents, refused } = bodyOf(await owner.post('/agents/batch', { ...source, operations }));
  expect([agents.length, refused]).toEqual([3, []]);

  const label = { id: 1, node_id: 'a', url: '', name: 'bug', description: null, color: 'f00', default: true };
  service.answer = (reply) => json(reply, 200, [label]);
  const input = { owner: 'a', repo: 'b c', issue_number: 3, body: { labels: ['bug'] } };
  expect(await send(buyer, { agent_id: agents[0].agent_id, type: undefined, input }, 30)).toMatchObject({
    error: null,
    output: [label],
  });
  expect(service.calls).toMatchObject([{ method: 'POST', url: '/api/repos/a/b%20c/issues/3/labels' }]);
});
