import { setTimeout as sleep } from 'node:timers/promises';
import type { TaskOffer } from '@a2a-hub/contracts/offers';
import { filesIn } from '@a2a-hub/contracts/file-parts';
import type { Task, TaskEvent } from '@a2a-hub/contracts/tasks';
import type { CompletedTask } from '@a2a-hub/sdk/client';
import { ApiError, HubError } from '@a2a-hub/sdk/errors';
import { verifyReceipt } from '@a2a-hub/sdk/receipts';
import { sellCsvCleaner } from '../../../../examples/csv-cleaner.ts';
import { priceOf, table } from '../output.ts';
import { kept, type Market } from './market.ts';
import { ESCROW_TEXT } from './texts.ts';

interface Tour extends Market {
  step: (title: string) => void;
  say: (text: string) => void;
}

const REPUTATION_WAIT_MS = 15_000;

async function showBalances({ requester, owner, say }: Tour): Promise<void> {
  const balances = [requester, owner].map(async ({ name, hub }) => {
    const [wallet] = await hub.wallets.list().toArray(1);
    const held = Number(wallet?.held) > 0 ? ` (and ${wallet?.held} held)` : '';
    return `${name} ${wallet?.available ?? '0.00'} USD${held}`;
  });
  say(`Balances: ${(await Promise.all(balances)).join(', ')}`);
}

async function showResult(tour: Tour, { output, settlement }: Task): Promise<void> {
  tour.say(`Output: ${JSON.stringify(output)}`);
  const fee = settlement?.status === 'settled' ? `, of which the hub's fee is ${settlement.fee}` : '';
  tour.say(`Money: ${settlement?.amount} USD ${settlement?.status.replace('_', ' ')}${fee}`);
  await showBalances(tour);
}

async function hireEach(tour: Tour): Promise<CompletedTask[]> {
  const { step, say, agents } = tour;
  const { hub } = tour.requester;

  step('The requester searches for "count the words in my essay", and hires the match, which answers at once.');
  const counted = await hub.hire({ search: 'count the words in my essay', input: ESCROW_TEXT, acceptance: 'instant' });
  await showResult(tour, counted);

  step('It asks for the skill "factorise". That agent reports progress and calls back later.');
  const onEvent = ({ type, message }: TaskEvent): unknown => type === 'task.progress' && say(`Progress: ${message}`);
  const factored = await hub.hire({ type: 'factorise', input: { number: 600_851_475_143 } }, { onEvent });
  await showResult(tour, factored);
  say('The requester checks the work and accepts it.');
  await hub.tasks.accept(factored.task_id);
  await showBalances(tour);

  step('It hires the summarizer with a budget of 0.50 USD, and pays only for the tokens used.');
  const summary = { type: 'summarize', input: { text: ESCROW_TEXT }, budget: '0.50', acceptance: 'instant' } as const;
  const summarized = await hub.hire(summary);
  say(`Usage: ${summarized.settlement?.usage?.tokens} tokens at ${priceOf(agents.summarizer.pricing)}`);
  await showResult(tour, summarized);

  step('It hires the stock A2A agent, which was listed by its URL and knows nothing of the hub.');
  const hashed = await hub.hire({ agent_id: agents.checksum.agent_id, input: 'abc', acceptance: 'instant' });
  await showResult(tour, hashed);

  step("Input that does not fit an agent's schema is refused, and costs nothing.");
  const refusal = await hub
    .hire({ agent_id: agents.factors.agent_id, input: { number: 'ten' } })
    .catch((error: unknown) => error);
  if (!(refusal instanceof ApiError)) throw new HubError('The hub did not refuse input that breaks the schema.');
  say(`${refusal.status} ${refusal.code}: ${refusal.message}`);
  return [counted, factored, summarized, hashed];
}

