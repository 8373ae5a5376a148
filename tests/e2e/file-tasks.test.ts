import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { DAY_MS, HOUR_MS } from '@a2a-hub/core/platform/clock';
import { canonicalJson } from '@a2a-hub/core/platform/json';
import { decodeJwt } from 'jose';
import { expect, test } from 'vitest';
import { withRoom } from '../../packages/core/src/files/index.ts';
import { inTurn, type Script, startListener, working } from '../support/agents.ts';
import { bytesAt, holding, sha256, statusAt, storedIn, upload } from '../support/files.ts';
import { type ApiClient, bodyOf, eventually } from '../support/hub.ts';
import { becomes } from '../support/money.ts';
import { openProject } from '../support/projects.ts';
import { collect, eventsOf, perTask, send, taskBecomes, useMarket } from '../support/tasks.ts';
import { listWireAgent, sse, wire } from '../support/wire-agents.ts';

const market = useMarket({ HUB_RETENTION_DAYS: '30' });
const stored = () => storedIn(market.hub.filesFolder);
const textAt = async (url: string, headers = {}) => (await bytesAt(url, headers)).toString();

/** Reads its file with no credential, and returns it in capitals, uploaded with the callback token. */
const shout: Script = async ({ params: { input, callback } }) => {
  const text = await textAt(input.parts[0].url);
  return {
    status: 'completed',
    output: holding(await upload(market.hub.client(callback.token), text.toUpperCase(), 'loud.txt', 'text/plain')),
  };
};

/** A task that holds a file, and whose agent has yet to deliver. */
async function taskInHand(card = {}, terms = {}) {
  const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working, card)]);
  const file = await upload(buyer, 'question');
  const task = await send(buyer, { agent_id: seller.id, input: holding(file), ...terms });
  const call = await seller.callFor(task.task_id);
  return { buyer, seller, file, task, call, token: market.hub.client(call.params.callback.token) };
}

test('a file goes to the agent and another comes back, in every view, and the receipt binds their hashes', async () => {
  const [buyer, seller, receiver] = await Promise.all([market.buyer(), market.seller(shout), startListener()]);
  const file = await upload(buyer, 'hello', 'quiet.txt', 'text/plain');
  const terms = { agent_id: seller.id, input: holding(file), acceptance: 'instant', callback_url: receiver.url };
  const task = await send(buyer, terms, 30);

  const described = { filename: 'quiet.txt', mediaType: 'text/plain' };
  expect(seller.calls[0]!.params.input).toEqual({ parts: [{ ...described, url: expect.stringContaining(file.url) }] });
  const events = await collect(eventsOf(market.hub.url, buyer, task.task_id));
  const overA2a = await buyer.get(`${market.hub.url}/a2a/rest/tasks/${task.task_id}`, undefined, {
    'a2a-version': '1.0',
  });
  const views = [
    task.output,
    bodyOf(await buyer.get('/tasks')).items[0].output,
    events.find(({ data }) => data.chunk)!.data.chunk.artifact,
    (await receiver.received(({ body }) => body.type === 'task.completed')).body.data.output,
    bodyOf(overA2a).artifacts[0],
  ];
  await receiver.close();
  for (const { parts } of views) expect([parts[0].filename, await textAt(parts[0].url)]).toEqual(['loud.txt', 'HELLO']);
  expect(JSON.stringify([task, events, seller.calls])).not.toContain('.invalid');

  const { receipt } = bodyOf(await buyer.get(`/settlements/${task.settlement.settlement_id}`));
  const hashOf = (text: string, filename: string) =>
    sha256(canonicalJson({ parts: [{ ...described, filename, url: `sha256:${sha256(text)}` }] }));
  expect(decodeJwt(receipt)).toMatchObject({
    input_sha256: hashOf('hello', 'quiet.txt'),
    output_sha256: hashOf('HELLO', 'loud.txt'),
  });
});

