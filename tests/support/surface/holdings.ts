import { randomUUID } from 'node:crypto';
import { cookieName } from '../../../apps/api/src/http/session-cookie.ts';
import { issue } from '../../../packages/core/src/books/invoices/documents.ts';
import { SYSTEM } from '@a2a-hub/core/platform/actor';
import { transact } from '@a2a-hub/core/platform/transaction';
import { signInPerson } from '@a2a-hub/core/tenants';
import type { Script, TestAgent } from '../agents.ts';
import { apiClient, bodyOf, eventually, type TestHub } from '../hub.ts';
import { newSigner } from '../mandates.ts';

type Instance = Pick<TestHub, 'hub' | 'url' | 'operator' | 'newTenant'>;

export type TaskStage = 'working' | 'input_required' | 'completed' | 'disputed';

/** The script of the agent behind a tenant's holdings: a task stops at the stage that its input names. */
export const stagedWork: Script = ({ params: { input } }) => {
  const status = ['working', 'input_required'].includes(input?.stage) ? input.stage : 'completed';
  return { status, message: 'Which one?', output: input ?? 'done' };
};

/**
 * A tenant with one real thing for each kind of id that a route can take, under that parameter's name. It hires its
 * own private agent, so its key can do both sides of every job. Its texts all hold `secretWord`.
 */
export async function tenantWithHoldings(instance: Instance, agent: TestAgent) {
  const secretWord = `confidential${randomUUID().slice(0, 8)}`;
  const tenant = await instance.newTenant({ name: secretWord, credit: 1_000_000 });
  const post = async (path: string, body: object) => bodyOf(await tenant.post(path, body));
  const ids: Record<string, string> = { tenant_id: tenant.tenantId };

  async function list(model: string, skill: string): Promise<string> {
    const card = agent.card({
      agent_name: `${secretWord} ${randomUUID().slice(0, 8)}`,
      visibility: 'private',
      skills: [skill],
      pricing: { model, rate: '1', currency: 'USD' },
    });
    return (await post('/agents', card)).agent_id;
  }

  async function newTask(stage: TaskStage, terms = {}) {
    const sent = { agent_id: ids.agent_id, input: { stage, secretWord }, ...terms };
    const task = await post(`/tasks/send?wait=${stage === 'working' ? 0 : 30}`, sent);
    if (stage === 'disputed') await post(`/tasks/${task.task_id}/dispute`, { reason: secretWord });
    return task;
  }

  let taskStage: TaskStage = 'working';

  async function replaceTask(stage: TaskStage) {
    taskStage = stage;
    const { task_id, context_id, settlement } = await newTask(stage);
    Object.assign(ids, { task_id, context_id, settlement_id: settlement.settlement_id });
    return task_id as string;
  }

  const makers: Record<string, () => Promise<string>> = {
    key_id: async () => (await post('/keys', { name: secretWord })).key_id,
    file_id: async () => bodyOf(await tenant.post(`/files?filename=${secretWord}`, secretWord)).file_id,
    agent_id: () => list('per_task', 'echo'),
    report_id: async () => (await post(`/agents/${ids.agent_id}/reports`, { reason: secretWord })).report_id,
    async review_id() {
      const { task_id } = await newTask('completed', { acceptance: 'instant' });
      return (await post(`/tasks/${task_id}/reviews`, { rating: 4, comment: secretWord })).review_id;
    },
    async subscription_id() {
      return (await post(`/agents/${await list('subscription', 'monthly')}/subscriptions`, { budget: 1 }))
        .subscription_id;
    },
    invitation_id: async () => (await post('/invitations', { email: `${secretWord}@example.com` })).invitation_id,
    async user_id() {
      const identity = { issuer: 'test', subject: randomUUID(), name: secretWord, verifiedEmail: null };
      const { token: session } = await signInPerson(instance.hub, identity);
      const person = apiClient(instance.url, undefined, {
        cookie: `${cookieName(instance.hub, 'session')}=${session}`,
      });
      bodyOf(await person.post('/invitations/accept', { token: (await post('/invitations', {})).token }));
      return bodyOf(await person.get('/me')).user.user_id;
    },
    async mandate_key_id() {
      return (await post('/mandate-keys', { name: secretWord, jwk: (await newSigner(randomUUID())).jwk }))
        .mandate_key_id;
    },
    top_up_id: async () => (await post('/top-ups', { amount: 10, currency: 'USD' })).top_up_id,
    async payout_id() {
      const payout = { amount: '0.01', currency: 'USD', reference: `${secretWord} ${randomUUID()}` };
      return bodyOf(await instance.operator.post(`/tenants/${tenant.tenantId}/payouts`, payout)).payout_id;
    },
    // No month of this hub is over, so its document is an empty one.
    async invoice_id() {
      const place = { tenant_id: tenant.tenantId, currency: 'USD', role: 'requester', month: new Date(0) } as const;
      const content = { lines: [], totalMicros: 0n, feeMicros: 0n, topUpFeeMicros: 0n, promotionalMicros: 0n };
      await transact(instance.hub, SYSTEM, (tx) => issue(instance.hub, tx, place, content));
      return bodyOf(await tenant.get('/invoices')).items[0].invoice_id;
    },
    webhook_id: async () =>
      (await post('/webhooks', { url: `${agent.url}/${secretWord}`, events: ['task.failed'] })).webhook_id,
    async delivery_id() {
      const { task_id } = await newTask('completed', { callback_url: `${agent.url}/${secretWord}` });
      const deliveries = async () => bodyOf(await tenant.get(`/deliveries?subject_id=${task_id}`)).items;
      return eventually(async () => (await deliveries())[0]?.delivery_id ?? null);
    },
    project_id: async () => (await post('/projects', { name: secretWord, budget: 1000 })).project_id,
    async batch_id() {
      const rows = { agent_id: ids.agent_id, inputs: [secretWord] };
      const { batch_id } = await post(`/projects/${ids.project_id}/tasks`, rows);
      return bodyOf(await tenant.get(`/batches/${batch_id}?wait=30`)).batch_id;
    },
    task_id: () => replaceTask(taskStage),
  };

  /** Puts a fresh thing in the place of one that a call has changed. */
  async function renew(name: string) {
    if (makers[name]) ids[name] = await makers[name]();
  }

  for (const name of Object.keys(makers)) await renew(name);
  const bringTaskTo = async (stage: TaskStage) => {
    if (stage !== taskStage) await replaceTask(stage);
  };
  async function addPushConfig() {
    const path = `${instance.url}/a2a/rest/tasks/${ids.task_id}/pushNotificationConfigs`;
    bodyOf(await tenant.post(path, { id: 'push', url: `${agent.url}/${secretWord}` }, { 'a2a-version': '1.0' }));
  }
  return { tenant, secretWord, ids, renew, bringTaskTo, addPushConfig };
}
export type Holdings = Awaited<ReturnType<typeof tenantWithHoldings>>;

