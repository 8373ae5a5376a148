import { background as dispatch } from '@a2a-hub/core/dispatch';
import { ORPHAN_JOB } from '../../packages/core/src/dispatch/stopping.ts';
import { feedConsumers, newFeed, runJob } from '@a2a-hub/core/events';
import { background as payments } from '@a2a-hub/core/payments';
import { background as pricing } from '@a2a-hub/core/pricing';
import { readTaskEvents, TEND_JOB } from '@a2a-hub/core/tasks';
import { bodyOf, startTestHub, type TestTenant } from '../support/hub.ts';
import { onboard } from '../support/money.ts';
import { startStripe } from '../support/stripe.ts';
import { Market, type Task } from './market.ts';
import { DAY_LIMIT, Tenant } from './wallets.ts';

export const DAY_MS = 86_400_000;

export const decimal = (micros: number) => (micros / 1e6).toFixed(7);
export const micros = (amount = '0') => Math.round(Number(amount) * 1e6);

export function priced(model: keyof Tenant['prices'], { prices, freeTasks }: Tenant) {
  const rate = prices[model];
  const units = { unit: 'page', minimum: decimal(3 * rate), tiers: [{ from: 11, rate: decimal(rate / 2) }] };
  const trial = (model === 'per_unit' || model === 'offer') && { free_tasks: freeTasks };
  return { pricing: { model, rate: decimal(rate), currency: 'USD', ...(model === 'per_unit' && units), ...trial } };
}

/** A tenant of the model, with its clients and its agents on the hub. */
export type Person = Tenant & { client: TestTenant; banker: Pick<TestTenant, 'post'>; agents: Record<string, string> };

const JOBS = { ...dispatch.jobs, ...pricing.jobs, ...payments.jobs };
const JOB_ORDER = [TEND_JOB, ORPHAN_JOB, ...Object.keys({ ...pricing.jobs, ...payments.jobs })];

/** A hub and its model. The agents take their work by pull, so nothing happens but what a step does. */
export async function openWorld() {
  const stripe = await startStripe();
  const hub = await startTestHub(stripe.env, { worker: false });
  // Just after midnight, so that the seconds which the run takes never end a day.
  hub.clock.advance(DAY_MS - (hub.clock.now().getTime() % DAY_MS));

  async function list(person: Person, model: keyof Person['prices']) {
    const card = {
      agent_name: `${person.client.tenantId} ${model}`,
      description: 'A seller.',
      skills: ['work'],
      delivery: 'pull',
    };
    const terms = { input_schema: {}, output_schema: {}, ...priced(model, person) };
    person.agents[model] = bodyOf(await person.client.post('/agents', { ...card, ...terms })).agent_id;
  }

  async function newPerson(): Promise<Person> {
    const client = await hub.newTenant();
    // A key with a spending limit cannot take money out.
    const banker = hub.client(bodyOf(await client.post('/keys', { name: 'Banker' })).api_key);
    const person = Object.assign(new Tenant(), { client, banker, agents: {} as Person['agents'] });
    await onboard(client, stripe);
    bodyOf(await client.patch(`/keys/${client.keyId}`, { limits: { per_day: decimal(DAY_LIMIT) } }));
    for (const model of Object.keys(person.prices)) await list(person, model as keyof Person['prices']);
    return person;
  }
  const people = await Promise.all([newPerson(), newPerson(), newPerson()]);

  /** Does the worker's part in a fixed order, since who renews first can decide who has the money to. */
  async function runDueJobs(): Promise<void> {
    await feedConsumers(
      hub.hub,
      [...pricing.consumers!, ...dispatch.consumers!, ...payments.consumers!],
      newFeed(readTaskEvents),
    );
    const due = await hub.hub.db.outbox.findMany({
      where: { kind: { in: JOB_ORDER }, due_at: { lte: hub.clock.now() } },
      orderBy: { subject_id: 'asc' },
    });
    const kind = JOB_ORDER.find((first) => due.some((job) => job.kind === first));
    if (!kind) return;
    for (const job of due) if (job.kind === kind) await runJob(hub.hub, job, JOBS[kind]!);
    return runDueJobs();
  }

  return {
    hub,
    stripe,
    people,
    model: new Market(people),
    /** Where the hub has each of the model's tasks. */
    paths: new Map<Task, { task: string; settlement: string }>(),
    /** The outcomes that the run reached, so that it cannot pass by doing little. */
    seen: new Set<string>(),
    list,
    runDueJobs,
    close: () => Promise.all([hub.close(), stripe.close()]),
  };
}
export type World = Awaited<ReturnType<typeof openWorld>>;

export interface Step {
  who: Person;
  other: Person;
  /** From 50 to 2,000. */
  cents: number;
  /** A number below `sides`, drawn anew each time. */
  roll: (sides: number) => number;
}

/** Each action is done to the hub and to the model, and is drawn as often as its weight says. One that finds nothing to act on is idle. */
export type Actions = Record<string, [weight: number, act: (step: Step) => Promise<'idle' | void>]>;
