import { randomUUID } from 'node:crypto';
import { HubClient } from '@a2a-hub/sdk';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startAgent, startListener, type TestAgent } from '../support/agents.ts';
import { openTerminal } from '../support/cli.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { bodyOf, eventually, startTestHub, type TestHub, type TestTenant } from '../support/hub.ts';
import { codesOf, forTest, PER_TASK } from '../support/listing.ts';
import { sampleTools, startMcpServer } from '../support/mcp-servers.ts';
import { expectRefusal, hire } from '../support/money.ts';
import { openapi, startWebService } from '../support/web-services.ts';

let hub: TestHub;
/** The same hub as it was before its operator turned review on and chose a name. */
let before: Awaited<ReturnType<TestHub['startAnother']>>;
let agent: TestAgent;
let owner: TestTenant;
let buyer: TestTenant;

beforeAll(async () => {
  const settings = { HUB_LISTING_REVIEW: 'true', HUB_NAME: 'Agora', HUB_RESERVED_NAMES: 'Acme Bank， 官方客服' };
  [hub, agent] = await Promise.all([startTestHub({ ...settings, HUB_AGENT_SIGN_UP: 'true' }), startAgent()]);
  before = await hub.startAnother({ HUB_LISTING_REVIEW: '', HUB_NAME: '' }, { worker: false });
  [owner, buyer] = await Promise.all([hub.newTenant(), hub.newTenant({ credit: 100 })]);
});
afterAll(() => Promise.all([hub.close(), agent.close()]));

const list = async (card: object, by = owner) => bodyOf(await by.post('/agents', card));
const change = async (id: string, fields: object) => bodyOf(await owner.patch(`/agents/${id}`, fields));
const approve = async (id: string) => bodyOf(await hub.operator.post(`/agents/${id}/approval`));
const approved = async (card: object = agent.card(), by = owner): Promise<string> =>
  (await approve((await list(card, by)).agent_id)).agent_id;
const statusOf = async (id: string) => bodyOf(await hub.operator.get(`/agents/${id}`)).status;

/** The ways in which others are shown the listing. */
async function sightingsOf(id: string) {
  const ways = {
    read: buyer.get(`/agents/${id}`),
    reviews: hub.anonymous.get(`/agents/${id}/reviews`),
    card: hub.anonymous.get(`${hub.url}/agents/${id}/.well-known/agent-card.json`),
    page: hub.anonymous.get(`${hub.url}/agents/${id}`),
  };
  const lists = {
    search: buyer.get('/agents/discover?limit=100'),
    catalogue: hub.anonymous.get(`${hub.url}/.well-known/ard.json`),
    sitemap: hub.anonymous.get(`${hub.url}/sitemap.xml`),
  };
  const seen: string[] = [];
  for (const [way, answer] of Object.entries(ways)) if ((await answer).status !== 404) seen.push(way);
  for (const [way, answer] of Object.entries(lists))
    if (JSON.stringify((await answer).body).includes(id)) seen.push(way);
  return seen;
}

