import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { authorization, postForm } from '../support/apps.ts';
import {
  apiClient,
  bodyOf,
  eventually,
  startTestHub,
  type TestHub,
  type TestResponse,
  type TestTenant,
} from '../support/hub.ts';

const RETURN = 'https://app.example/back?from=hub';
const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

let site: TestHub;
let other: Awaited<ReturnType<TestHub['startAnother']>>;
let tenant: TestTenant;
let client_id: string;

const register = (metadata: object) =>
  site.anonymous.post(`${site.url}/oauth/register`, { redirect_uris: [RETURN], ...metadata });
const token = (fields: Record<string, string | undefined>, url = site.url) =>
  postForm(`${url}/oauth/token`, { client_id, ...fields });
const refresh = (refresh_token: string, fields = {}, url = site.url) =>
  token({ grant_type: 'refresh_token', refresh_token, ...fields }, url);
const errorOf = ({ status, body }: TestResponse) => `${status} ${body.error}`;
const statusAtMe = async ({ access_token }: any, url = site.url) =>
  (await apiClient(url, access_token).get('/me')).status;
const locationOf = ({ headers }: TestResponse) => new URL(headers.get('location')!, site.url);

beforeAll(async () => {
  site = await startTestHub();
  [other, tenant] = await Promise.all([site.startAnother({}, { worker: false }), site.newTenant({ credit: 10 })]);
  client_id = bodyOf(await register({ client_name: ' Chat\u202e\n app ' })).client_id;
});
afterAll(() => site.close());

async function ask(fields = {}) {
  const { url, verifier } = authorization(site.url, { client_id, redirect_uri: RETURN, state: 'é &', ...fields });
  return { request: locationOf(await site.anonymous.get(url)).searchParams.get('request')!, verifier };
}

/** The fields with which the app trades its code. */
async function allowed(fields = {}, consent = {}) {
  const { request, verifier } = await ask(fields);
  const { redirect_url } = bodyOf(await tenant.post('/oauth/consent', { request, ...consent }));
  const code = new URL(redirect_url).searchParams.get('code')!;
  return { grant_type: 'authorization_code', code, code_verifier: verifier, redirect_uri: RETURN };
}

const signedIn = async (fields = {}, consent = {}) => bodyOf(await token(await allowed(fields, consent)));
const newestKey = async () => bodyOf(await tenant.get('/keys?include_revoked=true')).items[0];

