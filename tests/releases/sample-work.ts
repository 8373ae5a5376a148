// What a hub can hold since version 0.2.0: files, prices by the unit, offers, refunds, projects, approvals and batches.
import { expect } from 'vitest';
import type { Script, TestAgent } from '../support/agents.ts';
import { bytesAt, holding, upload } from '../support/files.ts';
import { bodyOf, type startInstance } from '../support/hub.ts';
import { becomes, expectSoundBooks, walletOf } from '../support/money.ts';
import { openProject } from '../support/projects.ts';
import { send, taskBecomes } from '../support/tasks.ts';

type Site = Awaited<ReturnType<typeof startInstance>>;

const FILE = { name: '合同.pdf', bytes: Buffer.from([0x25, 0x50, 0x44, 0x46, 0, 0xff]) };

export const workScript: Script = ({ method, params: { input } }) =>
  method === 'tasks/send' && input === 'name a price'
    ? { status: 'offer', amount: 4 }
    : { status: 'completed', output: input ?? 'as agreed', usage: { units: 3 } };

/** Returns all that `expectWholeWork` needs, as plain JSON. */
export async function fillWork(site: Site, agent: TestAgent) {
  const buyer = await site.newTenant({ name: 'Buyer of work', credit: 100 });
  const seller = await site.newTenant({ name: 'Seller of work' });
  const auth = { type: 'api_key', credentials: 'the key of the working agent', header: 'X-Work-Key' };
  const listed = async (pricing: object): Promise<string> =>
    bodyOf(await seller.post('/agents', agent.card({ auth, pricing: { currency: 'USD', ...pricing } }))).agent_id;
  const byTask = await listed({ model: 'per_task', rate: '2' });
  const byPage = await listed({ model: 'per_unit', unit: 'page', rate: '0.50' });
  const byOffer = await listed({ model: 'offer' });
  const instant = { acceptance: 'instant' };

  const file = await upload(buyer, FILE.bytes, FILE.name);
  const read = await send(buyer, { agent_id: byPage, input: holding(file), budget: 5, ...instant }, 30);
  bodyOf(
    await seller.post(`/settlements/${read.settlement.settlement_id}/refunds`, { amount: '0.50', reason: '少一页' }),
  );
  const offered = await send(buyer, { agent_id: byOffer, input: 'name a price', ...instant }, 30);

  const project = await openProject(site, buyer, { budget: 10, approve_above: 4 });
  const startBatch = async (inputs: string[]) =>
    bodyOf(await project.key.post(`${project.path}/tasks`, { agent_id: byTask, inputs, budget: 2, ...instant }))
      .batch_id as string;
  const ended = await startBatch(['一', 'two']);
  await becomes(buyer, `/batches/${ended}`, { completed: 2, status: 'ended' });
  const unapproved = await startBatch(['a', 'b', 'c']);
  await becomes(buyer, `/batches/${unapproved}`, { approval: { status: 'pending' } });
  return {
    keys: { buyer: buyer.apiKey, seller: seller.apiKey, project: project.apiKey },
    tasks: { read: read.task_id, offered: offered.task_id },
    batches: { ended, unapproved },
    projectId: project.id,
    byTask,
  };
}
type SampleWork = Awaited<ReturnType<typeof fillWork>>;

export async function expectWholeWork(site: Site, { keys, tasks, batches, projectId, byTask }: SampleWork) {
  const [buyer, seller, project] = [site.client(keys.buyer), site.client(keys.seller), site.client(keys.project)];
  const read = bodyOf(await buyer.get(`/tasks/${tasks.read}`));
  const [part] = read.output.parts;
  const { pathname, search } = new URL(part.url);
  expect(part.filename).toBe(FILE.name);
  expect(await bytesAt(`${site.url}${pathname}${search}`)).toEqual(FILE.bytes);
  expect(bodyOf(await buyer.get(`/settlements/${read.settlement.settlement_id}`))).toMatchObject({
    unit_usage: { units: 3, cost: '1.50' },
    refunded_amount: '0.50',
  });
  expect(bodyOf(await project.get(`/batches/${batches.ended}/results?format=csv`))).toMatch(/一.*\n.*two/s);

  const offered = bodyOf(await buyer.get(`/tasks/${tasks.offered}`));
  bodyOf(await buyer.post(`/tasks/${tasks.offered}/offer/accept`, { offer_id: offered.offer.offer_id }));
  await taskBecomes(buyer, offered, { status: 'completed', settlement: { status: 'settled', amount: '4.00' } });
  bodyOf(await buyer.post(`/batches/${batches.unapproved}/approve`, {}));
  await becomes(buyer, `/batches/${batches.unapproved}`, { completed: 3, status: 'ended' });
  expect(bodyOf(await buyer.get(`/projects/${projectId}`))).toMatchObject({ spent: '10.00', remaining: '0.00' });
  expect((await project.post('/tasks/send', { agent_id: byTask, input: 'more', budget: 2 })).body.code).toBe(
    'spend_limit_reached',
  );
  // Five rows at 2, an offer of 4 and three pages at 0.50, less a refund of 0.50. The seller pays 2.5%.
  expect(await walletOf(buyer)).toMatchObject({ available: '85.00', held: '0.00' });
  expect(await walletOf(seller)).toMatchObject({ available: '14.625' });
  await expectSoundBooks(site);
}
