import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { signInPerson } from '@a2a-hub/core/tenants';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cookieName } from '../../apps/api/src/http/session-cookie.ts';
import { startAgent, type TestAgent } from '../support/agents.ts';
import { apiClient, bodyOf, eventually, startTestHub, type TestHub } from '../support/hub.ts';
import { forTest } from '../support/listing.ts';
import { PIXEL } from '../support/mcp-servers.ts';
import { expectRefusal, hire, walletOf } from '../support/money.ts';
import { startStripe } from '../support/stripe.ts';
import { rowsNaming } from '../support/surface/holdings.ts';

const TERMS = 'https://example.com/terms/2/';
let hub: TestHub;
let agent: TestAgent;
let folder: string;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'a2a-hub-logo-'));
  await writeFile(join(folder, '标志.PNG'), Buffer.from(PIXEL, 'base64'));
  const storefront = { HUB_NAME: 'Agora & 市集', HUB_LOGO_FILE: join(folder, '标志.PNG'), HUB_TERMS_URL: TERMS };
  const signUp = { HUB_SIGN_UP: 'open', HUB_STARTING_CREDIT: '5', HUB_AGENT_SIGN_UP: 'true' };
  [hub, agent] = await Promise.all([startTestHub({ ...storefront, ...signUp }), startAgent()]);
});
afterAll(() => Promise.all([hub.close(), agent.close(), rm(folder, { recursive: true })]));

const restarted = (settings: Record<string, string>) => forTest(hub.startAnother(settings, { worker: false }));
const fetchPage = (path: string, headers = {}, at: Pick<TestHub, 'url'> = hub) =>
  hub.anonymous.get(at.url + path, undefined, headers);
const list = async (fields = {}): Promise<string> =>
  bodyOf(await (await hub.newTenant()).post('/agents', agent.card(fields))).agent_id;

async function signIn(name: string) {
  const identity = { issuer: 'test', subject: name, name, verifiedEmail: `${name}@example.com` };
  const { token } = await signInPerson(hub.hub, identity);
  return apiClient(hub.url, undefined, { cookie: `${cookieName(hub.hub, 'session')}=${token}` });
}

describe('the checklist', () => {
  async function stepsAt({ operator }: Pick<TestHub, 'operator'>) {
    const { ready, first_steps, before_opening } = bodyOf(await operator.get('/admin/opening'));
    return {
      ready,
      ...Object.fromEntries([...first_steps, ...before_opening].map(({ step, status }) => [step, status])),
    };
  }

  test('leads from an empty hub to its first task', async () => {
    expect(await stepsAt(hub)).toMatchObject({ tenant: 'to_do', agent: 'to_do', credit: 'advised', task: 'to_do' });
    // The operator's first try is often one tenant that hires its own agent.
    const tenant = await hub.newTenant({ credit: 1 });
    bodyOf(await hire(tenant, bodyOf(await tenant.post('/agents', agent.card())).agent_id));
    await eventually(async () =>
      expect(await stepsAt(hub)).toMatchObject({ tenant: 'done', agent: 'done', credit: 'done', task: 'done' }),
    );
  });

  test('says what a public hub lacks, with what its Stripe account lacks, and asks nothing of an internal one', async () => {
    const lacking = { ready: false, address: 'to_do', sign_up: 'to_do', payments: 'to_do', review: 'advised' };
    expect(await stepsAt(hub)).toMatchObject({ ...lacking, mail: 'advised', invoices: 'to_do' });
    expect(await stepsAt(hub)).toMatchObject({ name: 'done', logo: 'done', terms: 'done' });
    const stripe = await forTest(startStripe());
    const github = { HUB_GITHUB_CLIENT_ID: 'id', HUB_GITHUB_CLIENT_SECRET: 'secret' };
    const issuer = { HUB_LEGAL_NAME: 'Agora Ltd', HUB_ADDRESS: '1 High Street' };
    const open = await restarted({ ...stripe.env, ...github, ...issuer, HUB_PUBLIC_URL: 'https://market.example.com' });
    expect(await stepsAt(open)).toMatchObject({ ready: false, address: 'done', sign_up: 'done', payments: 'to_do' });
    const endpoint = {
      url: 'https://market.example.com/a2a/v1/stripe/events',
      status: 'enabled',
      enabled_events: ['*'],
    };
    Object.assign(stripe, { payoutInterval: 'manual', endpoints: [endpoint] });
    expect((await stepsAt(open)).payments, 'a test-mode key takes no money').toBe('to_do');
    stripe.isLive = true;
    expect((await stepsAt(open)).ready).toBe(true);
    const internal = await restarted({ HUB_PUBLIC_CATALOG: 'false' });
    expect(bodyOf(await internal.operator.get('/admin/opening'))).toMatchObject({ ready: true, before_opening: [] });
  });
});

