import { agentNameOf, choiceOf, toolCard } from '@a2a-hub/a2a/tools/card';
import { type Agent, nameKey } from '@a2a-hub/contracts/agents';
import type { HubClient } from '@a2a-hub/sdk/client';
import { type Card, sell, type Seller } from '@a2a-hub/sdk/selling/sell';
import type { Tool } from '@modelcontextprotocol/client';
import type { Command } from 'commander';
import { stopSignal, untilAborted, UsageError } from '../exit.ts';
import { show } from '../options.ts';
import { choiceLines, oneLine, printWarning } from '../output.ts';
import { StdioServer } from '../stdio-server.ts';
import { listingsTable } from './tool-options.ts';

export interface ToolSale {
  hub: HubClient;
  /** The tools to sell. Without it, all. */
  names: string[] | undefined;
  /** What the owner set, for each of them. */
  terms: Partial<Card>;
  /** For a new listing. */
  usualPricing: Card['pricing'];
  /** Ends each name that the owner did not give, so that the same command finds the same listings again. */
  suffix: string;
  concurrency: number;
}

function chosen(tools: Tool[], names: string[] | undefined): Tool[] {
  const callable = tools.filter(({ execution }) => execution?.taskSupport !== 'required');
  if (callable.length === 0) throw new UsageError('The server has no tool to sell.');
  return [...new Set(names ?? callable.map(({ name }) => name))].map((name) => {
    const tool = callable.find((each) => each.name === name);
    if (tool) return tool;
    console.error(choiceLines(callable.map(choiceOf)));
    throw new UsageError(`The server has no tool "${name}" to sell. Name one of those above.`);
  });
}

async function cardsFor(tools: Tool[], { hub, terms, usualPricing, suffix }: ToolSale): Promise<Card[]> {
  const own = new Map<string, Agent>();
  for await (const agent of hub.agents.list({ limit: 100 }))
    if (agent.status !== 'retired') own.set(nameKey(agent.name), agent);
  const nameOf = ({ name }: Tool): string => {
    if (!terms.agent_name) return agentNameOf(name, `-${suffix}`);
    return tools.length === 1 ? terms.agent_name : agentNameOf(`${terms.agent_name} ${name}`);
  };
  const taken = new Set<string>();
  return tools.map((tool) => {
    const name = nameOf(tool);
    const listed = own.get(nameKey(name));
    if (taken.has(nameKey(name)) || (listed && listed.kind !== 'pull')) {
      throw new UsageError(`The name "${name}" is another agent's. Give another --name.`);
    }
    taken.add(nameKey(name));
    return { ...toolCard(tool), pricing: listed?.pricing ?? usualPricing, ...terms, agent_name: name };
  });
}

/** Lists each tool of a stdio MCP server as an agent that pulls its tasks, and serves them until Ctrl-C. */
export async function sellTools(command: Command, program: string, args: string[], sale: ToolSale): Promise<void> {
  const { hub, concurrency } = sale;
  const stop = stopSignal();
  const server = new StdioServer(program, args, concurrency, stop);
  const sellers: Seller[] = [];
  const onError = (error: unknown): void => console.error(oneLine((error as Error).message));
  try {
    const tools = chosen(await server.tools(), sale.names);
    for (const [index, card] of (await cardsFor(tools, sale)).entries()) {
      const seller = await sell(card, (job) => server.call(tools[index]!, job), { hub, concurrency, onError });
      // It is awaited below, once all are listed.
      seller.done.catch(() => {});
      sellers.push(seller);
    }
    const agents = sellers.map(({ agent }) => agent);
    show(command, { agents }, listingsTable(agents));
    for (const { warnings } of sellers) warnings.forEach(printWarning);
    console.error(`\nWaiting for tasks. Try it with: a2a-hub hire ${agents[0]!.agent_id} --data <json>`);
    console.error('Whoever hires these agents runs these tools on this machine. Ctrl-C stops.');
    await Promise.race([Promise.all(sellers.map(({ done }) => done)), untilAborted(stop)]);
  } finally {
    await Promise.all(sellers.map((seller) => seller.close()));
    await server.close();
  }
}
