/** The hub is a process of its own here, since only at its start can it be told to trust the test's certificate. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { auth } from '@modelcontextprotocol/client';
import { afterAll, expect, test } from 'vitest';
import { assistantHost, authorization } from '../support/apps.ts';
import { testEnvironment } from '../support/core.ts';
import { createTestDatabase } from '../support/database.ts';
import { bodyOf, clientsOf, startTestHub } from '../support/hub.ts';
import { forTest } from '../support/listing.ts';
import { startHubProcess } from '../support/processes.ts';

const RETURN = 'https://app.example/back';
const folder = mkdtempSync(join(tmpdir(), 'a2a-hub-test-'));
const [certFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
const NEW_CERTIFICATE =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=app -addext subjectAltName=IP:127.0.0.1';
execFileSync('openssl', [...NEW_CERTIFICATE.split(' '), '-out', certFile, '-keyout', keyFile], { stdio: 'pipe' });

const pages = new Map<string, { fields?: object; status?: number; headers?: Record<string, string> }>();
const fetched: string[] = [];
let connections = 0;
const publisher = createServer(
  { cert: readFileSync(certFile), key: readFileSync(keyFile) },
  ({ url = '' }, response) => {
    fetched.push(url);
    const { fields, status = 200, headers } = pages.get(url) ?? {};
    const document = { client_id: origin + url, client_name: 'Published app', redirect_uris: [RETURN], ...fields };
    response.writeHead(status, headers).end(JSON.stringify(document));
  },
).on('connection', () => connections++);
await once(publisher.listen(0, '127.0.0.1'), 'listening');
const origin = `https://127.0.0.1:${(publisher.address() as AddressInfo).port}`;

const database = await createTestDatabase();
const server = await startHubProcess({ env: testEnvironment(database.url, { NODE_EXTRA_CA_CERTS: certFile }) });
const { anonymous, ...hub } = clientsOf(server.url);
afterAll(async () => {
  await server.stop();
  publisher.close().closeAllConnections();
  await database.drop();
  rmSync(folder, { recursive: true });
});

const ask = (path: string, hubUrl = server.url) =>
  anonymous.get(authorization(hubUrl, { client_id: origin + path, redirect_uri: RETURN }).url);

test('the official client signs in by its metadata document, without registering', async () => {
  const { provider, opened, saved } = assistantHost('Not this name', RETURN, `${origin}/app.json`);
  const serverUrl = `${server.url}/mcp`;
  expect(await auth(provider, { serverUrl })).toBe('REDIRECT');
  const request = (await anonymous.get(opened[0]!)).headers.get('location')!.split('=')[1];
  const shown = bodyOf(await anonymous.get(`/oauth/consent?request=${request}`));
  expect(shown).toMatchObject({ client_name: 'Published app', published_by: new URL(origin).host });

  const tenant = await hub.newTenant();
  const { code, iss } = Object.fromEntries(
    new URL(bodyOf(await tenant.post('/oauth/consent', { request })).redirect_url).searchParams,
  );
  expect(await auth(provider, { serverUrl, authorizationCode: code, iss })).toBe('AUTHORIZED');
  const first = saved.tokens.refresh_token;
  expect(await auth(provider, { serverUrl })).toBe('AUTHORIZED');
  expect(saved.tokens.refresh_token).not.toBe(first);
  expect(bodyOf(await tenant.get('/keys')).items[0].client.client_id).toBe(`${origin}/app.json`);
});

test('a document is kept for as long as its headers allow', async () => {
  pages.set('/fresh', { headers: { 'cache-control': 'no-store' } });
  fetched.length = 0;
  for (const path of ['/kept', '/kept', '/fresh', '/fresh']) expect((await ask(path)).status).toBe(303);
  expect(fetched).toEqual(['/kept', '/fresh', '/fresh']);
});

test.each([
  ['names-another-id', { fields: { client_id: 'https://app.example/app.json' } }, /its own address/],
  ['has-no-name', { fields: { client_name: undefined } }, /client_name/],
  ['returns-elsewhere', { fields: { redirect_uris: ['https://app.example/other'] } }, /not registered/],
  ['wants-a-secret', { fields: { token_endpoint_auth_method: 'client_secret_post' } }, /"none"/],
  ['is-too-large', { fields: { padding: 'a'.repeat(20_000) } }, /could not fetch/],
  ['redirects', { status: 302, headers: { location: '/kept' } }, /could not fetch/],
])('a document that %s is refused', async (name, page, cause) => {
  pages.set(`/${name}`, page);
  const { status, body } = await ask(`/${name}`);
  expect([status, body.error_description]).toEqual([400, expect.stringMatching(cause)]);
});

test('a hub that may not call loopback does not connect to a document there', async () => {
  const guarded = await forTest(startTestHub({ HUB_ALLOWED_NETWORKS: '10.0.0.0/8' }, { worker: false }));
  const before = connections;
  expect([(await ask('/app.json', guarded.url)).body.error, connections]).toEqual(['invalid_client', before]);
});