/** Counting requests, bringing the search index up to date, and making a signing key on first use are no effect of a call. */
const BOOKKEEPING = /^(rate_windows|search_\w+|signing_keys)$/;

async function tablesOf(pool: TestHub['hub']['pool']): Promise<string[]> {
  const { rows } = await pool.query(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`);
  return rows.map(({ tablename }) => tablename).filter((table) => !BOOKKEEPING.test(table));
}

/** A digest of each table, to show that calls changed nothing. */
export async function databaseState({ hub: { pool } }: Pick<TestHub, 'hub'>): Promise<Record<string, string>> {
  const digests = (await tablesOf(pool)).map(
    (table) => `(SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM "${table}" t) AS "${table}"`,
  );
  return (await pool.query(`SELECT ${digests.join(', ')}`)).rows[0];
}

/** Every stored row that names one of these ids, as text. */
export async function rowsNaming({ hub: { pool } }: Pick<TestHub, 'hub'>, ids: string[]): Promise<string[]> {
  const selects = (await tablesOf(pool)).map((table) => `SELECT '${table} ' || t::text FROM "${table}" t`);
  const { rows } = await pool.query(
    `SELECT line FROM (${selects.join(' UNION ALL ')}) AS stored (line) WHERE line ~ $1`,
    [ids.join('|')],
  );
  return rows.map(({ line }) => line);
}
