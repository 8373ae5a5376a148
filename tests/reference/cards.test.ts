import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgentCard } from '@a2a-js/sdk';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { bodyOf, startTestHub, type TestHub } from '../support/hub.ts';

const folder = join(process.env.HUB_REFERENCE_DATA ?? '../shared', 'cards');
const files = readdirSync(folder).filter((name) => name.endsWith('.json'));

/** The warnings that each card earns besides `listed_free`, and the interface that it is first called on. */
const EXPECTED: Record<string, [interfaceName: string, ...warnings: string[]]> = {
  'authentication-0.2.1.json': ['JSONRPC 0.3', 'credentials_missing'],
  'extra-keys-0.2.1.json': ['JSONRPC 0.3'],
  'freemium-0.3.json': ['JSONRPC 0.3'],
  'interfaces-1.0.json': ['JSONRPC 1.0'],
  'many-skills-0.3.json': ['JSONRPC 0.3'],
  'minimal-0.3.json': ['JSONRPC 0.3'],
  'mixed-0.3-1.0.json': ['HTTP+JSON 1.0', 'version_mismatch', 'credentials_missing'],
  'no-version-sample.json': ['JSONRPC 0.3', 'version_missing'],
  'odd-capabilities-1.0.json': ['JSONRPC 0.3', 'version_mismatch', 'field_ignored'],
  'old-shape-1.0.json': ['HTTP+JSON 0.3', 'version_mismatch', 'binding_unsupported'],
  'own-pricing-0.3.json': ['JSONRPC 0.3', 'credentials_missing'],
  'plain-0.3.json': ['JSONRPC 0.3'],
  'required-extensions-0.3.json': ['JSONRPC 0.3'],
  'rest-0.1.json': ['HTTP+JSON 0.3', 'version_old', 'binding_unsupported'],
  'short-name-0.2.5.json': ['JSONRPC 0.3'],
  'skill-parameters.json': ['JSONRPC 0.3', 'version_missing'],
  'untagged-skills-0.3.json': ['JSONRPC 0.3', 'field_filled'],
};

const text = z.string().min(1);
const modes = z.array(z.string().includes('/')).min(1);
/** The fields that A2A 1.0 marks as required. */
const ValidCard = z.object({
  name: text,
  description: text,
  version: text,
  provider: z.object({ organization: text, url: text }).optional(),
  supportedInterfaces: z.array(z.object({ url: text, protocolBinding: text, protocolVersion: text })).min(1),
  capabilities: z.object({}),
  defaultInputModes: modes,
  defaultOutputModes: modes,
  skills: z.array(z.object({ id: text, name: text, description: text, tags: z.array(text).min(1) })).min(1),
});

let market: TestHub;
// These cards name addresses that are not ours, so no worker runs and nothing is scheduled.
beforeAll(async () => void (market = await startTestHub({ HUB_CHECK_SECONDS: '0' }, { worker: false })));
afterAll(() => market.close());

test('every card has an expectation', () => expect(files.toSorted()).toEqual(Object.keys(EXPECTED)));

test.each(files)('%s imports, is searchable, and is served as a valid 1.0 card', async (file) => {
  const card = JSON.parse(readFileSync(join(folder, file), 'utf8'));
  const tenant = await market.newTenant();
  const agent = bodyOf(await tenant.post('/agents', { card, visibility: 'private' }));
  const [interfaceName, ...warnings] = EXPECTED[file]!;
  expect(agent).toMatchObject({ name: card.name, pricing: { rate: '0.00' } });
  expect(new Set(agent.warnings.map(({ code }: any) => code))).toEqual(new Set(['listed_free', ...warnings]));
  const { connection }: any = await market.hub.db.agentVersion.findFirstOrThrow({
    where: { agent_id: agent.agent_id },
  });
  expect(`${connection.interfaces[0].protocolBinding} ${connection.interfaces[0].protocolVersion}`).toBe(interfaceName);
  expect(bodyOf(await tenant.get(`/agents/${agent.agent_id}/versions`)).items[0].card).toEqual(card);

  for (const { id, name, tags = [] } of card.skills) {
    const query = new URLSearchParams([id, name, ...tags].map((skill) => ['skills', skill]));
    expect(bodyOf(await tenant.get(`/agents/discover?${query}`)).items).toMatchObject([{ agent_id: agent.agent_id }]);
  }

  const served = bodyOf(await tenant.get(agent.agent_card_url, undefined, { 'a2a-version': '1.0' }));
  expect(ValidCard.safeParse(served).error).toBeUndefined();
  expect(AgentCard.fromJSON(served).skills.map(({ id }) => id)).toEqual(card.skills.map(({ id }: any) => id));
  expect(served.capabilities.extensions).toEqual(expect.arrayContaining(card.capabilities.extensions ?? []));
  expect(JSON.stringify({ ...served, skills: [], description: '' })).not.toContain('agent.example');
});