test("the operator's name and logo stand on the hub, and a logo that cannot be shown stops the start", async () => {
  const name = 'Agora & 市集';
  expect(bodyOf(await hub.anonymous.get('/hub'))).toMatchObject({
    name,
    logo_url: `${hub.url}/logo`,
    terms_url: TERMS,
  });
  expect(bodyOf(await fetchPage('/.well-known/agent-card.json')).name).toBe(name);
  const logo = await fetch(`${hub.url}/logo`);
  expect(Object.fromEntries(logo.headers)).toMatchObject({
    'content-type': 'image/png',
    'content-security-policy': expect.stringContaining('sandbox'),
  });
  expect(Buffer.from(await logo.arrayBuffer()).toString('base64')).toBe(PIXEL);
  await expect(restarted({ HUB_LOGO_FILE: join(folder, 'none.png') })).rejects.toThrow(/HUB_LOGO_FILE: ENOENT/);
  await expect(restarted({ HUB_LOGO_FILE: join(folder, 'logo.html') })).rejects.toThrow(/HUB_LOGO_FILE: Name a PNG/);
});

test('the terms are named before sign-up, and recorded for agents, founders and those who join', async () => {
  expect((await hub.anonymous.get('/me')).body.detail).toContain(TERMS);
  const terms = { url: TERMS, accepted_at: expect.any(String) };
  const { api_key } = bodyOf(await hub.anonymous.post('/sign-up', { name: 'A program' }));
  expect(bodyOf(await hub.client(api_key).get('/me')).tenant.terms).toEqual(terms);

  const [founder, joiner] = await Promise.all([signIn('founder'), signIn('joiner')]);
  expect(bodyOf(await founder.post('/me/tenants', { name: 'A team' })).terms).toEqual(terms);
  bodyOf(await joiner.post('/invitations/accept', { token: bodyOf(await founder.post('/invitations', {})).token }));
  expect(bodyOf(await founder.get('/audit-trail?action=terms.accepted')).items).toMatchObject(
    ['joiner', 'founder'].map((actor_name) => ({ actor_name, details: { terms_url: TERMS } })),
  );
});

describe("a listing's page", () => {
  test.each(['text/html', '*/*', 'application/json', ''])('has its preview for "Accept: %s"', async (accept) => {
    const name = `<b>"$&${randomUUID().slice(0, 8)}`;
    const id = await list({
      agent_name: name,
      description: { en: "Costs $'1\n</title>{{has-session}}", 'zh-CN': '长'.repeat(400) },
    });
    const { body, headers } = await fetchPage(`/agents/${id}?utm_source=chat`, { accept });
    const title = `&lt;b&gt;&quot;$&amp;${name.slice(-8)}`;
    expect(headers.get('content-type')).toBe('text/html; charset=utf-8');
    for (const tag of [
      `<title>${title} · Agora &amp; 市集</title>`,
      `<meta property="og:title" content="${title}" />`,
      '<meta name="description" content="Costs $&#39;1 &lt;/title&gt;{{has-session}}" />',
      `<meta property="og:url" content="${hub.url}/agents/${id}" />`,
      `<meta property="og:image" content="${hub.url}/logo" />`,
    ]) {
      expect(body).toContain(tag);
    }
    expect((await fetchPage(`/agents/${id}`, { 'accept-language': 'zh-TW,en' })).body).toContain(
      `"${'长'.repeat(299)}…"`,
    );
  });

  test('and the sitemap show nothing of a private or suspended agent, or of an internal hub', async () => {
    const description = 'Unmistakable words.';
    const [open, hidden, suspended] = await Promise.all([
      list({ description }),
      list({ description, visibility: 'private' }),
      list({ description }),
    ]);
    bodyOf(await hub.operator.post(`/agents/${suspended}/suspension`, { reason: 'Spam.' }));
    const internal = await restarted({ HUB_PUBLIC_CATALOG: 'false' });
    for (const [id, at] of [
      [hidden, hub],
      [suspended, hub],
      [open, internal],
    ] as const) {
      expectRefusal(await fetchPage(`/agents/${id}`, {}, at), 404, 'not_found');
      expect(JSON.stringify((await fetchPage(`/agents/${id}`, { accept: 'text/html' }, at)).body)).not.toContain(
        description,
      );
    }
    const sitemap = bodyOf(await fetchPage('/sitemap.xml', { accept: 'text/html' }));
    expect([open, hidden, suspended].map((id) => sitemap.includes(`<loc>${hub.url}/agents/${id}</loc>`))).toEqual([
      true,
      false,
      false,
    ]);
    expectRefusal(await fetchPage('/sitemap.xml?from=%00'), 422, 'validation_failed');
    expect(bodyOf(await fetchPage('/robots.txt'))).toContain(`Sitemap: ${hub.url}/sitemap.xml`);
    expectRefusal(await fetchPage('/sitemap.xml', {}, internal), 404, 'not_found');
    expect(bodyOf(await fetchPage('/robots.txt', {}, internal))).toBe('User-agent: *\nDisallow: /\n');
  });
});