test('a field of the input can name a file, and text stays text', async () => {
  const input_schema = { properties: { scan: { type: 'string', format: 'uri', pattern: '^https?://' } } };
  const [buyer, seller] = await Promise.all([market.buyer(), market.seller(undefined, { input_schema })]);
  const { url } = await upload(buyer, 'scanned');
  const task = await send(buyer, { agent_id: seller.id, input: { scan: url, note: `see ${url}` } }, 30);
  expect(await textAt(seller.calls[0]!.params.input.scan)).toBe('scanned');
  expect([await textAt(task.output.scan), task.output.note]).toEqual(['scanned', `see ${url}`]);
  expect((await send(buyer, { agent_id: seller.id, input: url }, 30)).output).toBe(url);
});

test('nobody attaches a file that it may not read, under any of its addresses', async () => {
  const { seller, file, call } = await taskInHand();
  const stranger = await market.buyer();
  const inStore = `https://files.a2a-hub.invalid/${file.file_id}/${file.sha256}/${file.size}`;
  for (const url of [file.url, call.params.input.parts[0].url, inStore]) {
    for (const input of [holding({ url }), { nested: [url] }]) {
      expect((await stranger.post('/tasks/send', { agent_id: seller.id, input })).status).toBe(422);
    }
  }
  const other = await send(stranger, { agent_id: seller.id });
  const refusal = await (await seller.callFor(other.task_id)).callBack('complete', { output: holding(file) });
  expect(refusal).toMatchObject({ status: 422, body: { code: 'output_invalid' } });
  seller.script = () => ({ status: 'completed', output: holding(file) });
  expect(await send(stranger, { agent_id: seller.id }, 30)).toMatchObject({
    status: 'failed',
    error: { code: 'output_invalid' },
  });
});

test("a callback token reaches its task's files, and uploads only while the task is open", async () => {
  const { buyer, seller, file, task, call, token } = await taskInHand();
  expect([await textAt(file.url, token.headers), await textAt(file.url, seller.owner.headers)]).toEqual([
    'question',
    'question',
  ]);
  expect(await statusAt((await upload(seller.owner, 'private')).url, token.headers)).toBe(404);

  const result = await upload(token, 'answer');
  expect(await statusAt(result.url, buyer.headers)).toBe(404);
  for (const _again of [1, 2]) expect((await call.callBack('complete', { output: holding(result) })).status).toBe(200);
  expect(await textAt(result.url, buyer.headers)).toBe('answer');
  expect((await token.post('/files', 'late')).status).toBe(409);
  await taskBecomes(buyer, task, { status: 'completed' });
});

test('an answer holds files, and an executor passes its file on to a subcontractor', async () => {
  const { buyer, seller, task, call } = await taskInHand(perTask('0.5'));
  await call.callBack('progress', { message: 'And the annex?', input_required: true });
  bodyOf(await buyer.post(`/tasks/${task.task_id}/input`, { input: holding(await upload(buyer, 'annex')) }));
  const { input } = (await seller.callFor(task.task_id, 'tasks/input')).params;

  const helper = await market.seller(shout);
  bodyOf(await market.hub.operator.post(`/tenants/${seller.owner.tenantId}/credits`, { amount: 1, currency: 'USD' }));
  const child = await send(seller.owner, { agent_id: helper.id, input, parent_task_id: task.task_id }, 30);
  await call.callBack('complete', { output: child.output });
  expect(await textAt(bodyOf(await buyer.get(`/tasks/${task.task_id}`)).output.parts[0].url)).toBe('ANNEX');
});

test("a project's key reaches the files of its project, and no others", async () => {
  const [buyer, seller] = await Promise.all([market.buyer(), market.seller(shout)]);
  const { key, id } = await openProject(market.hub, buyer);
  const hire = (client: ApiClient, file: { url: string }, terms = {}) =>
    client.post('/tasks/send?wait=30', { agent_id: seller.id, input: holding(file), ...terms });
  const [inside, outside, own] = [await upload(buyer, 'in'), await upload(buyer, 'out'), await upload(key, 'own')];
  const tasks = [await hire(buyer, inside, { project_id: id }), await hire(buyer, outside), await hire(key, own)];
  const results = tasks.map((task) => ({ url: bodyOf(task).output.parts[0].url.split('?')[0] }));
  const statuses = [inside, outside, own, ...results].map(({ url }) => statusAt(url, key.headers));
  expect(await Promise.all(statuses)).toEqual([200, 404, 200, 200, 404, 200]);
  expect((await hire(key, outside)).status).toBe(422);
  expect(bodyOf(await key.get('/files')).items).toMatchObject([{ file_id: own.file_id }]);
});

