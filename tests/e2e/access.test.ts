import { Writable } from 'node:stream';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '@a2a-hub/core/platform/clock';
import { currentSigningKey } from '@a2a-hub/core/platform/signing-keys';
import { keyTerms, operatorSignInLink, tenantRows } from '@a2a-hub/core/tenants';
import { createRemoteJWKSet, decodeJwt, jwtVerify, SignJWT, UnsecuredJWT } from 'jose';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OPERATOR_KEY } from '../support/core.ts';
import { type ApiClient, apiClient, bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';

const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

let first: TestHub;
let second: Awaited<ReturnType<TestHub['startAnother']>>;
let logged = '';

beforeAll(async () => {
  const sink = new Writable({ write: (line, _encoding, done) => ((logged += line), done()) });
  first = await startTestHub({}, { worker: false, log: pino({ level: 'trace' }, sink) });
  second = await first.startAnother();
});
afterAll(() => first.close());

function requestToken(fields: Record<string, string>, headers = {}) {
  const form = new URLSearchParams({ grant_type: 'client_credentials', ...fields }).toString();
  return first.anonymous.post(`${first.url}/oauth/token`, form, { ...FORM, ...headers });
}

async function tokenFor(key: { key_id: string; api_key: string }, scope = ''): Promise<string> {
  return bodyOf(await requestToken({ client_id: key.key_id, client_secret: key.api_key, scope })).access_token;
}

async function newKey(fields = {}) {
  const tenant = await first.newTenant();
  return { tenant, key: bodyOf(await tenant.post('/keys', { name: 'bot', ...fields })) };
}

const statusOf = async (client: ApiClient) => (await client.get('/me')).status;

describe('tenants and keys', () => {
  test("a tenant's first key has every scope, works in either header, and is not stored", async () => {
    const tenant = await first.newTenant({ name: ' 深圳 100%_team ' });
    const me = (await first.anonymous.get('/me', undefined, { 'x-api-key': tenant.apiKey })).body;
    expect(me).toMatchObject({ id: tenant.keyId, tenant: { name: '深圳 100%_team' } });
    expect(me.scopes).toEqual(['read', 'tasks:send', 'tasks:execute', 'agents:write', 'billing', 'admin']);
    expect((await first.anonymous.get('/me', undefined, { authorization: `bearer  ${tenant.apiKey}` })).body).toEqual(
      me,
    );
    const { rows } = await first.hub.pool.query('SELECT * FROM api_keys');
    expect(JSON.stringify(rows)).not.toContain(tenant.apiKey.slice(-48));

    await first.newTenant({ name: '1000 teams' });
    expect((await first.operator.get('/tenants?q=0%25_TEAM')).body.items).toMatchObject([me.tenant]);
  });

  test('a new key cannot lift its own limits', async () => {
    const { key } = await newKey({ limits: { per_day: 5 } });
    expect((await first.client(key.api_key).patch(`/keys/${key.key_id}`, { limits: null })).body.code).toBe(
      'insufficient_scope',
    );
  });

  test('a change keeps what it leaves out, null lifts a limit, and other instances see it', async () => {
    const limits = { per_task: 0.5, per_day: '10', allowed_skills: [' Translate '] };
    const { tenant, key } = await newKey({ default_budget: { amount: 2, currency: 'cny' }, limits });
    expect((await keyTerms(second.hub, key.key_id)).limits.perDayMicros).toBe(10_000_000n);
    bodyOf(await tenant.patch(`/keys/${key.key_id}`, { limits: { per_day: null, allowed_agents: [] } }));
    await eventually(async () =>
      expect(await keyTerms(second.hub, key.key_id)).toEqual({
        makerKeyId: null,
        defaultBudget: { micros: 2_000_000n, currency: 'CNY' },
        limits: {
          currency: 'CNY',
          perTaskMicros: 500_000n,
          perDayMicros: null,
          perMonthMicros: null,
          approveAboveMicros: null,
          allowedAgents: [],
          allowedSkills: ['translate'],
        },
      }),
    );
  });

  test.each([
    { limits: { daily: 1 } },
    { per_day: 1 },
    { limits: { per_day: -1 } },
    { scopes: ['root'] },
    { scopes: [] },
  ])('a key with %j is refused, not made without the restriction', async (fields) => {
    const tenant = await first.newTenant();
    expect((await tenant.post('/keys', { name: 'bot', ...fields })).status).toBe(422);
    expect((await tenant.get('/keys')).body.items).toHaveLength(1);
  });

  test('revoking ends a key and its tokens on every instance, and the operator can issue another', async () => {
    const { tenant, key } = await newKey();
    const credentials = [key.api_key, await tokenFor(key)];
    const statuses = (instance: typeof second) => Promise.all(credentials.map((one) => statusOf(instance.client(one))));
    expect(await statuses(second)).toEqual([200, 200]);
    bodyOf(await tenant.delete(`/keys/${key.key_id}`));
    expect(await statuses(first)).toEqual([401, 401]);
    await eventually(async () => expect(await statuses(second)).toEqual([401, 401]));
    expect((await tenant.post(`/keys/${key.key_id}/rotate`)).status).toBe(409);
    const issued = bodyOf(await first.operator.post(`/tenants/${tenant.tenantId}/keys`));
    expect((await first.client(issued.api_key).get('/keys?include_revoked=true')).body.items).toHaveLength(3);
  });

  test('rotation keeps the id and limits, and the old secret and its tokens last only through the overlap', async () => {
    const { tenant, key } = await newKey({ limits: { per_month: 7 } });
    const old = [key.api_key, await tokenFor(key)].map(first.client);
    const rotated = bodyOf(await tenant.post(`/keys/${key.key_id}/rotate`, { overlap_seconds: 60 }));
    expect(rotated).toMatchObject({ key_id: key.key_id, limits: { per_month: '7.00' } });
    expect(await Promise.all(old.map(statusOf))).toEqual([200, 200]);
    first.clock.advance(MINUTE_MS);
    expect(await Promise.all([...old, first.client(rotated.api_key)].map(statusOf))).toEqual([401, 401, 200]);
  });

  test('a suspended tenant is refused', async () => {
    const { tenant, key } = await newKey();
    const token = await tokenFor(key);
    await first.hub.db.tenant.update({ where: { id: tenant.tenantId }, data: { suspended_at: first.clock.now() } });
    await tenantRows.forget(first.hub, tenant.tenantId);
    for (const client of [tenant, first.client(token)])
      expect((await client.get('/me')).body.code).toBe('tenant_suspended');
  });

  test('the audit trail says who changed a key', async () => {
    const { tenant, key } = await newKey();
    bodyOf(await tenant.patch(`/keys/${key.key_id}`, { limits: { per_task: 3 } }));
    bodyOf(await first.operator.delete(`/keys/${key.key_id}`));
    expect((await tenant.get(`/audit-trail?subject_id=${key.key_id}&action=key`)).body.items).toMatchObject([
      { action: 'key.revoked', actor: 'operator:operator' },
      { action: 'key.changed', actor: `key:${tenant.keyId}`, details: { per_task: '3.00' } },
      { action: 'key.created', details: { per_task: null } },
    ]);
  });
});

describe('OAuth', () => {
  test('a client finds the endpoint, and its token verifies against the published keys, also after rotation', async () => {
    const { key } = await newKey();
    const metadata = (await first.anonymous.get(`${first.url}/.well-known/oauth-authorization-server`)).body;
    const authorization = `Basic ${btoa(`${key.key_id}:${key.api_key}`)}`;
    const granted = await first.anonymous.post(metadata.token_endpoint, 'grant_type=client_credentials&scope=read', {
      ...FORM,
      authorization,
    });
    expect(granted.body).toMatchObject({ token_type: 'Bearer', expires_in: 3600, scope: 'read' });

    const { kid } = bodyOf(await first.operator.post('/admin/signing-keys', { purpose: 'token' }));
    const keys = createRemoteJWKSet(new URL(metadata.jwks_uri));
    const verify = (token: string) => jwtVerify(token, keys, { issuer: metadata.issuer });
    expect((await verify(granted.body.access_token)).protectedHeader.kid).not.toBe(kid);
    expect((await verify(await tokenFor(key))).protectedHeader.kid).toBe(kid);
    expect((await second.client(granted.body.access_token).get('/me')).body).toMatchObject({
      id: key.key_id,
      scopes: ['read'],
    });
  });

  test('a token loses a scope with its key, and expires after an hour', async () => {
    const { tenant, key } = await newKey();
    const client = first.client(await tokenFor(key, 'read billing'));
    bodyOf(await tenant.patch(`/keys/${key.key_id}`, { scopes: ['read', 'admin'] }));
    expect((await client.get('/me')).body.scopes).toEqual(['read']);
    first.clock.advance(HOUR_MS);
    expect(await statusOf(client)).toBe(401);
  });

  test('refusals carry the error codes of RFC 6749', async () => {
    const { tenant, key } = await newKey();
    const client = { client_id: key.key_id, client_secret: key.api_key };
    const changes = [
      { grant_type: 'password' },
      { scope: 'admin' },
      { client_id: tenant.keyId },
      { client_secret: OPERATOR_KEY },
      { client_secret: await tokenFor(key) },
    ];
    const answers = await Promise.all(changes.map((change) => requestToken({ ...client, ...change })));
    expect(answers.map(({ status, body }) => `${status} ${body.error}`)).toEqual([
      '400 unsupported_grant_type',
      '400 invalid_scope',
      '401 invalid_client',
      '401 invalid_client',
      '401 invalid_client',
    ]);
  });

  test('a token that is unsigned, or signed with the key for receipts, is refused', async () => {
    const claims = decodeJwt(await tokenFor((await newKey()).key));
    const sign = async (purpose: 'token' | 'receipt') => {
      const { kid, privateKey } = await currentSigningKey(first.hub, purpose);
      return new SignJWT(claims).setProtectedHeader({ alg: 'ES256', typ: 'at+jwt', kid }).sign(privateKey);
    };
    const tokens = [await sign('token'), await sign('receipt'), new UnsecuredJWT(claims).encode()];
    expect(await Promise.all(tokens.map(first.client).map(statusOf))).toEqual([200, 401, 401]);
  });
});

describe('Idempotency-Key', () => {
  const once = { 'idempotency-key': 'the-same' };

  test('twins on two instances make one key, and all see its secret, which is stored encrypted', async () => {
    const tenant = await first.newTenant();
    const clients = [tenant, second.client(tenant.apiKey)];
    const answers = await Promise.all(
      [...clients, ...clients].map((client) => client.post('/keys', { name: 'a' }, once)),
    );
    for (const { status, body } of answers) expect([status, body]).toEqual([201, answers[0]!.body]);
    expect((await tenant.get('/keys')).body.items).toHaveLength(2);
    expect(JSON.stringify(await first.hub.db.reservation.findMany())).not.toContain(answers[0]!.body.api_key);
  });

  test('another body, path or credential is refused for a day; a refusal and another tenant do not count', async () => {
    const { tenant, key } = await newKey({ scopes: ['admin'] });
    expect((await tenant.post('/keys', { name: '' }, once)).status).toBe(422);
    const made = bodyOf(await tenant.post('/keys', { name: 'a', scopes: ['read'] }, once));
    expect((await tenant.post('/keys', '{ "scopes": ["read"], "name": "a" }', once)).body).toEqual(made);
    for (const answer of [
      await tenant.post('/keys', { name: 'b' }, once),
      await tenant.post(`/keys/${key.key_id}/rotate`, {}, once),
      await first.client(key.api_key).post('/keys', { name: 'a', scopes: ['read'] }, once),
    ]) {
      expect(answer.body.code).toBe('idempotency_key_reused');
    }
    first.clock.advance(DAY_MS);
    expect((await tenant.post('/keys', { name: 'b' }, once)).status).toBe(201);
  });
});

describe('rate limits', () => {
  const limits = { HUB_RATE_LIMIT: '250', HUB_ANONYMOUS_RATE_LIMIT: '2' };

  test("instances share a tenant's limit, which others do not feel, and which returns after a minute", async () => {
    const instances = [await first.startAnother(limits), await first.startAnother(limits)];
    const [tenant, other] = [await first.newTenant(), await first.newTenant()];
    const clients = instances.map((instance) => instance.client(tenant.apiKey));
    const statuses: number[] = [];
    for (let round = 0; round < 15; round++) {
      statuses.push(...(await Promise.all(Array.from({ length: 20 }, (_, index) => statusOf(clients[index % 2]!)))));
    }
    expect(statuses.filter((status) => status === 200)).toHaveLength(250);
    const refused = await clients[0]!.get('/me');
    expect(refused.body.code).toBe('rate_limited');
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);
    expect(await Promise.all([instances[0]!.client(other.apiKey), instances[0]!.operator].map(statusOf))).toEqual([
      200, 200,
    ]);
    first.clock.advance(MINUTE_MS);
    expect(await statusOf(clients[1]!)).toBe(200);
  });

  test('wrong keys count against the address, which only a trusted proxy can name', async () => {
    const guess = async (url: string, addresses: string[]) => {
      const statuses = [];
      for (const address of addresses)
        statuses.push(await statusOf(apiClient(url, 'wrong', { 'x-forwarded-for': address })));
      return statuses;
    };
    const direct = await first.startAnother(limits);
    expect(await guess(direct.url, ['192.0.2.1', '192.0.2.2', '192.0.2.3'])).toEqual([401, 401, 429]);
    expect((await direct.anonymous.get(`${direct.url}/healthz`)).status).toBe(200);
    const proxied = await first.startAnother({ ...limits, HUB_TRUSTED_PROXIES: '127.0.0.0/8' });
    expect(await guess(proxied.url, ['2001:db8::1', '2001:db8::2', '2001:db8::3', '192.0.2.1'])).toEqual([
      401, 401, 429, 401,
    ]);
  });
});

