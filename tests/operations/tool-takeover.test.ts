import { expect, onTestFinished, test } from 'vitest';
import { testEnvironment } from '../support/core.ts';
import { bodyOf, eventually, startTestHub } from '../support/hub.ts';
import { startMcpServer } from '../support/mcp-servers.ts';
import { expectSoundBooks } from '../support/money.ts';
import { startHubProcess } from '../support/processes.ts';
import { perTask, send, taskBecomes } from '../support/tasks.ts';
import { json, openapi, startWebService } from '../support/web-services.ts';

test('the worker that takes over from a dead one repeats only what is safe, and goes on after a question', async () => {
  const [hub, current, older, service] = await Promise.all([
    startTestHub({}, { worker: false }),
    startMcpServer(),
    startMcpServer({ older: true }),
    startWebService(openapi({ '/orders': { post: {}, get: {} } })),
  ]);
  const env = testEnvironment(hub.databaseUrl, { HUB_PUBLIC_URL: hub.url });
  const [worker, owner, buyer] = await Promise.all([
    startHubProcess({ role: 'worker', env }),
    hub.newTenant(),
    hub.newTenant({ credit: 10 }),
  ]);
  onTestFinished(async () => {
    await Promise.all([worker.kill(), current.close(), older.close(), service.close()]);
    await hub.close();
  });
  let listed = 0;
  async function hire(source: object, input = {}) {
    const { agent_id } = bodyOf(
      await owner.post('/agents', { ...source, agent_name: `Tool ${listed++}`, ...perTask('1') }),
    );
    return send(buyer, { agent_id, type: undefined, input, acceptance: 'instant' });
  }
  service.answer = () => {};
  const [posted, read, worked, paused, held] = await Promise.all([
    hire({ openapi_url: service.url, operation: 'POST /orders' }),
    hire({ openapi_url: service.url, operation: 'GET /orders' }),
    hire({ mcp_url: current.url, tool: 'work' }),
    hire({ mcp_url: current.url, tool: 'book' }, { place: 'Garden' }),
    hire({ mcp_url: older.url, tool: 'book' }, { place: 'Cellar' }),
  ]);
  for (const task of [paused, held]) await taskBecomes(buyer, task, { status: 'input_required' });
  await eventually(() => service.calls.length === 2 && current.events.includes('work'));

  await worker.kill();
  service.answer = (reply) => json(reply, 200, 'again');
  await hub.startAnother({}, {});
  hub.clock.advance(15_000);
  for (const { task_id } of [paused, held]) bodyOf(await buyer.post(`/tasks/${task_id}/input`, { input: '2' }));

  const unknown = { error: { code: 'outcome_unknown' }, settlement: { status: 'refunded' } };
  for (const task of [posted, worked, held]) await taskBecomes(buyer, task, unknown);
  await taskBecomes(buyer, read, { output: 'again' });
  await taskBecomes(buyer, paused, { output: 'Garden for 2' });
  expect(service.calls.map(({ method }) => method).toSorted()).toEqual(['GET', 'GET', 'POST']);
  expect(current.events.filter((event) => event === 'work')).toHaveLength(1);
  await expectSoundBooks(hub);
});