test("an A2A agent's withheld file stays hidden until it delivers", async () => {
  let finish: (() => void) | undefined;
  let url = '';
  const stream = (_params: unknown, response: ServerResponse) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(sse([wire.task('working'), wire.chunk({ kind: 'file', file: { uri: url } })]));
    finish = () => response.end(sse([wire.status('completed', undefined, { final: true })]));
  };
  const { seller, buyer, hire } = await listWireAgent(market.hub, { stream }, { partial_output: false });
  const file = await upload(seller, 'preview');
  url = file.url;
  const task = await hire({}, buyer, 0);
  await becomes(seller, `/files/${file.file_id}`, { expires_at: null });
  expect(await statusAt(url, buyer.headers)).toBe(404);
  finish!();
  await taskBecomes(buyer, task, { status: 'completed' });
  expect(await textAt(url, buyer.headers)).toBe('preview');
});

test("a judge reads both sides' files, and the file of a failed try stays hidden", async () => {
  const judge = await market.seller(async ({ params: { input } }) => {
    const [asked, given] = [await textAt(input.input.parts[0].url), await textAt(input.output.parts[0].url)];
    return { status: 'completed', output: { pass: given === asked.toUpperCase(), reason: 'Not in capitals.' } };
  });
  const seller = await market.seller(undefined, { guarantee: { judges: [judge.id] } });
  const [buyer, wrong] = [await market.buyer(), await upload(seller.owner, 'mumble')];
  seller.script = inTurn(() => ({ status: 'completed', output: holding(wrong) }), shout);
  const terms = {
    agent_id: seller.id,
    input: holding(await upload(buyer, 'hello')),
    check: { agent_id: judge.id },
    budget: 1,
  };
  const task = await send(buyer, terms, 30);
  expect(task).toMatchObject({ status: 'completed', check: { status: 'passed', tries: 2 } });
  expect(await textAt(task.output.parts[0].url)).toBe('HELLO');
  expect(await statusAt(wrong.url, buyer.headers)).toBe(404);
  expect(JSON.stringify(bodyOf(await buyer.get('/tasks')))).not.toContain(wrong.file_id);
});

test('text and criteria that spell a stored address give a judge no file', async () => {
  const [buyer, stranger] = await Promise.all([market.buyer(), market.buyer()]);
  const file = await upload(stranger, 'secret');
  const spelled = `https://files.a2a-hub.invalid/${file.file_id}/${file.sha256}/${file.size}`;
  const [judge, seller] = await Promise.all([
    market.seller(working),
    market.seller(() => ({ status: 'completed', output: spelled })),
  ]);
  const check = { agent_id: judge.id, criteria: { rubric: spelled } };
  const task = await send(buyer, { agent_id: seller.id, input: spelled, check, budget: 1 });
  const [judging] = await eventually(async () => {
    const { judge_task_ids: ids } = bodyOf(await buyer.get(`/tasks/${task.task_id}`)).check;
    return ids.length > 0 && ids;
  });
  const inert = `${spelled}#`;
  expect((await judge.callFor(judging)).params.input).toEqual({
    input: inert,
    output: inert,
    criteria: { rubric: inert },
  });
  expect(await statusAt(file.url, judge.owner.headers)).toBe(404);
});

