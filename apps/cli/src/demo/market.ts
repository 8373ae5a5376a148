import type { Agent } from '@a2a-hub/contracts/agents';
import { HubClient } from '@a2a-hub/sdk/client';
import type { Seller } from '@a2a-hub/sdk/selling/sell';
import { sellPrimeFactors } from '../../../../examples/prime-factors.ts';
import { sellRoutePlanner } from '../../../../examples/route-planner.ts';
import { startChecksumAgent } from '../../../../examples/stock-a2a-agent.ts';
import { sellSummarizer } from '../../../../examples/summarizer.ts';
import { sellTextStatistics } from '../../../../examples/text-statistics.ts';

export interface Party {
  name: string;
  tenantId: string;
  apiKey: string;
  hub: HubClient;
}

export interface Market {
  operator: HubClient;
  requester: Party;
  owner: Party;
  agents: Record<'statistics' | 'factors' | 'summarizer' | 'planner' | 'checksum', Agent>;
  /** What `close` stops. */
  running: { close(graceMs?: number): Promise<void> }[];
  close(): Promise<void>;
}

export async function newParty(
  operator: HubClient,
  name: string,
  credits: Record<string, string> = {},
): Promise<Party> {
  const { tenant_id: tenantId, api_key: apiKey } = await operator.tenants.create(name);
  for (const [currency, amount] of Object.entries(credits))
    await operator.tenants.credit(tenantId, { amount, currency });
  return { name, tenantId, apiKey, hub: new HubClient({ url: operator.url, apiKey }) };
}

export async function kept(market: Pick<Market, 'running'>, starting: Promise<Seller>): Promise<Agent> {
  const seller = await starting;
  market.running.push(seller);
  return seller.agent;
}

/** A requester with credit, and an owner who sells the example agents from this process. */
export async function openMarket(url: string, operatorKey: string): Promise<Market> {
  const operator = new HubClient({ url, apiKey: operatorKey });
  const requester = await newParty(operator, 'Requester', { USD: '10.00' });
  const owner = await newParty(operator, 'Agent owner');
  const { hub } = owner;
  const running: Market['running'] = [];
  async function close(): Promise<void> {
    await Promise.all(running.splice(0).map((part) => part.close(0)));
  }
  try {
    const stockAgent = await startChecksumAgent();
    running.push(stockAgent);
    const pricing = { model: 'per_task', rate: '0.01', currency: 'USD' } as const;
    const agents = {
      statistics: await kept({ running }, sellTextStatistics({ hub })),
      factors: await kept({ running }, sellPrimeFactors({ hub })),
      summarizer: await kept({ running }, sellSummarizer({ hub })),
      planner: await kept({ running }, sellRoutePlanner({ hub })),
      checksum: await hub.agents.register({ card_url: stockAgent.url, pricing }),
    };
    return { operator, requester, owner, agents, running, close };
  } catch (error) {
    await close();
    throw error;
  }
}