describe('consent', () => {
  test('makes one key, with cautious limits and no more than hiring', async () => {
    const { request, verifier } = await ask({ scope: 'admin billing read tasks:send offline_access' });
    expect(bodyOf(await other.anonymous.get(`/oauth/consent?request=${request}`))).toEqual({
      client_name: 'Chat app',
      published_by: null,
      returns_to: 'app.example',
      returns_locally: false,
      scopes: ['read', 'tasks:send'],
    });
    const limited = site.client(bodyOf(await tenant.post('/keys', { name: 'No admin' })).api_key);
    const refused = [site.anonymous, limited, site.operator].map((each) => each.post('/oauth/consent', { request }));
    expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([401, 403, 403]);

    const twins = await Promise.all(
      [tenant, other.client(tenant.apiKey)].map((each) => each.post('/oauth/consent', { request })),
    );
    expect(twins.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 422]);
    const back = new URL(twins.find(({ status }) => status === 200)!.body.redirect_url);
    const { code, ...rest } = Object.fromEntries(back.searchParams);
    expect(rest).toEqual({ from: 'hub', state: 'é &', iss: site.url });

    const tokens = bodyOf(await token({ grant_type: 'authorization_code', code, code_verifier: verifier }, other.url));
    const { key, scopes } = bodyOf(await site.client(tokens.access_token).get('/me'));
    expect([scopes, key]).toEqual([['read', 'tasks:send'], await newestKey()]);
    const limits = { per_task: '1.00', per_day: '5.00', per_month: '20.00' };
    expect(key).toMatchObject({ name: 'Chat app', client: { client_id, returns_to: 'app.example' }, limits });
    expect((await tenant.post(`/keys/${key.key_id}/rotate`)).status).toBe(409);
  });

  test('can give less than the app asked for, and never more', async () => {
    expect((await signedIn({}, { scopes: ['read'], limits: { per_task: '0.25', per_month: null } })).scope).toBe(
      'read',
    );
    expect(await newestKey()).toMatchObject({
      default_budget: { amount: '0.25' },
      limits: { per_day: '5.00', per_month: null },
    });
    const { request } = await ask({ scope: 'read' });
    expect((await tenant.post('/oauth/consent', { request, scopes: ['tasks:send'] })).status).toBe(422);

    const { redirect_url } = bodyOf(await site.anonymous.post('/oauth/consent/decline', { request }));
    expect(new URL(redirect_url).searchParams.get('error')).toBe('access_denied');
    expect((await tenant.post('/oauth/consent', { request })).status).toBe(422);
  });

  test.each([
    [{ client_id: 'client_none' }, 'invalid_client'],
    [{ redirect_uri: 'https://app.example/back' }, 'invalid_request'],
    [{ response_type: 'token' }, 'unsupported_response_type'],
    [{ code_challenge: undefined }, 'invalid_request'],
    [{ code_challenge_method: 'plain' }, 'invalid_request'],
    [{ resource: 'https://other.example/mcp' }, 'invalid_target'],
  ])('a request with %j sends nobody to the app', async (fields, error) => {
    const { url } = authorization(site.url, { client_id, redirect_uri: RETURN, ...fields });
    expect(errorOf(await site.anonymous.get(url))).toBe(`400 ${error}`);
    expect(locationOf(await site.anonymous.get(url, undefined, { accept: 'text/html' })).href).toContain(
      `${site.url}/connect?error=app_`,
    );
  });

  test('a program on loopback hears of its mistake, at whatever port it listens on', async () => {
    const local = bodyOf(await register({ redirect_uris: ['app://back', 'http://127.0.0.1/back'] }));
    expect(local.redirect_uris).toEqual(['http://127.0.0.1/back']);
    const fields = {
      client_id: local.client_id,
      redirect_uri: 'http://127.0.0.1:5173/back',
      code_challenge: undefined,
    };
    const back = locationOf(await site.anonymous.get(authorization(site.url, fields).url));
    expect([back.port, back.searchParams.get('error'), back.searchParams.get('iss')]).toEqual([
      '5173',
      'invalid_request',
      site.url,
    ]);
  });
});

test.each([
  [{ redirect_uris: ['http://app.example/back'] }, 'invalid_redirect_uri'],
  [{ redirect_uris: RETURN }, 'invalid_redirect_uri'],
  [{ client_name: 7 }, 'invalid_client_metadata'],
  [{ grant_types: ['client_credentials'] }, 'invalid_client_metadata'],
  [{ token_endpoint_auth_method: 'private_key_jwt' }, 'invalid_client_metadata'],
])('a registration with %j is refused', async (metadata, error) => {
  expect(errorOf(await register(metadata))).toBe(`400 ${error}`);
});