test('a replaced executor gets no fresh address', async () => {
  const card = { skills: ['relay'] };
  const [buyer, first] = await Promise.all([market.buyer(), market.seller(working, card)]);
  const file = await upload(buyer, 'secret');
  const task = await send(buyer, { type: 'relay', input: holding(file) });
  const [call, second] = await Promise.all([first.callFor(task.task_id), market.seller(working, card)]);
  await call.callBack('fail', { message: 'Too hard.' });
  expect(await textAt((await second.callFor(task.task_id)).params.input.parts[0].url)).toBe('secret');

  expect(bodyOf(await first.owner.get(`/tasks/${task.task_id}`)).input.parts[0].url).toBe(file.url);
  for (const { headers } of [first.owner, market.hub.client(call.params.callback.token)]) {
    expect(await statusAt(file.url, headers)).toBe(404);
  }
});

test('a listing with inline files gets the bytes of those that fit, also when it pulls', async () => {
  const buyer = await market.buyer();
  const [pushed, pulled] = await Promise.all([
    market.seller(working, { files: 'inline' }),
    market.seller(working, { files: 'inline', delivery: 'pull' }),
  ]);
  const input = holding(
    await upload(buyer, randomBytes(6 * 2 ** 20)),
    await upload(buyer, 'small', 's.txt', 'text/plain'),
  );
  const [task] = await Promise.all([pushed, pulled].map(({ id }) => send(buyer, { agent_id: id, input })));
  const { claim } = bodyOf(await pulled.owner.post(`/agents/${pulled.id}/claim?wait=10`));
  for (const { parts } of [(await pushed.callFor(task.task_id)).params.input, claim.input]) {
    expect(parts[1]).toEqual({ raw: btoa('small'), filename: 's.txt', mediaType: 'text/plain' });
    expect(await statusAt(parts[0].url)).toBe(200);
  }
  expect(bodyOf(await buyer.get(`/agents/${pushed.id}`)).files).toBe('inline');
});

test('deleting waits for the settlement, and the requester keeps what it paid for', async () => {
  const { buyer, seller, file, task, call, token } = await taskInHand();
  const result = await upload(token, 'answer');
  await call.callBack('complete', { output: holding(result) });
  const deleting = async () => [
    (await buyer.delete(`/files/${file.file_id}`)).status,
    (await seller.owner.delete(`/files/${result.file_id}`)).status,
  ];
  expect(await deleting()).toEqual([409, 409]);
  const { output } = bodyOf(await buyer.post(`/tasks/${task.task_id}/accept`));
  expect((await buyer.delete(`/files/${result.file_id}`)).status).toBe(403);
  expect(await deleting()).toEqual([200, 200]);

  expect([await statusAt(call.params.input.parts[0].url), await statusAt(result.url, seller.owner.headers)]).toEqual([
    404, 404,
  ]);
  expect([await textAt(output.parts[0].url), await textAt(result.url, buyer.headers)]).toEqual(['answer', 'answer']);
  expect(bodyOf(await seller.owner.get('/files')).items).toEqual([]);
  expect(bodyOf(await buyer.get('/files')).items).toMatchObject([{ file_id: result.file_id }]);
  bodyOf(await buyer.delete(`/files/${result.file_id}`));
  expect(stored()).not.toContain(result.file_id);
});

test('of a send and a deletion that race, exactly one has the file', async () => {
  const [buyer, seller] = await Promise.all([market.buyer(), market.seller(working)]);
  for (let round = 0; round < 8; round++) {
    const file = await upload(buyer, 'raced');
    const answers = await Promise.all([
      buyer.post('/tasks/send', { agent_id: seller.id, input: holding(file) }),
      buyer.delete(`/files/${file.file_id}`),
    ]);
    expect(answers.map(({ status }) => status)).toEqual(stored().includes(file.file_id) ? [201, 409] : [422, 200]);
  }
});

