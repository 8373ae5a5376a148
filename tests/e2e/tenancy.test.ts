/** Every case comes from the hub's own tables of routes, operations and tools, so a new one is tried unasked. */
import { subscribe } from 'node:diagnostics_channel';
import { fullPath, pathParameters } from '../../apps/api/src/http/route.ts';
import { ROUTES } from '../../apps/api/src/routes/table.ts';
import { SCOPES } from '@a2a-hub/contracts/scopes';
import type { FastifyInstance } from 'fastify';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { bodyOf } from '../support/hub.ts';
import { bearer, type Entrance, type HeaderValues } from '../support/surface/entrances.ts';
import { databaseState, type Holdings, rowsNaming, tenantWithHoldings } from '../support/surface/holdings.ts';
import { callRightfully } from '../support/surface/rightful.ts';
import { type Extras, sampleValues } from '../support/surface/samples.ts';
import { startSurface, type Surface } from '../support/surface/surface.ts';

/** The routes that read no credential of a tenant. To add one here is to decide that it shows nothing private. */
const OPEN = [
  'POST /oauth/token',
  'GET /oauth/authorize',
  'POST /oauth/register',
  'POST /oauth/revoke',
  'GET /oauth/consent',
  'POST /oauth/consent/decline',
  'POST /session',
  'POST /sign-up',
  'DELETE /session',
  'POST /invitations/preview',
  'GET /auth/link',
  'POST /sign-in-links',
  // These take the token of a link in a mail.
  'POST /sign-in-links/accept',
  'GET /mail/choices',
  'PATCH /mail/choices',
  'POST /mail/unsubscribe',
  'POST /mail/confirmations',
  'GET /auth/{provider}',
  'GET /auth/{provider}/callback',
  'POST /test-tasks/{test_id}/{action}',
  // These two take a signed address, or else check a credential themselves.
  'GET /files/{file_id}/content',
  'GET /tasks/{task_id}/output/{part}',
  'POST /stripe/events',
  'GET /hub',
  'GET /healthz',
  'GET /readyz',
  'GET /.well-known/jwks.json',
  'GET /.well-known/oauth-authorization-server',
  'GET /.well-known/oauth-protected-resource',
  'GET /.well-known/ard.json',
  'GET /.well-known/ai-catalog.json',
];
/** What is served beside the table: the bindings, which are tried below, and pages that are the same for everyone. */
const BINDINGS = /^(\/agents\/:agent_id)?\/a2a\/(jsonrpc|rest\/\*)$|^\/a2a\/v1(\/agents\/:agent_id)?\/rpc$|^\/mcp$/;
const PAGES =
  /^\/(docs($|\/)|assets\/|\*$|sitemap\.xml$|robots\.txt$|openapi\.json$|metrics$|\.well-known\/oauth-protected-resource\/mcp$)/;
/** Optional fields that can name a thing. */
const REFERENCES = [
  'tenant_id',
  'requester_id',
  'reviewer_id',
  'agent_id',
  'task_id',
  'parent_task_id',
  'subject_id',
  'context_id',
  'subscription_id',
  'webhook_id',
  'project_id',
  'batch_id',
  'inputs',
  'limits',
];

const served = new Set<string>();
let surface: Surface;
let owner: Holdings;
let stranger: Holdings;
let guarded: Entrance[];

beforeAll(async () => {
  subscribe('fastify.initialization', (message) => {
    (message as { fastify: FastifyInstance }).fastify.addHook('onRoute', ({ method, url }) => {
      for (const each of [method].flat()) if (each !== 'HEAD') served.add(`${each} ${url}`);
    });
  });
  surface = await startSurface();
  guarded = surface.entrances.filter(({ access }) => access !== 'open');
  const newTenant = () => tenantWithHoldings(surface.hub, surface.agent);
  [owner, stranger] = await Promise.all([newTenant(), newTenant()]);
});
afterEach(() => expect(surface.logged.splice(0)).toEqual([]));
afterAll(() => surface.close());

const sampleOf = (entrance: Entrance, ids: Record<string, string>, extras: Extras = []) =>
  entrance.sample(sampleValues(ids, surface.agent), extras);
const namesAny = (request: object, ids: string[]) => ids.some((id) => JSON.stringify(request).includes(id));
/** An upload names nothing of anyone's, and is open to a callback token and a project's key. */
const takingNoUpload = () => guarded.filter(({ route }) => route?.bodyFormat !== 'stream');
const forTenants = () => guarded.filter(({ access }) => access !== 'operator');

