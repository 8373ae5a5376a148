import { expect, onTestFinished, test } from 'vitest';
import { rawStream } from '../support/a2a-clients.ts';
import { type AgentCall, type Script, startListener, working } from '../support/agents.ts';
import { answers, LABEL, priced, strictJudge } from '../support/checks.ts';
import { type ApiClient, bodyOf, eventually } from '../support/hub.ts';
import { walletOf } from '../support/money.ts';
import { collect, eventsOf, send, taskBecomes, useMarket } from '../support/tasks.ts';

const market = useMarket();
const SECRET = /bad|JUDGED/;
/** Ids and signatures can spell anything. */
const wordsIn = (seen: unknown) => JSON.stringify(seen).replaceAll(/[\w-]{12,}/g, '');

/** Says its failing answer in every way that an agent can. */
const talkative: Script = async (call) => {
  await call.callBack('progress', { message: 'My draft is bad.', partial_output: 'bad ' });
  return { status: 'completed', output: { bad: 'bad' }, acceptance_request: { note: 'It is bad.' } };
};

const chattyJudge: Script = async (call, response) => {
  await call.callBack('progress', { message: 'JUDGED so far: bad.', partial_output: 'JUDGED' });
  return { ...(strictJudge(call, response) as object), acceptance_request: { note: 'JUDGED' } };
};

async function scene(script: Script, ruling: Script) {
  const [referee, buyer, receiver] = await Promise.all([market.seller(ruling), market.buyer(), startListener()]);
  onTestFinished(() => receiver.close());
  const agent = await market.seller(script, priced('1.00', { schema: true, judges: [referee.id] }));
  bodyOf(
    await buyer.post('/webhooks', { url: `${receiver.url}/hook`, events: ['task.*', 'task.artifact', 'settlement.*'] }),
  );
  const terms = { agent_id: agent.id, budget: 2, callback_url: `${receiver.url}/callback` };
  return { referee, buyer, agent, receiver, terms };
}

function rpc(client: ApiClient, method: string, params: object, version = '1.0') {
  return client.post(
    `${market.hub.url}/a2a/jsonrpc`,
    { jsonrpc: '2.0', id: 1, method, params },
    { 'a2a-version': version },
  );
}

/** All that the requester can get about its tasks, once they have ended. */
async function everything({ buyer, receiver }: Pick<Awaited<ReturnType<typeof scene>>, 'buyer' | 'receiver'>) {
  const { items: tasks } = await eventually(async () => {
    const page = bodyOf(await buyer.get('/tasks'));
    return page.items.every((task: any) => task.completed_at) && page;
  });
  const seen: unknown[] = [tasks];
  for (const { task_id: id, settlement, sealed } of tasks) {
    seen.push(await collect(eventsOf(market.hub.url, buyer, id)), bodyOf(await buyer.get(`/tasks/${id}`)));
    seen.push(
      await collect(
        rawStream(`${market.hub.url}/a2a/rest/tasks/${id}:subscribe`, { ...buyer.headers, 'last-event-id': '0' }),
      ),
    );
    seen.push(
      { ...(await rpc(buyer, 'GetTask', { id })).body.result },
      (await rpc(buyer, 'tasks/get', { id }, '0.3')).body,
    );
    const pushed = await rpc(buyer, 'CreateTaskPushNotificationConfig', { taskId: id, url: `${receiver.url}/push` });
    expect('error' in pushed.body).toBe(sealed === true);
    const { receipt } = bodyOf(await buyer.get(`/settlements/${settlement.settlement_id}`));
    const claims = receipt && JSON.parse(Buffer.from(receipt.split('.')[1], 'base64url').toString());
    expect(sealed ? [claims.input_sha256, claims.output_sha256].filter((hash) => hash !== null) : []).toEqual([]);
    await receiver.received(
      ({ path, body }) => path === '/hook' && body.data.task_id === id && /settled|refunded/.test(body.type),
    );
  }
  await receiver.received(({ path, text }) => path === '/push' && /FAILED|CANCELED|COMPLETED/.test(text));
  for (const path of ['/settlements', '/tasks?view=summary', `/tenants/${buyer.tenantId}/export`]) {
    seen.push(bodyOf(await buyer.get(path)));
  }
  seen.push((await rpc(buyer, 'ListTasks', { includeArtifacts: true })).body.result.tasks);
  return wordsIn([seen, receiver.requests.map(({ body }) => body)]);
}

test.each(['schema', 'judge'])('nothing of a try that fails the %s reaches the requester', async (kind) => {
  const { terms, referee, ...place } = await scene(talkative, chattyJudge);
  const check = kind === 'judge' ? { agent_id: referee.id } : { schema: { ...LABEL, additionalProperties: false } };
  const post = () =>
    place.buyer.post('/tasks/send?wait=30', { ...terms, input: 'x', check }, { 'idempotency-key': 'once' });
  const answered = [bodyOf(await post()), bodyOf(await post())];
  expect(answered[0]).toMatchObject({ error: { code: 'check_failed' }, check: { tries: 2 } });
  expect(wordsIn(answered)).not.toMatch(SECRET);
  expect(await everything(place)).not.toMatch(SECRET);
  if (kind === 'schema') return;

  const [judgesTask] = answered[0].check.judge_task_ids;
  const sealed = { sealed: true, judged_task_id: answered[0].task_id, input: null, settlement: { amount: '0.10' } };
  expect(bodyOf(await place.buyer.get(`/tasks/${judgesTask}`))).toMatchObject(sealed);
  for (const reader of [referee.owner, market.hub.operator]) {
    expect(wordsIn(bodyOf(await reader.get(`/tasks/${judgesTask}`)))).toMatch('JUDGED');
  }
  expect((await place.agent.owner.get(`/tasks/${judgesTask}`)).status).toBe(404);
});