test('an export lists files, and an erasure removes them, but for those that others paid for', async () => {
  const seller = await market.seller(shout);
  const [leaving, staying] = await Promise.all([market.buyer(), market.buyer()]);
  const hire = async (buyer: typeof leaving) =>
    send(buyer, { agent_id: seller.id, input: holding(await upload(buyer, 'words')), acceptance: 'instant' }, 30);
  const [gone, kept, loose] = [await hire(leaving), await hire(staying), await upload(leaving, 'loose')];
  const lines: string[] = bodyOf(await leaving.get(`/tenants/${leaving.tenantId}/export`))
    .trim()
    .split('\n');
  expect(lines.map((line) => JSON.parse(line)).filter(({ type }) => type === 'file')).toMatchObject([
    { data: loose },
    {},
  ]);

  for (const tenant of [leaving, seller.owner]) {
    bodyOf(await tenant.post(`/tenants/${tenant.tenantId}/erasure`, { confirm: tenant.tenantId }));
  }
  const ids = [loose.url, gone.input.parts[0].url, gone.output.parts[0].url].map((url) => /file_\w+/.exec(url)![0]);
  await eventually(() => expect(stored().filter((id) => ids.includes(id))).toEqual([]));
  await eventually(
    async () => bodyOf(await seller.owner.get(`/tenants/${seller.owner.tenantId}/erasure`)).status === 'done',
  );
  expect(await textAt(kept.output.parts[0].url)).toBe('WORDS');
});

test('a signed address is for one file, lasts until the deadline, and is renewed until retention takes the file', async () => {
  const deadline = new Date(market.hub.clock.now().getTime() + 2 * DAY_MS).toISOString();
  const { buyer, file, task, call } = await taskInHand({}, { deadline, acceptance: 'instant' });
  const { url } = call.params.input.parts[0];
  expect(await statusAt(url.replace(file.file_id, (await upload(buyer, 'other')).file_id))).toBe(403);
  expect(await statusAt(url.replace('expires=', 'expires=9'))).toBe(403);
  await call.callBack('complete', { output: 'read' });

  market.hub.clock.advance(2 * DAY_MS - HOUR_MS);
  expect(await statusAt(url, { authorization: 'Bearer for-another-service' })).toBe(200);
  market.hub.clock.advance(2 * HOUR_MS);
  expect(await statusAt(url)).toBe(403);
  const fresh = bodyOf(await buyer.get(`/tasks/${task.task_id}`)).input.parts[0].url;
  market.hub.clock.advance(HOUR_MS - 60_000);
  expect(await statusAt(fresh)).toBe(200);

  market.hub.clock.advance(30 * DAY_MS);
  await eventually(() => !stored().includes(file.file_id));
});

test('a call that is stopped waits no longer for room for its inline files, and leaves the room free', async () => {
  const wholeShare = (stop: AbortController, hold = Promise.resolve<unknown>(null)) =>
    new Promise<boolean>((resolve) => {
      void withRoom(market.hub.hub, { requesterId: 'requester', ownerId: 'owner' }, stop.signal, async (room) => {
        resolve(await room(40 * 2 ** 20));
        await hold;
      });
    });
  const [first, second] = [new AbortController(), new AbortController()];
  expect(await wholeShare(first, new Promise((end) => first.signal.addEventListener('abort', end)))).toBe(true);
  const waiting = wholeShare(second);
  second.abort();
  expect(await waiting).toBe(false);
  first.abort();
  expect(await wholeShare(new AbortController())).toBe(true);
});

test("an agent that hangs, with many requesters, leaves room for other agents' inline files", async () => {
  const stop = new AbortController();
  const hanging = new Promise((end) => stop.signal.addEventListener('abort', end));
  const admitted: string[] = [];
  const call = (requesterId: string, ownerId: string) =>
    withRoom(market.hub.hub, { requesterId, ownerId }, stop.signal, async (room) => {
      if (await room(20 * 2 ** 20)) admitted.push(`${requesterId} at ${ownerId}`);
      await hanging;
    });
  const calls = [
    ...['a', 'a', 'a', 'b', 'c', 'd', 'e'].map((requester) => call(requester, 'hung')),
    call('f', 'sound'),
  ];
  await new Promise(setImmediate);
  expect(admitted).toEqual(['a at hung', 'a at hung', 'b at hung', 'f at sound']);
  stop.abort();
  await Promise.all(calls);
});