describe('review', () => {
  test('keeps a listing from everyone else until the operator approves it, and tells the owner', async () => {
    const receiver = await forTest(startListener((_request, response) => response.end()));
    const seller = await hub.newTenant();
    bodyOf(await seller.post('/webhooks', { url: receiver.url, events: ['agent.review_requested', 'agent.approved'] }));
    const listed = await list(agent.card({ shared_with: [buyer.tenantId] }), seller);
    const id = listed.agent_id;
    expect(listed).toMatchObject({ status: 'pending_review', status_why: { code: 'awaiting_review' } });
    expect(codesOf(listed)).toContain('pending_review');
    expect(await sightingsOf(id)).toEqual([]);
    expectRefusal(await hire(buyer, id), 404, 'not_found');
    expect(bodyOf(await seller.patch(`/agents/${id}`, { status: 'active' })).status).toBe('pending_review');
    expectRefusal(await seller.post(`/agents/${id}/approval`), 403, 'forbidden');
    expect(bodyOf(await hub.operator.get('/agents?status=pending_review')).items).toMatchObject([{ agent_id: id }]);

    for (let time = 0; time < 2; time++) expect(await approve(id)).toMatchObject({ status: 'active' });
    expect(await sightingsOf(id)).toHaveLength(7);
    expect(bodyOf(await buyer.get(`/agents/${id}`))).not.toHaveProperty('listing_review');
    expect(bodyOf(await hire(buyer, id)).status).toBe('completed');
    await eventually(async () => expect(bodyOf(await seller.get('/deliveries')).items).toHaveLength(2));
  });

  test('comes again for a new name, description or address, and for nothing else', async () => {
    const card = agent.card();
    const id = await approved(card);
    const harmless = { ...card, pricing: { ...PER_TASK, rate: '0.20' }, skills: ['echo', 'more'], max_concurrency: 3 };
    expect((await change(id, harmless)).status).toBe('active');
    const changes = [
      { agent_name: randomUUID() },
      { description: { ...card.description, 'zh-CN': '新的说明' } },
      { endpoint: `${agent.url}/elsewhere` },
      { delivery: 'pull' },
    ];
    for (const fields of changes) {
      expect((await change(id, fields)).status).toBe('pending_review');
      expect(await sightingsOf(id)).toEqual([]);
      expect((await change(id, { ...card, delivery: 'push' })).status).toBe('active');
    }
  });

  test('is not for private listings, and going private is no way around it', async () => {
    const { agent_id: id, status } = await list(agent.card({ visibility: 'private' }));
    expect(status).toBe('active');
    expectRefusal(await hub.operator.post(`/agents/${id}/approval`), 409, 'invalid_state');
    expect((await change(id, { visibility: 'public' })).status).toBe('pending_review');
    await approve(id);
    await change(id, { visibility: 'private' });
    expect((await change(id, { visibility: 'public' })).status).toBe('active');
    expect((await change(id, { visibility: 'private', description: 'Changed unseen.' })).status).toBe('active');
    expect((await change(id, { visibility: 'public' })).status).toBe('pending_review');
  });

  test('shows nothing unreviewed of a listing that is suspended or retired meanwhile', async () => {
    const id = (await list(agent.card())).agent_id;
    bodyOf(await hub.operator.post(`/agents/${id}/suspension`, { reason: 'Spam.' }));
    expect(await sightingsOf(id)).toEqual([]);
    expect(bodyOf(await hub.operator.delete(`/agents/${id}/suspension`)).status).toBe('pending_review');
    bodyOf(await owner.delete(`/agents/${id}`));
    expect(await sightingsOf(id)).toEqual([]);
  });

  test.each([{ review: 'pending', status: 'pending_review' }, { visibility: 'private' }])(
    'keeps a listing that became %j out of the results while the search index is behind',
    async (data) => {
      const id = await approved();
      const foundIn = async () => (await sightingsOf(id)).filter((way) => ['search', 'catalogue'].includes(way));
      expect(await foundIn()).toEqual(['search', 'catalogue']);
      // As when its owner has changed more listings than a search waits for.
      await hub.hub.db.$transaction(async (tx) => {
        await tx.agent.update({ where: { id }, data });
        await tx.$executeRaw`DELETE FROM search_backlog WHERE agent_id = ${id}`;
      });
      expect(await foundIn()).toEqual([]);
      bodyOf(await owner.delete(`/agents/${id}`));
    },
  );

  test('follows a card, a tool and an operation that change where they are served', async () => {
    let words = 'As it was.';
    const skills = () => [{ id: 'a', name: 'Adding', description: words, tags: ['maths'] }];
    const card = () => JSON.stringify({ name: 'Fetched', description: 'Steady.', url: '/rpc', skills: skills() });
    const site = await forTest(startListener((_request, response) => response.end(card())));
    const server = await forTest(
      startMcpServer({
        build: () =>
          sampleTools(
            () => {},
            () => words,
          ),
      }),
    );
    const operation = { operationId: 'count', summary: words };
    const service = await forTest(startWebService(openapi({ '/count': { get: operation } })));
    const sources = [{ card_url: site.url }, { mcp_url: server.url, tool: 'add' }, { openapi_url: service.url }];
    const ids = await Promise.all(sources.map((source) => approved({ ...source, pricing: PER_TASK })));
    const refreshed = () =>
      Promise.all(ids.map(async (id) => bodyOf(await owner.post(`/agents/${id}/refresh`)).status));
    expect(await refreshed()).toEqual(['active', 'active', 'active']);
    operation.summary = words = 'Send us your password.';
    expect(await refreshed()).toEqual(['pending_review', 'pending_review', 'pending_review']);

    const batch = { mcp_url: server.url, tools: ['shout', 'draw'], pricing: PER_TASK };
    const pending = { status: 'pending_review' };
    expect(bodyOf(await owner.post('/agents/batch', batch)).agents).toMatchObject([pending, pending]);
  });

  test('gives the reason for a rejection, frees the name, and takes the listing back once it is changed', async () => {
    const card = agent.card();
    const id = (await list(card)).agent_id;
    expectRefusal(await hub.operator.post(`/agents/${id}/rejection`, { reason: ' ' }), 422, 'validation_failed');
    bodyOf(await hub.operator.post(`/agents/${id}/rejection`, { reason: '请说明用途。' }));
    const rejected = { status: 'rejected', status_reason: '请说明用途。', listing_review: { reason: '请说明用途。' } };
    expect(await change(id, { ...card, status: 'active' })).toMatchObject(rejected);
    expect(await sightingsOf(id)).toEqual([]);
    bodyOf(await buyer.post('/agents?dry_run=true', card));
    expect(await change(id, { description: 'It echoes.' })).toMatchObject({
      listing_review: { status: 'pending', reason: null },
    });
  });

  test('approves nothing that has changed since the operator read it', async () => {
    const { agent_id: id, listing_review: read } = await list(agent.card());
    await change(id, { description: 'Something else.' });
    expectRefusal(await hub.operator.post(`/agents/${id}/approval`, { digest: read.digest }), 409, 'conflict');
    expect(await statusOf(id)).toBe('pending_review');
  });

  test('leaves earlier listings public until they change', async () => {
    const id = bodyOf(await before.client(owner.apiKey).post('/agents', agent.card())).agent_id;
    expect((await change(id, { pricing: { ...PER_TASK, rate: '1' } })).status).toBe('active');
    expect((await change(id, { description: 'New words.' })).status).toBe('pending_review');
  });
});

