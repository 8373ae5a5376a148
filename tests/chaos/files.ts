/** Tasks that take a file and return one. They are free and have tenants of their own, so no wallet counts them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type AgentCall, startAgent } from '../support/agents.ts';
import { holding, sha256, storedIn } from '../support/files.ts';
import { type Market, newParty } from './market.ts';
import { seeded } from './random.ts';
import type { Party } from './records.ts';

type Parts = Pick<Market, 'seed' | 'client' | 'records' | 'onEnd'>;

const PAUSE_MS = 500;
const MOST_BYTES = 2 ** 21;

const reversed = (bytes: Buffer) => Buffer.from(bytes).reverse();

async function upload({ client, records }: Parts, { apiKey }: Party, bytes: Buffer) {
  const file = await client.ok(apiKey, '/files?filename=work.bin', bytes);
  records.files.set(file.file_id, { apiKey, url: file.url, sha256: sha256(bytes) });
  return file;
}

async function listReverser(market: Parts, seller: Party): Promise<string> {
  const { client } = market;
  async function deliver({ params: { task_id, input, callback } }: AgentCall) {
    const output = holding(await upload(market, seller, reversed(await client.download(input.parts[0].url))));
    const { status, body } = await client.call(callback.token, `/tasks/${task_id}/complete`, { output });
    // An agent that is called twice delivers twice.
    if (status !== 200 && status !== 409) throw new Error(`delivering a file answered ${status}: ${body.detail}`);
  }
  const agent = await startAgent((call) => {
    client.spawn(() => deliver(call));
    return { status: 'working' };
  });
  market.onEnd(() => agent.close());
  const pricing = { model: 'per_task', rate: '0', currency: 'USD' };
  return (await client.ok(seller.apiKey, '/agents', agent.card({ skills: ['reverse'], pricing }))).agent_id;
}

/** Lists the agent, and gives what sends it one file after another until told to stop. */
export async function openFileTrade(market: Parts) {
  const { client } = market;
  const [buyer, seller] = await Promise.all([newParty(client, 'file-buyer'), newParty(client, 'file-seller')]);
  const agent_id = await listReverser(market, seller);

  async function hire(name: string) {
    const bytes = Buffer.alloc(seeded(market.seed, name).between(1, MOST_BYTES), name);
    const input = holding(await upload(market, buyer, bytes));
    let task = await client.ok(buyer.apiKey, '/tasks/send', { agent_id, input });
    while (task.completed_at === null) task = await client.ok(buyer.apiKey, `/tasks/${task.task_id}?wait=5`);
    if (task.status !== 'completed') throw new Error(`the task with ${name} is ${task.status}: ${task.error?.message}`);
    const result = await client.download(task.output.parts[0].url);
    if (!result.equals(reversed(bytes))) throw new Error(`the task with ${name} returned other bytes`);
  }
  return async (done: () => boolean) => {
    for (let number = 1; !done(); number++) {
      await client.attempt(() => hire(`file ${number}`));
      await sleep(PAUSE_MS);
    }
  };
}

export async function damagedFiles({ client, records }: Parts): Promise<string[]> {
  const problems: string[] = [];
  for (const [id, { apiKey, url, sha256: sent }] of records.files) {
    const found = await client.download(url, apiKey).then(sha256, (error: Error) => error.message);
    if (found !== sent) problems.push(`${id} gives ${found}, not ${sent}`);
  }
  return problems;
}

export function strayFiles({ records }: Parts, folder: string): string[] {
  return storedIn(folder).flatMap((id) => (records.files.has(id) ? [] : `${id} was never acknowledged`));
}