/** The entrances that answer this caller, who names the owner's things, with another status than those expected. */
async function exceptions(entrances: Entrance[], headers: HeaderValues, ...expected: number[]) {
  const answers = await Promise.all(entrances.map((each) => each.call(headers, sampleOf(each, owner.ids))));
  return answers.flatMap(({ status, text }, index) =>
    expected.includes(status) && !text.includes(owner.secretWord) ? [] : `${entrances[index]!.name}: ${status} ${text}`,
  );
}

describe('the table', () => {
  test('holds every route that the server has', () => {
    const declared = new Set(ROUTES.map((route) => `${route.method} ${fullPath(route).replace(/\{(\w+)\}/g, ':$1')}`));
    const known = (route: string) => [BINDINGS, PAGES].some((paths) => paths.test(route.split(' ')[1]!));
    expect(new Set([...served].filter((route) => declared.has(route) || !known(route)))).toEqual(declared);
  });

  test('opens only the routes that are meant to be, and lets no reader write', () => {
    const namesOf = (routes: typeof ROUTES) => new Set(routes.map(({ method, path }) => `${method} ${path}`));
    expect(namesOf(ROUTES.filter(({ access }) => access === 'open' || access === 'anyone'))).toEqual(new Set(OPEN));
    expect(ROUTES.filter(({ path, access }) => path.startsWith('/admin/') && access !== 'operator')).toEqual([]);
    const forReaders = ROUTES.filter(({ access }) =>
      typeof access === 'object' ? access.scopes.includes('read') : access !== 'open' && access !== 'operator',
    );
    // These are a person's own choices: which tenant to act for, to found, join or leave one, their mails, and to go for good.
    expect(namesOf(forReaders.filter(({ method }) => method !== 'GET'))).toEqual(
      new Set([
        'PATCH /session',
        'POST /me/tenants',
        'PATCH /me/mail',
        'POST /invitations/accept',
        'DELETE /members/{user_id}',
        'DELETE /me',
      ]),
    );
  });

  test('takes no kind of id that the tenants here lack', () => {
    const names = guarded.flatMap(({ route }) => (route ? pathParameters(route) : []));
    expect(names.filter((name) => !(name in owner.ids))).toEqual([]);
  });
});

test('the owner gets through with the calls that others are refused below', async () => {
  const refused: string[] = [];
  // Left out are those that need a person or a second key, a pull agent's claim, a proven domain or an erasure under way.
  const tried = forTenants().filter(
    ({ name, access }) =>
      access !== 'newcomer' && !/\/(lease|claims|erasure|\{task_id\}\/(approve|decline))$|decide_approval/.test(name),
  );
  for (const entrance of tried) {
    const { status, text } = await callRightfully(surface, owner, entrance, ['visibility']);
    if ([401, 403, 404].includes(status) || status >= 500) refused.push(`${entrance.name}: ${status} ${text}`);
  }
  expect(refused).toEqual([]);
});

