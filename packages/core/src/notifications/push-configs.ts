import type { ProtocolVersion, PushConfig } from '@a2a-hub/a2a/wire';
import { say } from '@a2a-hub/contracts/reasons';
import { WEBHOOK_LIMITS } from '@a2a-hub/contracts/webhooks';
import { scheduleJobs } from '../events/index.ts';
import { type Actor, hasScope, requireHirer } from '../platform/actor.ts';
import { sharedCache } from '../platform/cache.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type * as Stored from '../platform/generated/client.ts';
import { vetUrl } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { CATCH_UP_JOB } from './fan-out.ts';
import { giveUpOn } from './queue.ts';
import { lastTurnSeq, loadState, requested, type TaskRow } from '../tasks/index.ts';

type PushSecrets = Pick<PushConfig, 'token' | 'authentication'>;

export const cachedPushConfigs = sharedCache('push-config', (hub, id) =>
  hub.db.pushConfig.findUnique({ where: { id } }),
);

export function pushSecrets(hub: Hub, row: Stored.PushConfig): PushSecrets {
  return JSON.parse(hub.vault.open(row.secrets, `push.secrets:${row.id}`)) as PushSecrets;
}

/** A key that may only read is not shown what would let it pose as the hub. */
function configView(hub: Hub, actor: Actor, row: Stored.PushConfig): PushConfig {
  const secrets = hasScope(actor, 'tasks:send') ? pushSecrets(hub, row) : {};
  return { id: row.config_id, taskId: row.task_id, url: row.url, ...secrets };
}

async function requestedTask(hub: Hub, actor: Actor, id: string): Promise<TaskRow> {
  const state = await loadState(hub, id);
  if (!state || !requested(actor, state)) throw notFound('task');
  return state.task;
}

async function remove(hub: Hub, tx: Transaction, id: string): Promise<void> {
  await tx.pushConfig.deleteMany({ where: { id } });
  await giveUpOn(tx, id);
  afterCommit(tx, () => cachedPushConfigs.forget(hub, id));
}

/** The event before the requester last spoke. */
async function turnStart(tx: Transaction, taskId: string): Promise<number> {
  return (await lastTurnSeq(tx, taskId)) - 1;
}

/**
 * A new config is told all that has happened since the requester's latest message, also when the task has ended.
 * The same id replaces a config, and with the same URL it is told nothing twice.
 */
export async function setPushConfig(
  hub: Hub,
  actor: Actor,
  taskId: string,
  config: PushConfig,
  version: ProtocolVersion,
): Promise<PushConfig> {
  const tenantId = requireHirer(actor, 'tasks:send');
  const { context_id, judging } = await requestedTask(hub, actor, taskId);
  if (judging === 'sealed') throw new HubError('invalid_state', say('task_sealed'));
  const url = vetUrl(hub, config.url, 'url');
  const { token, authentication } = config;
  return transact(hub, { ...actor, idempotency: undefined }, async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`push-configs:${taskId}`}, 0))`;
    const others = await tx.pushConfig.findMany({ where: { task_id: taskId } });
    const earlier = others.find((row) => row.config_id === config.id);
    const most = WEBHOOK_LIMITS.pushConfigsPerTask;
    if (!earlier && others.length >= most) {
      throw new HubError('limit_reached', `A task has at most ${most} push configs. Delete one first.`);
    }
    if (earlier && earlier.url !== url) await remove(hub, tx, earlier.id);
    const id = earlier?.url === url ? earlier.id : newId('psh');
    const secrets = hub.vault.seal(JSON.stringify({ token, authentication }), `push.secrets:${id}`);
    const identity = { id, task_id: taskId, config_id: config.id ?? id, tenant_id: tenantId, context_id, url };
    const row = await tx.pushConfig.upsert({
      where: { id },
      create: { ...identity, version, secrets, last_seq: await turnStart(tx, taskId) },
      update: { version, secrets },
    });
    await scheduleJobs(hub, tx, [{ kind: CATCH_UP_JOB, subject_id: id, tenant_id: tenantId, due_at: hub.clock.now() }]);
    afterCommit(tx, () => cachedPushConfigs.forget(hub, id));
    return configView(hub, actor, row);
  });
}

/** Oldest first. */
export async function listPushConfigs(hub: Hub, actor: Actor, taskId: string): Promise<PushConfig[]> {
  requireHirer(actor, 'read', 'tasks:send');
  await requestedTask(hub, actor, taskId);
  const rows = await hub.db.pushConfig.findMany({ where: { task_id: taskId }, orderBy: { id: 'asc' } });
  return rows.map((row) => configView(hub, actor, row));
}

export async function getPushConfig(hub: Hub, actor: Actor, taskId: string, id: string): Promise<PushConfig> {
  const config = (await listPushConfigs(hub, actor, taskId)).find((each) => each.id === id);
  if (!config) throw notFound('push config');
  return config;
}

/** Nothing more is sent to it. Deleting it twice is fine. */
export async function deletePushConfig(hub: Hub, actor: Actor, taskId: string, id: string): Promise<void> {
  requireHirer(actor, 'tasks:send');
  await requestedTask(hub, actor, taskId);
  await transact(hub, { ...actor, idempotency: undefined }, async (tx) => {
    const row = await tx.pushConfig.findFirst({ where: { task_id: taskId, config_id: id } });
    if (row) await remove(hub, tx, row.id);
  });
}