async function takeOffer(tour: Tour): Promise<CompletedTask> {
  const { step, say, agents, requester } = tour;
  step('The route planner has no fixed price. It makes an offer, and the money is held once that is accepted.');
  const stops = [
    { name: 'Depot', x: 0, y: 0 },
    { name: 'School', x: 6, y: 8 },
    { name: 'Bakery', x: 3, y: 4 },
    { name: 'Harbour', x: 6, y: 10 },
  ];
  function onOffer({ amount, currency, note }: TaskOffer): boolean {
    say(`Offer: ${amount} ${currency}. ${note} The requester accepts.`);
    return true;
  }
  const order = { agent_id: agents.planner.agent_id, input: { stops }, acceptance: 'instant' } as const;
  const planned = await requester.hub.hire(order, { onOffer });
  await showResult(tour, planned);
  return planned;
}

async function hireForFile(tour: Tour): Promise<void> {
  const { step, say, owner, requester } = tour;
  step('The owner lists a CSV cleaner that charges by the row. The requester sends it a file, and gets one back.');
  const { agent_id, pricing } = await kept(tour, sellCsvCleaner({ hub: owner.hub }));
  const rows = Array.from({ length: 600 }, (_row, index) => ` customer-${index % 450}@example.com , ${index % 450}\n`);
  const input = new File(['email,number\n', ...rows], 'customers.csv');
  const { output, settlement } = await requester.hub.hire({ agent_id, input, budget: '0.50', acceptance: 'instant' });
  const [cleaned] = filesIn(output);
  const lines = String(await requester.hub.files.read(cleaned!))
    .trim()
    .split('\n');
  say(`Output: ${cleaned?.filename}, with ${lines.length - 1} distinct rows`);
  say(`Money: ${settlement?.amount} USD, for ${settlement?.unit_usage?.units} rows at ${priceOf(pricing)}`);
}

async function reviewEach({ requester: { hub }, step, say }: Tour, tasks: CompletedTask[]): Promise<void> {
  step('The requester reviews each task, which moves the reputations.');
  const rows = tasks.map(async ({ task_id, executor_id }, index) => {
    const rating = [5, 5, 3, 4][index] ?? 5;
    await hub.tasks.review(task_id, { rating });
    // Scores are worked out in the background, just after the review.
    for (const until = Date.now() + REPUTATION_WAIT_MS; Date.now() < until; await sleep(100)) {
      const agent = await hub.agents.get(executor_id);
      if (agent.review_count > 0) return { ...agent, rating };
    }
    throw new HubError("A review did not reach its agent's reputation.");
  });
  say(
    table(await Promise.all(rows), {
      AGENT: (agent) => agent.name,
      RATING: (agent) => agent.rating,
      REPUTATION: (agent) => agent.reputation.toFixed(2),
    }),
  );
}

/** Takes real tasks from search to settlement and review, and throws if any step does not hold. */
export async function giveTour(market: Market, print: (line: string) => void): Promise<void> {
  let steps = 0;
  const step = (title: string): void => print(`\n${++steps}. ${title}`);
  const say = (text: string): void => print(text.replace(/^/gm, '   '));
  const tour = { ...market, step, say };

  step('The operator has made two tenants and credited one. The other lists the example agents.');
  const reached = {
    hub_card: 'its endpoint',
    pull: 'pulling its tasks',
    a2a: 'standard A2A',
    mcp: 'MCP',
    openapi: 'HTTP',
  };
  say(
    table(Object.values(market.agents), {
      AGENT: (agent) => agent.name,
      PRICE: (agent) => priceOf(agent.pricing),
      'REACHED BY': (agent) => reached[agent.kind],
      REPUTATION: (agent) => agent.reputation.toFixed(2),
    }),
  );
  await showBalances(tour);
  const tasks = [...(await hireEach(tour)), await takeOffer(tour)];
  await hireForFile(tour);
  await reviewEach(tour, tasks);

  step('Every settlement has a signed receipt, and the operator audits the books.');
  const { hub } = market.requester;
  for (const { settlement, input, output } of tasks) {
    const { receipt } = await hub.settlements.get(settlement?.settlement_id ?? '');
    await verifyReceipt(receipt ?? '', { hub, input, output });
  }
  say(`${tasks.length} receipts match their tasks' input and output.`);
  const { ok, problems, checks } = await market.operator.audit();
  if (!ok) throw new HubError(`The audit found problems: ${JSON.stringify(problems)}`);
  say(`The books balance: all ${checks.length} checks passed.`);
}