describe('tokens', () => {
  test('a code works for its own app and verifier, and its second use ends the grant', async () => {
    const trade = await allowed();
    const stranger = bodyOf(await register({})).client_id;
    const changes = [
      { code_verifier: 'v'.repeat(43) },
      { code_verifier: undefined },
      { client_id: stranger },
      { redirect_uri: 'https://app.example/' },
      { code: trade.code.replace('_0_', '_1_') },
      { grant_type: 'refresh_token', refresh_token: trade.code },
    ];
    for (const change of changes)
      expect([change, errorOf(await token({ ...trade, ...change }))]).toEqual([change, '400 invalid_grant']);
    expect(await statusAtMe({ access_token: trade.code })).toBe(401);

    const tokens = bodyOf(await token(trade));
    expect(await statusAtMe(tokens)).toBe(200);
    expect(errorOf(await token(trade))).toBe('400 invalid_grant');
    expect([await statusAtMe(tokens), errorOf(await refresh(tokens.refresh_token))]).toEqual([
      401,
      '400 invalid_grant',
    ]);
  });

  test('an app that was given a secret must show it', async () => {
    const app = bodyOf(await register({ token_endpoint_auth_method: 'client_secret_basic' }));
    const trade = { ...(await allowed({ client_id: app.client_id })), client_id: app.client_id };
    expect(errorOf(await token({ ...trade, client_secret: 'guess' }))).toBe('401 invalid_client');
    const basic = { authorization: `Basic ${btoa(`${app.client_id}:${app.client_secret}`)}` };
    const { refresh_token } = bodyOf(await postForm(`${site.url}/oauth/token`, trade, basic));
    expect(errorOf(await refresh(refresh_token, { client_id: undefined }))).toBe('401 invalid_client');
    bodyOf(await refresh(refresh_token, { client_id: app.client_id, client_secret: app.client_secret }));
  });

  test('a token for /mcp works only there, also after a refresh', async () => {
    const first = await signedIn({ resource: `${site.url}/mcp/` });
    expect(errorOf(await refresh(first.refresh_token, { resource: site.url }))).toBe('400 invalid_target');
    expect(errorOf(await refresh(first.refresh_token, { scope: 'admin' }))).toBe('400 invalid_scope');
    const app = site.client(bodyOf(await refresh(first.refresh_token)).access_token);
    const call = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
    const answers = [
      await app.post(`${site.url}/mcp`, call, { accept: 'application/json, text/event-stream' }),
      await app.get('/wallets'),
      await app.post(`${site.url}/a2a/jsonrpc`, call),
    ];
    expect(answers.map(({ status }) => status)).toEqual([200, 401, 401]);
  });

  test('a refresh token works once, and any old one that comes back ends the grant', async () => {
    const first = await signedIn();
    const second = bodyOf(await refresh(first.refresh_token, { scope: 'read' }, other.url));
    const third = bodyOf(await refresh(second.refresh_token));
    expect([second.scope, third.scope]).toEqual(['read', 'read tasks:send']);
    expect(errorOf(await refresh(first.refresh_token))).toBe('400 invalid_grant');
    expect([await statusAtMe(third), errorOf(await refresh(third.refresh_token))]).toEqual([401, '400 invalid_grant']);

    const { refresh_token } = await signedIn();
    const twins = await Promise.all([site.url, other.url].map((url) => refresh(refresh_token, {}, url)));
    expect(twins.filter(({ status }) => status === 200)).toHaveLength(1);
  });

  test.each(['access_token', 'refresh_token', 'key'])(
    'revoking its %s ends a grant on every instance',
    async (kind) => {
      const tokens = await signedIn();
      expect(await statusAtMe(tokens, other.url)).toBe(200);
      if (kind === 'key') bodyOf(await tenant.delete(`/keys/${(await newestKey()).key_id}`));
      else bodyOf(await postForm(`${site.url}/oauth/revoke`, { client_id, token: tokens[kind] }));
      await eventually(async () => (await statusAtMe(tokens, other.url)) === 401);
      expect(errorOf(await refresh(tokens.refresh_token))).toBe('400 invalid_grant');
    },
  );

  test("revocation takes any text, and leaves an ordinary key and another app's grant alone", async () => {
    const revoke = (fields: object) => postForm(`${site.url}/oauth/revoke`, { client_id, ...fields });
    const own = bodyOf(
      await token({ grant_type: 'client_credentials', client_id: tenant.keyId, client_secret: tenant.apiKey }),
    );
    const granted = await signedIn();
    expect((await revoke({ token: 'nonsense' })).status).toBe(200);
    expect(errorOf(await revoke({ token: own.access_token }))).toBe('400 unsupported_token_type');
    expect(
      (await revoke({ token: granted.access_token, client_id: bodyOf(await register({})).client_id })).status,
    ).toBe(400);
    expect([await statusAtMe(own), await statusAtMe(granted), own.refresh_token]).toEqual([200, 200, undefined]);
  });

  test('requests, codes, idle grants and unused registrations run out', async () => {
    const [{ request }, idle, trade, unused] = [
      await ask(),
      await signedIn(),
      await allowed(),
      bodyOf(await register({})),
    ];
    site.clock.advance(6 * MINUTE_MS);
    expect(errorOf(await token(trade))).toBe('400 invalid_grant');
    site.clock.advance(89 * DAY_MS);
    expect((await tenant.post('/oauth/consent', { request })).status).toBe(422);
    const { refresh_token } = bodyOf(await refresh(idle.refresh_token));
    site.clock.advance(91 * DAY_MS);
    expect(errorOf(await refresh(refresh_token))).toBe('400 invalid_grant');

    await eventually(async () => bodyOf(await tenant.get('/keys')).items.every(({ client }: any) => !client));
    expect(errorOf(await refresh(refresh_token, { client_id: unused.client_id }))).toBe('401 invalid_client');
    expect(await statusAtMe(await signedIn())).toBe(200);
  });
});