test('no credential reaches the log or an error', async () => {
  const { tenant, key } = await newKey();
  const token = await tokenFor(key);
  const link = operatorSignInLink(first.hub);
  await first.hub.pool.query('ALTER TABLE api_keys ADD CONSTRAINT broken CHECK (false) NOT VALID');
  const answers = [
    await tenant.post('/keys', { name: key.api_key }),
    await first.anonymous.get(link),
    await first.client(`${token}x`).get(`/me?api_key=${key.api_key}`),
    await first.operator.get(`/no-such-route/${key.api_key}`),
    await first.operator.get(`/tenants/%zz${key.api_key}`),
    await tenant.post('/agents', `{"auth": {"credentials": ${key.api_key}}}`),
    await requestToken({ client_id: key.api_key, client_secret: key.api_key }),
  ];
  await first.hub.pool.query('ALTER TABLE api_keys DROP CONSTRAINT broken');
  expect(answers.map(({ status }) => status)).toEqual([500, 303, 401, 404, 400, 400, 401]);
  expect(logged).toContain(answers[0]!.body.request_id);
  expect(JSON.stringify(answers[0]!.body)).not.toMatch(/api_keys|constraint/i);
  const shown = logged + JSON.stringify(answers);
  for (const secret of [tenant.apiKey, key.api_key, token, OPERATOR_KEY, link])
    expect(shown).not.toContain(secret.slice(-20));
});
