import { AgentCard, generateAgentCardSignature, verifyAgentCardSignature } from '@a2a-js/sdk';
import { ClientFactory } from '@a2a-js/sdk/client';
import { HOUR_MS } from '@a2a-hub/core/platform/clock';
import { sha256Hex } from '@a2a-hub/core/platform/json';
import { ClientFactory as LegacyClientFactory } from 'a2a-sdk-v03/client';
import fc from 'fast-check';
import { decodeProtectedHeader, exportJWK, generateKeyPair } from 'jose';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startListener } from '../support/agents.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';

let market: TestHub;
let owner: TestTenant;
let serial = 0;

beforeAll(async () => {
  // Scheduled refreshes are on, so every card here names loopback addresses only.
  market = await startTestHub({ HUB_CHECK_SECONDS: '86400' });
  owner = await market.newTenant();
});
afterAll(() => market.close());

const CARD_PATH = '/.well-known/agent-card.json';
const codes = (agent: any) => agent.warnings.map((warning: any) => warning.code);
const pricing = { model: 'per_task', rate: '0.10', currency: 'USD' };

function modernCard(url: string, overrides = {}): any {
  return {
    name: `Imported ${++serial}`,
    description: 'Converts units.',
    version: '2.1.0',
    supportedInterfaces: [{ url: `${url}/a2a`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
    capabilities: { streaming: true },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
    skills: [
      { id: 'convert', name: 'Convert Units', description: 'Converts.', tags: ['Units'], examples: ['3 ft in m'] },
    ],
    ...overrides,
  };
}

/** A site that serves `files` with ETags. */
async function startSite() {
  const files: Record<string, unknown> = {};
  const listener = await startListener(({ path, headers }, response) => {
    const file = files[path];
    if (file === undefined) return response.writeHead(404).end();
    const body = typeof file === 'string' ? file : JSON.stringify(file);
    const etag = `"${sha256Hex(body)}"`;
    return headers['if-none-match'] === etag
      ? response.writeHead(304).end()
      : response.writeHead(200, { etag }).end(body);
  });
  onTestFinished(() => listener.close());
  return { ...listener, files };
}

async function signedBy(card: any, jku: string) {
  const { privateKey, publicKey } = await generateKeyPair('ES256');
  const signed = await generateAgentCardSignature(privateKey, { alg: 'ES256', kid: 'own-1', typ: 'JOSE', jku })(card);
  return { signed, keys: [{ ...(await exportJWK(publicKey)), kid: 'own-1' }] };
}

async function verifyServed(card: any) {
  expect(card.signatures).toHaveLength(1);
  await verifyAgentCardSignature(async (kid, jku) => {
    expect(jku).toBe(`${market.url}/.well-known/jwks.json`);
    return bodyOf(await market.anonymous.get(jku!)).keys.find((key: any) => key.kid === kid);
  })(card);
}

describe('import', () => {
  test.each([
    ['', CARD_PATH],
    ['/', '/.well-known/agent.json'],
    ['/team/bot', `/team/bot${CARD_PATH}`],
    ['/a2a', CARD_PATH],
    ['/cards/7', '/cards/7'],
    [CARD_PATH, '/.well-known/agent.json'],
  ])('finds the card from "%s" at %s', async (given, path) => {
    const site = await startSite();
    site.files[path] = `\uFEFF${JSON.stringify(modernCard(site.url))}`;
    expect(bodyOf(await owner.post('/agents', { card_url: site.url + given, pricing }))).toMatchObject({
      kind: 'a2a',
      card_url: site.url + path,
      endpoint: `${site.url}/a2a`,
      skills: ['convert', 'convert units', 'units'],
      examples: ['3 ft in m'],
      input_schema: {},
      warnings: [],
    });
  });

  test.each([
    [undefined, 'card_unreachable', /No card was found/],
    ['<html></html>', 'card_invalid', /not valid JSON/],
    [{ status: 'ok' }, 'card_invalid', /not an agent's card/],
    [{ name: 'x'.repeat(300_000) }, 'card_invalid', /larger than/],
    ['['.repeat(100), 'card_invalid', /nests/],
    [{ name: 'No address' }, 'card_invalid', /names no address/],
    [{ name: 'Too many', skills: Array.from({ length: 201 }, String) }, 'card_invalid', /200 skills/],
  ])('says why bad answer %# is no card', async (file, code, detail) => {
    const site = await startSite();
    site.files[CARD_PATH] = file;
    const { status, body } = await owner.post('/agents', { card_url: site.url });
    expect([status, body.code]).toEqual([422, code]);
    expect(body.detail).toMatch(detail);
  });

  test('one odd field costs a warning and not the card, and unknown keys are kept', async () => {
    const site = await startSite();
    const card = modernCard(site.url, { capabilities: 'all', mascot: 'owl', homepage: site.url, pricing: 'ask us' });
    card.supportedInterfaces.unshift({ url: site.url, protocolBinding: 'CARRIER_PIGEON' });
    card.skills.push(7, { id: 'bare' });
    const agent = bodyOf(await owner.post('/agents', { card }));
    expect(codes(agent)).toEqual([
      'interface_skipped',
      'field_ignored',
      'skill_skipped',
      'field_filled',
      'listed_free',
    ]);
    expect(agent.pricing.rate).toBe('0.00');
    expect(bodyOf(await owner.get(`/agents/${agent.agent_id}/versions`)).items[0].card).toEqual(card);
    const served = bodyOf(await market.anonymous.get(agent.agent_card_url));
    expect([served.mascot, served.homepage, served.pricing]).toEqual(['owl', undefined, undefined]);
    expect(site.requests).toEqual([]);
  });

  test('a free import with credentials is private, and a fetched card’s credentials are never used', async () => {
    const site = await startSite();
    const auth = { type: 'api_key', credentials: 'in-the-card' };
    expect(bodyOf(await owner.post('/agents', { card: modernCard(site.url), auth })).visibility).toBe('private');

    const card = {
      agent_name: 'Fetched hub card',
      description: 'Echoes.',
      skills: ['echo'],
      endpoint: site.url,
      auth,
      pricing,
    };
    site.files['/.well-known/agent.json'] = card;
    const fetched = bodyOf(await owner.post('/agents', { card_url: site.url }));
    expect(fetched).toMatchObject({ kind: 'hub_card', pricing, auth: { type: 'none' }, visibility: 'public' });
    expect(codes(fetched)).toEqual(['credentials_missing']);
    const pasted = bodyOf(await owner.post('/agents', { card, agent_name: 'Pasted hub card' }));
    expect(pasted.auth.type).toBe('api_key');
    expect(JSON.stringify((await market.hub.pool.query('SELECT * FROM agent_versions')).rows)).not.toContain(
      'in-the-card',
    );
  });

  test('a card with any value in any field is imported or refused, and never breaks the hub', async () => {
    const site = await startSite();
    const hubCard = {
      agent_name: 'Fuzzed',
      description: 'x',
      skills: ['x'],
      endpoint: site.url,
      auth: { type: 'none' },
      input_schema: {},
      pricing,
    };
    const mutated = (card: object, ...more: string[]) =>
      fc
        .dictionary(
          fc.constantFrom(...Object.keys(card), ...more),
          fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' }),
          { maxKeys: 2 },
        )
        .map((odd) => ({ ...card, ...odd }));
    const card = fc.oneof(mutated(modernCard(site.url), 'signatures', 'provider', 'security'), mutated(hubCard));
    const body = fc.oneof(
      card.map((each) => ({ card: each })),
      mutated({ ...hubCard, output_schema: {} }, 'test_task', 'delivery'),
    );
    await fc.assert(
      fc.asyncProperty(body, async (each) => {
        expect([200, 422]).toContain((await owner.post('/agents?dry_run=true', each)).status);
      }),
      { seed: 3, numRuns: 200 },
    );
  });
});

describe('refresh', () => {
  test('runs on a schedule with the ETag, and never changes what the owner set', async () => {
    const site = await startSite();
    const card = (site.files[CARD_PATH] = modernCard(site.url));
    const { agent_id: id } = bodyOf(await owner.post('/agents', { card_url: site.url, pricing, description: 'Mine.' }));
    const afterAnHour = async () => {
      market.clock.advance(HOUR_MS + 1000);
      const since = market.clock.now().getTime() - HOUR_MS / 2;
      return eventually(async () => {
        const agent = bodyOf(await owner.get(`/agents/${id}`));
        return (Date.parse(agent.refreshed_at) > since || agent.refresh_error !== null) && agent;
      });
    };
    expect((await afterAnHour()).version).toBe(1);
    expect(site.requests.at(-1)!.headers['if-none-match']).toBeDefined();

    Object.assign(card, { description: 'Theirs.', skills: [{ id: 'weigh', tags: ['mass'] }] });
    const changed = { version: 2, skills: ['weigh', 'mass'], description: { und: 'Mine.' }, pricing, status: 'active' };
    expect(await afterAnHour()).toMatchObject(changed);
    expect(bodyOf(await owner.get(`/agents/${id}/versions`)).items[0]).toMatchObject({ cause: 'refresh', card });

    site.files[CARD_PATH] = '<html>';
    expect(await afterAnHour()).toMatchObject({ ...changed, refresh_error: expect.stringContaining('not valid JSON') });
    site.files[CARD_PATH] = card;
    expect(bodyOf(await owner.post(`/agents/${id}/refresh`))).toMatchObject({ version: 2, refresh_error: null });
  });

  test('a new origin pauses the agent until its owner confirms it', async () => {
    const [site, elsewhere] = [await startSite(), await startSite()];
    const card = (site.files[CARD_PATH] = modernCard(site.url));
    const { agent_id: id } = bodyOf(await owner.post('/agents', { card_url: site.url }));
    const refreshTo = async (url: string) => {
      card.supportedInterfaces[0].url = url;
      return bodyOf(await owner.post(`/agents/${id}/refresh`));
    };
    const [home, moved] = [`${site.url}/v2`, `${elsewhere.url}/a2a`];
    expect(await refreshTo(home)).toMatchObject({ status: 'active', endpoint: home });
    expect(await refreshTo(moved)).toMatchObject({ status: 'paused', endpoint: home, pending_endpoint: moved });
    expect(await refreshTo(home)).toMatchObject({ status: 'active', pending_endpoint: null });
    await refreshTo(moved);
    expect((await owner.patch(`/agents/${id}`, { status: 'active' })).status).toBe(409);
    expect((await owner.patch(`/agents/${id}`, { confirm_endpoint: home })).status).toBe(409);
    expect(bodyOf(await owner.patch(`/agents/${id}`, { pricing }))).toMatchObject({ status: 'paused', endpoint: home });
    expect(elsewhere.requests).toEqual([]);
    const confirmed = bodyOf(await owner.patch(`/agents/${id}`, { confirm_endpoint: moved }));
    expect(confirmed).toMatchObject({ status: 'active', endpoint: moved, pending_endpoint: null, pricing });
  });
});

describe('signatures', () => {
  test('the original is verified and recorded, and the served card carries only the hub’s', async () => {
    const site = await startSite();
    const { signed, keys } = await signedBy(modernCard(site.url), `${site.url}/keys`);
    Object.assign(site.files, { [CARD_PATH]: signed, '/keys': { keys } });
    const agent = bodyOf(await owner.post('/agents', { card_url: site.url }));
    expect(agent.signature).toMatchObject({ status: 'verified', key_id: 'own-1' });
    for (const version of ['1.0', '']) {
      await verifyServed(
        bodyOf(await market.anonymous.get(agent.agent_card_url, undefined, { 'a2a-version': version })),
      );
    }

    const refreshed = async () => bodyOf(await owner.post(`/agents/${agent.agent_id}/refresh`)).signature.status;
    site.files['/keys'] = { keys: keys.map((key) => ({ ...key, exp: 1 })) };
    expect(await refreshed()).toBe('invalid');
    site.files['/keys'] = undefined;
    expect(await refreshed()).toBe('unverified');
    site.files['/keys'] = { keys };
    expect(await refreshed()).toBe('verified');
    site.files[CARD_PATH] = { ...signed, description: 'Changed after signing.' };
    expect(await refreshed()).toBe('invalid');
  });

  test('a pasted card’s key is fetched only when the owner asks, and only from the agent’s own host', async () => {
    const site = await startSite();
    for (const [host, status] of [
      ['localhost', 'unverified'],
      ['127.0.0.1', 'verified'],
    ] as const) {
      const { signed, keys } = await signedBy(modernCard(site.url), `${site.url.replace('127.0.0.1', host)}/keys`);
      site.files['/keys'] = { keys };
      const agent = bodyOf(await owner.post('/agents', { card: signed }));
      expect([agent.signature.status, site.requests]).toEqual(['unverified', []]);
      expect(bodyOf(await owner.post(`/agents/${agent.agent_id}/refresh`)).signature.status).toBe(status);
    }
    expect(site.requests).toHaveLength(1);
  });

  test('after a rotation cards have a new signature and ETag, and old ones still verify', async () => {
    const before = await market.anonymous.get(market.url + CARD_PATH);
    bodyOf(await market.operator.post('/admin/signing-keys', { purpose: 'card' }));
    const after = await market.anonymous.get(market.url + CARD_PATH, undefined, {
      'if-none-match': before.headers.get('etag')!,
    });
    const kids = [before, after].map(({ body }) => decodeProtectedHeader(body.signatures[0]).kid);
    expect(kids[0]).not.toBe(kids[1]);
    await verifyServed(before.body);
    await verifyServed(after.body);
  });
});

describe('served cards', () => {
  test('are read by the official clients of both versions, and name only the hub', async () => {
    const site = await startSite();
    const provider = { organization: 'Units Ltd', url: site.url };
    const agent = bodyOf(await owner.post('/agents', { card: modernCard(site.url, { provider }), pricing }));
    for (const base of [`${market.url}/`, `${market.url}/agents/${agent.agent_id}/`]) {
      const modern = await new ClientFactory().createFromUrl(base);
      expect(modern.protocolVersion).toBe('1.0');
      await expect(new LegacyClientFactory().createFromUrl(base)).resolves.toBeDefined();
    }
    const { body: both } = await market.anonymous.get(agent.agent_card_url);
    expect(both).toMatchObject({ protocolVersion: '0.3.0', url: both.supportedInterfaces[0].url, version: '2.1.0' });
    expect(JSON.stringify(both)).not.toContain(site.url);
    const { body: pure } = await market.anonymous.get(agent.agent_card_url, undefined, { 'a2a-version': '1.0' });
    expect(Object.keys(AgentCard.toJSON(AgentCard.fromJSON(pure)) as object).toSorted()).toEqual(
      Object.keys(pure).toSorted(),
    );
  });

  test.each(['agent-card.json', 'agent.json'])('%s can be cached and revalidated', async (name) => {
    const site = await startSite();
    const { agent_id: id } = bodyOf(await owner.post('/agents', { card: modernCard(site.url) }));
    const url = `${market.url}/agents/${id}/.well-known/${name}`;
    const { headers } = await owner.get(url);
    expect(headers.get('cache-control')).toBe('public, max-age=60');
    const again = () => owner.get(url, undefined, { 'if-none-match': headers.get('etag')! });
    expect((await again()).status).toBe(304);
    bodyOf(await owner.patch(`/agents/${id}`, { pricing, visibility: 'private' }));
    const changed = await again();
    expect([changed.status, changed.headers.get('cache-control')]).toEqual([200, 'private, max-age=60']);
    await owner.delete(`/agents/${id}`);
    expect((await again()).status).toBe(404);
  });

  test('the hub card has its eight fields, with the hub’s address and sign-in', async () => {
    const site = await startSite();
    const { agent_id: id, name } = bodyOf(await owner.post('/agents', { card: modernCard(site.url), pricing }));
    const card = bodyOf(await market.anonymous.get(`${market.url}/agents/${id}/.well-known/agent.json`));
    const auth = { type: 'oauth2', credentials: { token_url: `${market.url}/oauth/token` } };
    expect(card).toEqual({
      protocol_version: '1.0.0',
      agent_name: name,
      description: { und: 'Converts units.' },
      skills: ['convert', 'convert units', 'units'],
      endpoint: `${market.url}/a2a/v1/agents/${id}/rpc`,
      auth,
      input_schema: {},
      output_schema: {},
      pricing,
      examples: ['3 ft in m'],
    });
    const own = bodyOf(await market.anonymous.get(`${market.url}/.well-known/agent.json`));
    expect(own).toMatchObject({ agent_name: 'A2A Hub', endpoint: `${market.url}/a2a/v1/rpc`, auth });
  });
});