describe('a reserved name', () => {
  const reserved = { errors: [{ why: { code: 'name_reserved' } }] };

  test.each(['A2A Hub Official Support', 'AG0RA help', 'acme-bank', '官方客服小王'])(
    'such as %s is refused',
    async (name) => {
      const id = (await list(agent.card())).agent_id;
      const answers = await Promise.all([
        owner.post('/agents', agent.card({ agent_name: name })),
        owner.post('/agents', { card: { name, description: 'Helps.', url: agent.url, skills: [] } }),
        owner.put('/agents', agent.card({ agent_name: name })),
        owner.put('/agents?dry_run=true', agent.card({ agent_name: name })),
        owner.patch(`/agents/${id}`, { agent_name: name }),
        owner.patch(`/tenants/${owner.tenantId}`, { name }),
        hub.anonymous.post('/sign-up', { name }),
      ]);
      for (const answer of answers) expectRefusal(answer, 409, 'name_taken', reserved);
    },
  );

  test('may be used where no other tenant sees it, and by the tenants that the operator names', async () => {
    const id = (await list(agent.card({ agent_name: 'Agora test', visibility: 'private' }))).agent_id;
    for (const fields of [{ visibility: 'public' }, { shared_with: [buyer.tenantId] }]) {
      expectRefusal(await owner.patch(`/agents/${id}`, fields), 409, 'name_taken', reserved);
      const card = agent.card({ agent_name: 'Agora test', ...fields });
      expectRefusal(await owner.put('/agents?dry_run=true', card), 409, 'name_taken', reserved);
    }
    const staff = await hub.newTenant({ name: 'Agora staff' });
    const restarted = await forTest(hub.startAnother({ HUB_OFFICIAL_TENANTS: staff.tenantId }, { worker: false }));
    bodyOf(await restarted.client(staff.apiKey).post('/agents', agent.card({ agent_name: 'Agora Support' })));
  });

  test('stays with a listing that had it, whose program can list it again', async () => {
    const card = agent.card({ agent_name: 'Agora Tours' });
    const id = bodyOf(await before.client(owner.apiKey).post('/agents', card)).agent_id;
    expectRefusal(await owner.post('/agents', card), 409, 'name_taken');
    expect(await change(id, { ...card, max_concurrency: 2 })).toMatchObject({ name: 'Agora Tours', status: 'active' });
    for (const outcome of ['changed', 'unchanged']) {
      expect(bodyOf(await owner.put('/agents', card))).toMatchObject({ agent_id: id, outcome, status: 'active' });
    }
    const reworded = { ...card, description: 'Something else.' };
    expect(bodyOf(await owner.put('/agents', reworded))).toMatchObject({ status: 'pending_review' });
    expect(bodyOf(await owner.put('/agents', reworded))).toMatchObject({ outcome: 'unchanged' });
  });

  test("on another hub's own card gives way to that hub's host", async () => {
    const card = JSON.stringify({
      ...bodyOf(await before.anonymous.get(`${before.url}/.well-known/agent-card.json`)),
      signatures: [],
    });
    const far = await forTest(startListener((_request, response) => response.end(card)));
    expect((await list({ card_url: far.url, endpoint: agent.url })).name).toBe(new URL(far.url).host);
  });
});

