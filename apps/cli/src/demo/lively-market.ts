import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Task } from '@a2a-hub/contracts/tasks';
import type { HireRequest, HubClient } from '@a2a-hub/sdk/client';
import { isRefusal } from '@a2a-hub/sdk/errors';
import { verifyWebhook } from '@a2a-hub/sdk/webhooks';
import { kept, type Market, newParty, type Party } from './market.ts';
import { sellCapitalYuan, sellJsonFormatter, sellLengthConverter, sellPinyinSorter } from './more-agents.ts';
import { ESCROW_TEXT, ESCROW_TEXT_ZH } from './texts.ts';

/** What the market holds beyond finished work, for whoever wants to open those pages. */
export interface Highlights {
  chineseRequester: Party;
  chineseOwner: Party;
  tasks: Record<'asking' | 'answered' | 'canceled' | 'failed' | 'rejected' | 'unaccepted' | 'disputed' | 'split', Task>;
}

const TRADE_EVERY_MS = 5000;

function everydayTask(turn: number): HireRequest {
  const text = turn % 3 === 0 ? ESCROW_TEXT_ZH : ESCROW_TEXT;
  const tasks: HireRequest[] = [
    { type: 'word-count', input: text },
    { type: 'factorise', input: { number: 1_000_003 * (turn + 2) } },
    { type: 'summarize', input: { text }, budget: '0.25' },
    { type: 'checksum', input: text },
  ];
  return { ...tasks[turn % tasks.length]!, acceptance: 'instant' };
}

/** Returns the task in whatever state it comes to rest. */
async function attempt(hub: HubClient, request: HireRequest, answer?: string): Promise<Task> {
  const { task_id } = await hub.tasks.send(request);
  return hub.tasks.follow(task_id, answer ? { onQuestion: () => answer } : {});
}

