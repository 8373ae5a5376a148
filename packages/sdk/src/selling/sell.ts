import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Agent, type AgentTerms, nameKey, type RegisteredAgent } from '@a2a-hub/contracts/agents';
import type { z } from 'zod';
import { HubClient } from '../client.ts';
import { isRefusal } from '../errors.ts';
import { createEndpoint, type Endpoint } from './endpoint.ts';
import type { Handler } from './job.ts';
import { type PullOptions, pullTasks } from './pull.ts';

type Terms = z.input<typeof AgentTerms>;

/** A hub card, less what the SDK fills in. Without schemas the agent takes and returns anything. */
export type Card = Omit<Terms, 'auth' | 'delivery'> &
  Required<Pick<Terms, 'agent_name' | 'description' | 'skills' | 'pricing'>>;

export interface SellOptions extends PullOptions {
  /** Defaults to `new HubClient()`. */
  hub?: HubClient;
  /**
   * Serves an endpoint for the hub to call, where the default is to pull tasks. The card's `endpoint` is its public
   * address, and defaults to the one it listens on.
   */
  listen?: { port: number; host?: string };
  /** For an endpoint that is already listed. Without it a new secret is made, which locks out any other copy. */
  signingSecret?: string;
}

export interface Seller {
  agent: Agent;
  warnings: RegisteredAgent['warnings'];
  /** Set for an endpoint. Give it to further copies. */
  signingSecret?: string;
  /** Settles after `close`, and rejects if the hub shuts the agent out. */
  done: Promise<void>;
  /** Takes no more tasks, and gives those in hand `graceMs` (10 seconds) to finish. The listing stays. */
  close(graceMs?: number): Promise<void>;
}

const GRACE_MS = 10_000;

export async function ownListing(hub: HubClient, name: string): Promise<Agent | undefined> {
  for await (const agent of hub.agents.list({ limit: 100 })) {
    if (agent.status !== 'retired' && nameKey(agent.name) === nameKey(name)) return agent;
  }
  return undefined;
}

/** Lists the card, or brings the tenant's listing of that name up to date, which keeps its id and reputation. */
async function publish(hub: HubClient, card: Card & Terms): Promise<RegisteredAgent> {
  const terms = { ...card, input_schema: card.input_schema ?? {}, output_schema: card.output_schema ?? {} };
  try {
    return await hub.agents.register(terms);
  } catch (error) {
    const listed = isRefusal(error, 'name_taken') ? await ownListing(hub, card.agent_name) : undefined;
    if (!listed) throw error;
    return hub.agents.update(listed.agent_id, terms);
  }
}

async function sellByPull(hub: HubClient, card: Card, handler: Handler<never>, options: SellOptions): Promise<Seller> {
  const { warnings, signing_secret: _unused, ...agent } = await publish(hub, { ...card, delivery: 'pull' });
  const puller = pullTasks(hub.connection, agent.agent_id, handler, options);
  return { agent, warnings, done: puller.done, close: (graceMs = GRACE_MS) => puller.drain(graceMs) };
}

async function sellByEndpoint(
  hub: HubClient,
  card: Card,
  handler: Handler<never>,
  options: SellOptions,
): Promise<Seller> {
  const { port = 0, host = '127.0.0.1' } = options.listen ?? {};
  let endpoint: Endpoint | undefined;
  // Until the secret is known no call can be checked, and the hub tries again after a 503.
  const server = createServer((request, reply) => (endpoint ? endpoint(request, reply) : reply.writeHead(503).end()));
  await once(server.listen(port, host), 'listening');
  const done = once(server, 'close').then(() => {});
  async function close(graceMs = GRACE_MS): Promise<void> {
    await endpoint?.drain(graceMs);
    server.close().closeIdleConnections();
    setTimeout(() => server.closeAllConnections(), 1000).unref();
    await done;
  }

  try {
    const ownUrl = `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/`;
    const terms = { ...card, endpoint: card.endpoint ?? ownUrl, auth: { type: 'none' }, delivery: 'push' } as const;
    const { warnings, signing_secret, ...agent } = await publish(hub, terms);
    const signingSecret =
      signing_secret ?? options.signingSecret ?? (await hub.agents.renewSigningSecret(agent.agent_id)).signing_secret;
    endpoint = createEndpoint(handler, { ...options, signingSecret, forwardHeaders: agent.forward_headers });
    return { agent, warnings, signingSecret, done, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Puts a function on the market. It pulls its tasks, unless `listen` asks for an endpoint. */
export function sell<Input = unknown>(card: Card, handler: Handler<Input>, options: SellOptions = {}): Promise<Seller> {
  const hub = options.hub ?? new HubClient();
  if (card.endpoint && !options.listen) {
    return Promise.reject(new TypeError('The card has an endpoint. Give `listen: { port }`, or remove it to pull.'));
  }
  return (options.listen ? sellByEndpoint : sellByPull)(hub, card, handler, options);
}