describe('with nothing running in the background', () => {
  let callbackToken: string;

  beforeAll(async () => {
    await Promise.all([owner.bringTaskTo('working'), stranger.bringTaskTo('working')]);
    await owner.addPushConfig();
    callbackToken = (await surface.agent.callFor(stranger.ids.task_id!)).params.callback.token;
    await surface.stopWorker();
  });

  async function expectNoChange(calls: () => Promise<string[]>) {
    const before = await databaseState(surface.hub);
    expect(await calls()).toEqual([]);
    expect(await databaseState(surface.hub)).toEqual(before);
  }

  test('a caller with no credential gets 401, or the public catalogue', async () => {
    const [catalogue, rest] = [true, false].map((is) => guarded.filter(({ access }) => (access === 'catalog') === is));
    await expectNoChange(async () => [
      ...(await exceptions(rest!, {}, 401)),
      ...(await exceptions(catalogue!, {}, 200, 404)),
    ]);
  });

  test('a revoked key gets 401, and so does a token that it was given', async () => {
    const { key_id, api_key } = bodyOf(await owner.tenant.post('/keys', { name: 'Revoked', scopes: SCOPES }));
    const grant = { grant_type: 'client_credentials', client_id: key_id, client_secret: api_key };
    const credentials = [api_key, bodyOf(await surface.hub.anonymous.post('/oauth/token', grant)).access_token];
    for (const credential of credentials) bodyOf(await surface.hub.client(credential).get('/me'));
    bodyOf(await owner.tenant.delete(`/keys/${key_id}`));
    for (const credential of credentials) await expectNoChange(() => exceptions(guarded, bearer(credential), 401));
  });

  test("the owner's key gets 403 when it has every scope but the right ones", async () => {
    const wrongScopes = ({ access }: Entrance) =>
      typeof access === 'object' ? SCOPES.filter((scope) => !access.scopes.includes(scope)) : SCOPES;
    const scoped = guarded.filter(({ access }) => typeof access === 'object' || access === 'operator');
    for (const scopes of new Set(scoped.map((entrance) => wrongScopes(entrance).join()))) {
      const { api_key } = bodyOf(await owner.tenant.post('/keys', { name: 'Wrong', scopes: scopes.split(',') }));
      const entrances = scoped.filter((entrance) => wrongScopes(entrance).join() === scopes);
      await expectNoChange(() => exceptions(entrances, bearer(api_key), 403));
    }
  });

  test("a project's key is shown nothing of its tenant outside the project, and changes none of it", async () => {
    const { project_id } = bodyOf(await owner.tenant.post('/projects', { name: 'Apart', budget: 0 }));
    const { api_key } = bodyOf(await owner.tenant.post(`/projects/${project_id}/keys`));
    // It may learn whose it is, and see the agents that it can hire.
    const { tenant_id: _tenant, agent_id: _agent, ...outside } = owner.ids;
    const mayName = (entrance: Entrance) => entrance.access === 'catalog' || /\/me$|agents?$|Card/.test(entrance.name);
    await expectNoChange(async () => {
      const problems: string[] = [];
      for (const entrance of takingNoUpload().filter((each) => !mayName(each) || each.writes)) {
        const request = sampleOf(entrance, owner.ids);
        const { status, text } = await entrance.call(bearer(api_key), request);
        const tells = [owner.secretWord, ...Object.values(outside)].some((secret) => text.includes(secret));
        if (status >= 500 || (status < 300 && (tells || entrance.writes))) problems.push(`${entrance.name}: ${text}`);
      }
      return problems;
    });
  });

  test("another task's callback token gets 403 or 404", async () => {
    await expectNoChange(() => exceptions(takingNoUpload(), bearer(callbackToken), 403, 404));
  });

  test("a stranger is answered about the owner's things as about unknown ones, and changes none", async () => {
    const secrets = [owner.secretWord, ...Object.values(owner.ids)];
    const unknown = (id: string) => `${id.slice(0, -6)}000000`;
    const rowsBefore = await rowsNaming(surface.hub, secrets);
    const problems: string[] = [];
    const tried = new Set<string>();

    async function attempt(entrance: Entrance, extras: Extras, borrowed: string[]) {
      const idsWith = (spell: (id: string) => string) => ({
        ...stranger.ids,
        ...Object.fromEntries(borrowed.map((name) => [name, spell(owner.ids[name]!)])),
      });
      const request = sampleOf(entrance, idsWith(String), extras);
      const named = secrets.filter((id) => namesAny(request, [id]));
      const shape = [entrance.name, JSON.stringify(request).match(/"\w+":\[?"[a-z]+_\w{20,}"/g)].join();
      // A write that names nothing of the owner's would only use up the stranger's own things.
      if (tried.has(shape) || (named.length === 0 && (entrance.writes || borrowed.length === 1))) return;
      tried.add(shape);
      const call = (sent: object) => entrance.call(bearer(stranger.tenant.apiKey), sent);
      const [real, imagined] = [await call(request), await call(sampleOf(entrance, idsWith(unknown), extras))];
      const wording = (text: string) => text.replace(/\b[a-z]+_\w{20,}/g, 'ID');
      const told = secrets.filter((secret) => !named.includes(secret) && real.text.includes(secret));
      const differs =
        real.status !== imagined.status || (real.status >= 300 && wording(real.text) !== wording(imagined.text));
      const inPath = namesAny(request.params ?? {}, secrets);
      if (differs || told.length > 0 || real.status >= 500 || (inPath && real.status < 300)) {
        problems.push(`${shape}: ${real.status} ${real.text}, against ${imagined.status} ${imagined.text}`);
      }
    }

    const kinds = Object.keys(owner.ids);
    // Reads come first, since a write may store an id that the stranger gave, such as a context's.
    for (const entrance of forTenants().toSorted((a, b) => Number(a.writes) - Number(b.writes))) {
      for (const extras of [[], ...REFERENCES.map((field) => [field])]) {
        await attempt(entrance, extras, kinds);
        // One id of the owner's among the stranger's own, so that the first check cannot hide a missing second.
        const request = sampleOf(entrance, owner.ids, extras);
        for (const kind of kinds.filter((each) => namesAny(request, [owner.ids[each]!])))
          await attempt(entrance, extras, [kind]);
      }
    }
    expect(problems).toEqual([]);
    expect(tried.size).toBeGreaterThan(forTenants().length);
    const rowsAfter = new Set(await rowsNaming(surface.hub, secrets));
    expect(rowsBefore.filter((row) => !rowsAfter.has(row))).toEqual([]);
  });
});
