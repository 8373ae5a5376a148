import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { HubClient } from '@a2a-hub/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { sellBrevityJudge } from '../../examples/brevity-judge.ts';
import { inTurn } from '../support/agents.ts';
import { answers, LABEL, priced } from '../support/checks.ts';
import { openTerminal } from '../support/cli.ts';
import { OPERATOR_KEY } from '../support/core.ts';
import { bodyOf } from '../support/hub.ts';
import { becomes, expectRefusal, walletOf } from '../support/money.ts';
import { openProject } from '../support/projects.ts';
import { send, useMarket } from '../support/tasks.ts';

const market = useMarket();

/** A batch of five rows at 0.10, of which the last four fail the buyer's schema. */
async function disputedBatch() {
  const [agent, buyer] = await Promise.all([market.seller(), market.buyer()]);
  const project = await openProject(market.hub, buyer);
  const inputs = ['good', 'a', 'b', 'c', 'd'].map((label) => ({ label }));
  const rows = { agent_id: agent.id, inputs, check: { schema: LABEL } };
  const { batch_id } = bodyOf(await buyer.post(`${project.path}/tasks`, rows));
  await becomes(buyer, `/batches/${batch_id}?wait=30`, { status: 'ended', completed: 5 });
  return { agent, buyer, project, batch_id, path: `/dispute-groups/${batch_id}` };
}

test("a batch's disputes reach its parties and the operator as one group, which the seller concedes at once", async () => {
  const { agent, buyer, project, batch_id, path } = await disputedBatch();
  const single = await send(buyer, { agent_id: agent.id, check: { schema: LABEL } }, 30);
  const group = { batch_id, agent_id: agent.id, requester_id: buyer.tenantId, count: 4, answered: 0, amount: '0.40' };
  for (const reader of [agent.owner, buyer, market.hub.operator]) {
    const { items } = bodyOf(await reader.get('/dispute-groups'));
    expect(items).toMatchObject([{ ...group, samples: Array(3).fill({ reason: expect.stringMatching('label') }) }]);
  }
  const disputes = async (batch: string) =>
    bodyOf(await agent.owner.get(`/settlements?status=disputed&batch_id=${batch}`)).items;
  expect(await disputes(batch_id)).toMatchObject(Array(4).fill({ dispute: { batch_id } }));
  expect(await disputes('none')).toMatchObject([{ task_id: single.task_id }]);
  expect(bodyOf(await buyer.get(`/batches/${batch_id}/results?format=csv`)).match(/requester's schema/g)).toHaveLength(
    4,
  );

  const stranger = await market.buyer();
  expect(bodyOf(await stranger.get('/dispute-groups')).items).toEqual([]);
  for (const other of [stranger, buyer]) expectRefusal(await other.post(`${path}/concede`, {}), 404, 'not_found');
  expectRefusal(await agent.owner.post(`${path}/resolve`, { executor_share: 1 }), 403, 'forbidden');

  const racing = await Promise.all([1, 2].map(() => agent.owner.post(`${path}/concede`, { note: 'Our fault.' })));
  expect(racing.reduce((sum, answer) => sum + bodyOf(answer).changed, 0)).toBe(4);
  expect(await project.read()).toMatchObject({ spent: '0.10', held: '0.00' });
  expect(await disputes('none')).toHaveLength(1);
});

test('the operator rules on the whole group, but for what has come since it looked', async () => {
  const { agent, buyer, batch_id } = await disputedBatch();
  const clientOf = (apiKey: string) => new HubClient({ url: market.hub.url, apiKey });
  const [seller, operator] = [clientOf(agent.owner.apiKey), clientOf(OPERATOR_KEY)];
  for (const changed of [4, 0]) {
    expect(await seller.disputeGroups.addStatement(batch_id, { message: 'They are right.' })).toEqual({
      changed,
      remaining: 0,
    });
  }
  const [group] = await operator.disputeGroups.list().toArray();
  expect(group).toMatchObject({ batch_id, answered: 4 });
  market.hub.clock.advance(10);
  const [late] = await seller.settlements.list({ batch_id, status: 'disputed' }).toArray();
  bodyOf(await buyer.post(`/settlements/${late!.settlement_id}/statements`, { message: 'This one is worse.' }));

  const ruling = { executor_share: '0.5', as_of: group!.as_of };
  expect(await operator.disputeGroups.resolve(batch_id, ruling)).toEqual({ changed: 3, remaining: 0 });
  expect(await walletOf(buyer)).toMatchObject({ available: '9.65', held: '0.10' });

  const terminal = await openTerminal({ A2A_HUB_URL: market.hub.url, HUB_OPERATOR_KEY: OPERATOR_KEY });
  onTestFinished(terminal.close);
  expect(await terminal.json('disputes', 'resolve', batch_id, '0', 'Unusable')).toMatchObject({ changed: 1 });
  await becomes(buyer, `/agents/${agent.id}/reputation`, { parts: { disputes: { count: 4 } } });
});

test("an assistant's hire is redone by the example's judge", async () => {
  const [judging, buyer] = await Promise.all([market.hub.newTenant(), market.buyer()]);
  const referee = await sellBrevityJudge({ hub: new HubClient({ url: market.hub.url, apiKey: judging.apiKey }) });
  const judgeId = referee.agent.agent_id;
  const agent = await market.seller(
    inTurn(answers('Far too many words.'), answers('Ferries sail.')),
    priced('0.10', { judges: [judgeId] }),
  );
  const client = new Client({ name: 'test', version: '1.0.0' });
  const requestInit = { headers: buyer.headers };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${market.hub.url}/mcp`), { requestInit }));
  onTestFinished(() => Promise.all([client.close(), referee.close(0)]).then(() => {}));
  const call = async (name: string, input: Record<string, unknown>) =>
    (await client.callTool({ name, arguments: input })).structuredContent;

  const items = [{ agent_id: agent.id, guarantee: { judges: [judgeId] } }];
  expect(await call('search_agents', { guarantee: judgeId })).toMatchObject({ items });
  const check = { agent_id: judgeId, criteria: { max_words: 3, keywords: ['ferries'] } };
  expect(await call('hire_agent', { agent_id: agent.id, input: 'Sum it up.', budget: 1, check })).toMatchObject({
    output: 'Ferries sail.',
    check: { status: 'passed', cost: '0.004' },
    settlement: { status: 'settled' },
  });
});