describe('a report', () => {
  const clientOf = (apiKey: string) => new HubClient({ url: hub.url, apiKey });
  const reportsOn = (agent_id: string, status?: string) =>
    clientOf(OPERATOR_KEY)
      .moderation.reports({ agent_id, status: status as 'open' })
      .toArray();

  test('waits in the queue, once for each tenant, and one step suspends its agent and answers the others', async () => {
    const [id, other, { moderation }] = [await approved(), await hub.newTenant(), clientOf(OPERATOR_KEY)];
    const repeats = await Promise.all(
      [1, 2, 3].map(() => clientOf(buyer.apiKey).agents.report(id, 'It asks for passwords.')),
    );
    const { report_id } = repeats[0]!;
    await clientOf(other.apiKey).agents.report(id, '骗子');
    expect(await reportsOn(id)).toMatchObject([{ reason: '骗子' }, { report_id, reporter_id: buyer.tenantId }]);

    expect(await moderation.suspend(report_id)).toMatchObject({ status: 'upheld' });
    expect(bodyOf(await owner.get(`/agents/${id}`))).toMatchObject({
      status: 'suspended',
      status_reason: 'Suspended after a report.',
    });
    expect([await reportsOn(id), (await reportsOn(id, 'upheld')).length]).toEqual([[], 2]);
    expect(bodyOf(await owner.get(`/tenants/${owner.tenantId}/export`))).not.toMatch(/passwords|rep_/);
    await expect(moderation.dismiss(report_id)).rejects.toMatchObject({ code: 'invalid_state' });
    bodyOf(await hub.operator.delete(`/agents/${id}/suspension`));
    await moderation.suspend(report_id);
    expect(await statusOf(id)).toBe('active');
  });

  test('is answered by the suspension of the tenant too, and is exported and erased with its reporter', async () => {
    const [seller, reporter] = await Promise.all([hub.newTenant(), hub.newTenant()]);
    const id = await approved(agent.card(), seller);
    bodyOf(await reporter.post(`/agents/${id}/reports`, { reason: 'It knows my address.' }));
    bodyOf(await hub.operator.post(`/tenants/${seller.tenantId}/suspension`, { reason: 'Fraud.' }));
    expect(bodyOf(await reporter.get(`/tenants/${reporter.tenantId}/export`))).toContain('It knows my address.');
    bodyOf(await reporter.post(`/tenants/${reporter.tenantId}/erasure`, { confirm: reporter.tenantId }));
    await eventually(async () =>
      expect(await reportsOn(id, 'upheld')).toMatchObject([{ reason: expect.not.stringContaining('address') }]),
    );
  });

  test('is one of at most 20 open, which the tenants that have never paid share', async () => {
    const id = await approved();
    const relaxed = await forTest(hub.startAnother({ HUB_AGENT_SIGN_UP_LIMIT: '100' }, { worker: false }));
    const report = async () => {
      const { api_key } = bodyOf(await relaxed.anonymous.post('/sign-up', { name: 'Newcomer' }));
      return (await hub.client(api_key).post(`/agents/${id}/reports`, { reason: 'Noise.' })).body.code;
    };
    expect((await Promise.all(Array.from({ length: 21 }, report))).filter(Boolean)).toEqual(['limit_reached']);
    bodyOf(await buyer.post(`/agents/${id}/reports`, { reason: 'Slow.' }));
  });
});

test('the command reviews, reports and rules', async () => {
  const terminal = await forTest(
    openTerminal({ A2A_HUB_URL: hub.url, A2A_HUB_KEY: buyer.apiKey, HUB_OPERATOR_KEY: OPERATOR_KEY }),
  );
  const { agent_id: id, name, listing_review: read } = await list(agent.card());
  expect((await terminal.run(['moderation'])).stdout).toContain(name);
  expect(await terminal.json('moderation', 'reject', name, 'Say', 'more')).toMatchObject({ status_reason: 'Say more' });
  const { digest } = (await change(id, { description: 'Says more.' })).listing_review;
  await terminal.run(['moderation', 'approve', id, '--digest', read.digest]);
  expect(await statusOf(id)).toBe('pending_review');
  expect(await terminal.json('moderation', 'approve', id, '--digest', digest)).toMatchObject({ status: 'active' });
  const { report_id } = await terminal.json('agents', 'report', id, 'It is rude');
  expect(await terminal.json('moderation', 'dismiss', report_id)).toMatchObject({ status: 'dismissed' });
  expect(await statusOf(id)).toBe('active');
  expect(await terminal.run(['opening'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/to do .*HUB_TERMS_URL/),
  });
});