describe('deleting an account', () => {
  test('leaves nothing of the name or the address, ends every session, and brings no second gift', async () => {
    const name = `person${randomUUID().slice(0, 8)}`;
    const [person, elsewhere, other] = [await signIn(name), await signIn(name), await hub.newTenant()];
    const { tenant_id } = bodyOf(await person.post('/me/tenants', { name: 'Alone' }));
    bodyOf(await person.post('/invitations/accept', { token: bodyOf(await other.post('/invitations', {})).token }));
    bodyOf(await other.post('/invitations', { email: `${name}@example.com`, role: 'owner' }));
    bodyOf(await elsewhere.get('/me'));
    expectRefusal(await other.delete('/me'), 403, 'forbidden');

    expect((await person.delete('/me')).status).toBe(204);
    expect(await rowsNaming(hub, [name])).toEqual([]);
    expectRefusal(await elsewhere.get('/me'), 401, 'unauthenticated');
    expect(bodyOf(await other.get('/members')).items).toEqual([]);
    expect(bodyOf(await hub.operator.get(`/wallets?tenant_id=${tenant_id}`)).items).toMatchObject([
      { available: '5.00' },
    ]);

    const returned = await signIn(name);
    bodyOf(await returned.post('/me/tenants', { name: 'Again' }));
    expect(await walletOf(returned)).toBeUndefined();
  });

  test('never leaves a team without an owner, even when two owners go at once', async () => {
    const [first, second, member] = [await signIn('first'), await signIn('second'), await signIn('member')];
    bodyOf(await first.post('/me/tenants', { name: '翻译小组' }));
    for (const [person, role] of [
      [second, 'owner'],
      [member, 'member'],
    ] as const) {
      bodyOf(
        await person.post('/invitations/accept', { token: bodyOf(await first.post('/invitations', { role })).token }),
      );
    }
    const answers = await Promise.all([first.delete('/me'), second.delete('/me')]);
    expect(answers.map(({ status }) => status)).toEqual(expect.arrayContaining([204, 409]));
    expect(answers.find(({ status }) => status === 409)!.body.detail).toContain('翻译小组');
  });
});

test('a sitemap that would be too long becomes an index, whose parts hold every listing once', async () => {
  const id = await list();
  await hub.hub.pool.query(
    `WITH copies AS (SELECT 'agt_copy' || n AS id FROM generate_series(1, 2000) AS n),
       versions AS (
         INSERT INTO agent_versions SELECT (jsonb_populate_record(v, jsonb_build_object('id', c.id, 'agent_id', c.id))).*
         FROM agent_versions AS v, copies AS c WHERE v.agent_id = $1)
     INSERT INTO agents (id, tenant_id, name, visibility, version_id, signing_secret, created_at, updated_at)
     SELECT id, 'ten_copies', id, 'public', id, '', now(), now() FROM copies`,
    [id],
  );
  const addressesIn = async (url: string): Promise<string[]> =>
    bodyOf(await hub.anonymous.get(url)).match(/(?<=<loc>)[^<]+/g);
  const parts = await addressesIn(`${hub.url}/sitemap.xml`);
  const pages = (await Promise.all(parts.map(addressesIn))).flat();
  expect(parts).toHaveLength(2);
  expect(pages.filter((page) => page.includes('agt_copy') || page.endsWith(id))).toHaveLength(2001);
  expect(new Set(pages).size).toBe(pages.length);
});