test('nor by the error of an agent that quotes the judge', async () => {
  const script: Script = (call, response) =>
    call.params.redo ? { status: 'failed', message: call.params.redo.reason } : talkative(call, response);
  const { terms, referee, ...place } = await scene(script, strictJudge);
  const task = await send(place.buyer, { ...terms, check: { agent_id: referee.id } }, 30);
  expect(task).toMatchObject({ error: { code: 'agent_failed' }, check: { status: 'skipped' } });
  expect(await everything(place)).not.toMatch(SECRET);
});

test('nor by canceling while the judge works, which costs nothing', async () => {
  const { terms, referee, ...place } = await scene(talkative, working);
  const task = await send(place.buyer, { ...terms, check: { agent_id: referee.id } });
  const call = await eventually(() => referee.calls[0] ?? null);
  await call.callBack('progress', { message: 'JUDGED', partial_output: 'JUDGED' });
  const canceled = bodyOf(await place.buyer.post(`/tasks/${task.task_id}/cancel`));
  expect(canceled).toMatchObject({ status: 'canceled', output: null, settlement: { status: 'refunded' } });
  expect(await everything(place)).not.toMatch(SECRET);
  expect(await walletOf(place.buyer)).toMatchObject({ available: '10.00' });
});

test("nor by a file, though the judge reads it and the passing try's file arrives", async () => {
  const uploads: { file_id: string }[] = [];
  async function fileOf({ params }: AgentCall, text: string) {
    const upload = market.hub
      .client(params.callback.token)
      .post('/files?filename=a.txt', text, { 'content-type': 'text/plain' });
    const file = bodyOf(await upload);
    uploads.push(file);
    return file.url;
  }
  const writer: Script = async (call) => ({
    status: 'completed',
    output: { parts: [{ url: await fileOf(call, call.params.redo ? 'good' : 'bad') }] },
  });
  const reader: Script = async (call) => {
    const text = await (await fetch(call.params.input.output.parts[0].url)).text();
    return { status: 'completed', output: { pass: text === 'good', copy: await fileOf(call, text) } };
  };
  const { terms, referee, buyer } = await scene(writer, reader);
  const task = await send(buyer, { ...terms, check: { agent_id: referee.id } }, 30);
  expect(await (await fetch(task.output.parts[0].url)).text()).toBe('good');
  const reads = await Promise.all(uploads.map(({ file_id }) => buyer.get(`/files/${file_id}/content`)));
  expect(reads.map(({ status }) => status)).toEqual([404, 404, 200, 404]);
});

test.each(['requester', 'seller'])("a guarantee does not cover the %s's own judge", async (party) => {
  const { terms, referee, buyer, agent } = await scene(answers('bad'), strictJudge);
  const { agent_id } = bodyOf(await (party === 'seller' ? agent.owner : buyer).post('/agents', referee.card()));
  const { warnings } = bodyOf(await agent.owner.patch(`/agents/${agent.id}`, { guarantee: { judges: [agent_id] } }));
  expect(warnings).toMatchObject(party === 'seller' ? [{ code: 'own_judge' }] : []);
  const task = await send(buyer, { ...terms, check: { agent_id } }, 30);
  expect(task).toMatchObject({ output: 'bad', check: { guaranteed: false }, settlement: { status: 'disputed' } });
});

test("output that the requester's own judge has seen is not had for free by canceling", async () => {
  const { terms, referee, buyer } = await scene(answers({ label: 'good' }), working);
  const { agent_id } = bodyOf(await buyer.post('/agents', referee.card()));
  const task = await send(buyer, { ...terms, check: { schema: LABEL, agent_id } });
  const { params } = await eventually(() => referee.calls[0] ?? null);
  expect(bodyOf(await buyer.post(`/tasks/${task.task_id}/cancel`))).toMatchObject({
    output: params.input.output,
    settlement: { status: 'awaiting_acceptance', amount: '1.00' },
  });
  await taskBecomes(buyer, params, { status: 'canceled' });
});

test("erasure takes a check's terms and its reason", async () => {
  const { terms, referee, buyer } = await scene(answers('good'), strictJudge);
  const task = await send(buyer, { ...terms, check: { agent_id: referee.id, criteria: 'Private.' } }, 30);
  bodyOf(await market.hub.operator.post(`/tenants/${buyer.tenantId}/erasure`, { confirm: buyer.tenantId }));
  const { check } = await eventually(async () => {
    market.hub.clock.advance(60_000);
    const shown = bodyOf(await market.hub.operator.get(`/tasks/${task.task_id}`));
    return shown.erased_at && shown;
  });
  expect(check).toMatchObject({ status: 'passed', reason: null });
  expect(check).not.toHaveProperty('criteria');
});