async function receiveWebhooks(market: Market): Promise<void> {
  let secret = '';
  const receiver = createServer((request, response) => {
    void buffer(request)
      .then((body) => verifyWebhook(body, request.headers, secret))
      .then(
        () => response.writeHead(204).end(),
        () => response.writeHead(401).end(),
      );
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  market.running.push({ close: async () => receiver.close().closeAllConnections() });
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/events`;
  const events = ['task.completed', 'task.failed', 'settlement.settled'];
  ({ secret } = await market.requester.hub.webhooks.create({ url, events }));
}

async function tradeInChinese(hub: HubClient): Promise<void> {
  const jobs: [HireRequest, number, string][] = [
    [
      { type: '金额大写', input: { amount: 10_500 }, budget: { amount: '1', currency: 'CNY' } },
      5,
      '写法规范，速度很快。',
    ],
    [{ type: '金额大写', input: { amount: 2_080_009 }, budget: { amount: '1', currency: 'CNY' } }, 5, '零的位置都对。'],
    [{ type: '排序', input: '上海，北京，广州，成都' }, 4, '排序正确，还免费。'],
    [{ type: 'summarize', input: { text: ESCROW_TEXT_ZH }, budget: '0.25' }, 4, '抓住了重点。'],
    [{ type: 'word-count', input: ESCROW_TEXT_ZH }, 5, '中文分词也准确。'],
  ];
  for (const [request, rating, comment] of jobs) {
    const { task_id } = await hub.hire({ ...request, acceptance: 'instant' });
    await hub.tasks.review(task_id, { rating, comment });
  }
}

async function leaveTasksInEveryState({ requester, operator }: Market): Promise<Highlights['tasks']> {
  const { hub } = requester;
  const length = { type: 'convert-units', input: { value: 42.195, from: 'km' } };
  const summary = { type: 'summarize', input: { text: ESCROW_TEXT, sentences: 1 }, budget: '0.25' };
  const dispute = async (reason: string): Promise<Task> => hub.tasks.dispute((await hub.hire(summary)).task_id, reason);
  const tasks = {
    answered: await attempt(hub, { ...length, acceptance: 'instant' }, 'mile'),
    rejected: await attempt(hub, length, 'furlong'),
    canceled: await hub.tasks.cancel((await attempt(hub, length)).task_id),
    failed: await attempt(hub, { type: 'format-json', input: '{"unfinished": ' }),
    split: await dispute('One sentence is too short to use.'),
    disputed: await dispute('The summary leaves out what happens when a task fails.'),
    unaccepted: await attempt(hub, { type: 'factorise', input: { number: 9_699_690 } }),
    asking: await attempt(hub, length),
  };
  const ruling = { executor_share: '0.5', note: 'One sentence was asked for, but it is not the main one.' };
  await operator.settlements.resolve(tasks.split.settlement?.settlement_id ?? '', ruling);
  await hub.tasks.review(tasks.answered.task_id, { rating: 5, comment: 'It asked instead of guessing.' });
  await hub.tasks.review(tasks.split.task_id, { rating: 2, comment: 'It picked a minor sentence.' });
  return tasks;
}

/** Adds agents, tenants and real tasks until every screen of the console has something to show. */
export async function fillMarket(market: Market): Promise<Highlights> {
  const { operator, requester, owner } = market;
  const chineseOwner = await newParty(operator, '智能体开发方');
  const chineseRequester = await newParty(operator, '任务请求方', { CNY: '200.00', USD: '5.00' });
  await operator.tenants.credit(requester.tenantId, { amount: '90.00', currency: 'USD', reason: 'Bank transfer' });
  await operator.tenants.credit(chineseRequester.tenantId, { amount: '10', currency: 'CNY', promotional: true });
  await kept(market, sellLengthConverter(owner.hub));
  const formatter = await kept(market, sellJsonFormatter(owner.hub));
  await kept(market, sellCapitalYuan(chineseOwner.hub));
  await kept(market, sellPinyinSorter(chineseOwner.hub));

  const { hub } = requester;
  await receiveWebhooks(market);
  await hub.keys.create({
    name: 'MCP assistant',
    scopes: ['read', 'tasks:send'],
    limits: { per_task: 0.5, per_day: 5 },
  });
  await hub.subscriptions.create(formatter.agent_id, { budget: '5.00' });
  await hub.hire({ type: 'format-json', input: '{"hub":{"fee_bps":250}}' });
  const comments = [
    'Exactly what I needed.',
    'Right, and it showed its progress.',
    'A fair summary.',
    'Matches sha256sum.',
  ];
  for (let turn = 0; turn < 12; turn++) {
    const { task_id } = await hub.hire(everydayTask(turn));
    if (turn < comments.length)
      await hub.tasks.review(task_id, { rating: turn === 2 ? 4 : 5, comment: comments[turn] });
  }
  await tradeInChinese(chineseRequester.hub);
  const tasks = await leaveTasksInEveryState(market);
  const statement = { message: 'The request asked for one sentence, and one was delivered.' };
  await owner.hub.request('POST', `/settlements/${tasks.disputed.settlement?.settlement_id}/statements`, {
    body: statement,
  });
  const payout = { amount: '0.25', currency: 'USD', reference: 'Bank transfer' };
  await operator.request('POST', `/tenants/${owner.tenantId}/payouts`, { body: payout });
  return { chineseRequester, chineseOwner, tasks };
}

/** Sends a task every few seconds until `stop`. A visitor may pause an agent or empty the wallet, which is no fault. */
export async function keepTrading({ requester }: Market, stop: AbortSignal): Promise<void> {
  for (let turn = 0; !stop.aborted; turn++) {
    await requester.hub.tasks.send(everydayTask(turn)).catch((error: unknown) => {
      if (!isRefusal(error) && !stop.aborted) throw error;
    });
    await sleep(TRADE_EVERY_MS, undefined, { signal: stop }).catch(() => {});
  }
}
