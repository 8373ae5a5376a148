import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { operatorSignInLink } from '@a2a-hub/core/tenants';
import { HubClient } from '@a2a-hub/sdk/client';
import { SendMessageRequest, TaskState } from '@a2a-js/sdk';
import { ClientFactory } from '@a2a-js/sdk/client';
import { GrpcTransportFactory } from '@a2a-js/sdk/client/grpc';
import { credentials } from '@grpc/grpc-js';
import { Agent, setGlobalDispatcher } from 'undici';
import { afterAll, describe, expect, test } from 'vitest';
import { startAgent, working } from '../support/agents.ts';
import { apiClient, bodyOf, clientsOf, startTestHub } from '../support/hub.ts';
import { eventsOf, send } from '../support/tasks.ts';
import { newCertificate, startTlsProxy } from '../support/tls.ts';

const folder = mkdtempSync(join(tmpdir(), 'a2a-hub-test-'));
const { certFile, keyFile, cert, key } = newCertificate(folder);
setGlobalDispatcher(new Agent({ connect: { ca: cert } }));

const agent = await startAgent(working);
const direct = await startTestHub({
  HOST: 'localhost',
  HUB_TLS_CERT_FILE: certFile,
  HUB_TLS_KEY_FILE: keyFile,
  HUB_GRPC_PORT: '0',
});

const proxy = await startTlsProxy({ cert, key }, 'localhost', (): string => proxied.url);
const proxied = await startTestHub({
  HUB_PUBLIC_URL: `https://localhost:${proxy.port}`,
  HUB_TRUSTED_PROXIES: '127.0.0.1',
});

afterAll(async () => {
  proxy.close();
  await Promise.all([direct.close(), proxied.close(), agent.close()]);
  rmSync(folder, { recursive: true });
});

describe.each([
  ['directly', direct],
  ['behind a proxy', proxied],
])('HTTPS %s', (_way, { hub }) => {
  const url = hub.settings.HUB_PUBLIC_URL;
  const site = clientsOf(url);

  test('carries a paid task, its live events and its callback', async () => {
    expect(url).toMatch(/^https:\/\/localhost:\d+$/);
    const tenant = await site.newTenant({ credit: 1 });
    const { agent_id } = bodyOf(await tenant.post('/agents', agent.card()));
    const { task_id } = await send(tenant, { agent_id, acceptance: 'instant' });
    for await (const { data } of eventsOf(url, tenant, task_id)) {
      if (data.type !== 'task.submitted') continue;
      const call = await agent.callFor(task_id);
      expect(call.params.callback.url).toBe(`${url}/a2a/v1/tasks/${task_id}/complete`);
      expect((await call.callBack('complete', { output: 'safely' })).status).toBe(200);
    }
    const task = await new HubClient({ url, apiKey: tenant.apiKey }).tasks.get(task_id);
    expect(task).toMatchObject({ output: 'safely', settlement: { status: 'settled' } });
  });

  test('names its public address, whatever a request claims', async () => {
    const claims = { 'x-forwarded-host': 'elsewhere.example', 'x-forwarded-proto': 'http' };
    for (const document of ['agent-card.json', 'oauth-authorization-server', 'oauth-protected-resource/mcp']) {
      const { body, headers } = await apiClient(url, undefined, claims).get(`${url}/.well-known/${document}`);
      expect(new Set(JSON.stringify(body).match(/https?:\/\/[^/"]+/g))).toEqual(new Set([url]));
      expect(headers.get('strict-transport-security')).toBe('max-age=31536000');
    }
  });

  test('signs a browser in with a secure cookie, which only its own pages can use', async () => {
    const [cookie] = (await site.anonymous.get(operatorSignInLink(hub))).headers.getSetCookie();
    expect(cookie).toMatch(/^__Host-hub_session=.*; Secure/);
    const writeFrom = async (origin: string) =>
      (await site.anonymous.post('/tenants', { name: 'New' }, { cookie: cookie!.split(';')[0]!, origin })).status;
    expect([await writeFrom(url), await writeFrom(url.replace('https', 'http'))]).toEqual([201, 403]);
  });
});

test('the gRPC port takes the same certificate', async () => {
  const site = clientsOf(direct.hub.settings.HUB_PUBLIC_URL);
  const tenant = await site.newTenant({ credit: 1 });
  const { agent_card_url } = bodyOf(await tenant.post('/agents', agent.card()));
  const transports = [new GrpcTransportFactory({ grpcChannelCredentials: credentials.createSsl(cert) })];
  const client = await new ClientFactory({ transports }).createFromUrl(agent_card_url, '');
  const message = { messageId: 'over-tls', role: 'ROLE_USER', parts: [{ text: 'hello' }] };
  const sending = SendMessageRequest.fromJSON({ message, configuration: { returnImmediately: true } });
  const task = await client.sendMessage(sending, { serviceParameters: tenant.headers });
  expect(task).toMatchObject({
    status: { state: expect.toBeOneOf([TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING]) },
  });
});

test('a certificate that cannot be used is named at the start', async () => {
  for (const HUB_TLS_KEY_FILE of [join(folder, 'missing.pem'), certFile]) {
    await expect(direct.startAnother({ HUB_TLS_KEY_FILE })).rejects.toThrow('Cannot use HUB_TLS_CERT_FILE');
  }
});

test("a new operator's key ends the old one's sessions", async () => {
  const link = operatorSignInLink(proxied.hub);
  const cookie = (await proxied.anonymous.get(link)).headers.getSetCookie()[0]!.split(';')[0]!;
  const renewed = await proxied.startAnother({ HUB_OPERATOR_KEY: 'another-operator-key-0123456789abcdef' });
  const statuses = [
    await proxied.anonymous.get('/tenants', undefined, { cookie }),
    await renewed.anonymous.get('/tenants', undefined, { cookie }),
    await apiClient(renewed.url, proxied.hub.settings.HUB_OPERATOR_KEY).get('/tenants'),
    await renewed.operator.get('/tenants'),
  ].map(({ status }) => status);
  expect(statuses).toEqual([200, 401, 401, 200]);
});
