/** A second hub process stops inside a transaction, as one on a lost host does. */
import { setTimeout as sleep } from 'node:timers/promises';
import { bodyOf, clientsOf } from '../../support/hub.ts';
import { queryOn } from '../../support/postgres.ts';
import type { HubProcess } from '../../support/processes.ts';
import { atRate, upTo } from './pace.ts';
import type { Abuse, Scene } from './scene.ts';

const TRIES = 200;
const FROZEN_MS = 100;

/** Freezes and thaws the peer, while `work` keeps it busy, until it is caught with such a lock. */
async function freezeHolding({ databaseUrl }: Scene, peer: HubProcess, lock: string, work: () => Promise<unknown>) {
  const holders = `SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE datname = current_database() AND state = 'idle in transaction' AND granted AND ${lock}
      AND state_change < now() - interval '${FROZEN_MS * 0.8} ms'`;
  for (let tries = 0; tries < TRIES; tries++) {
    work().catch(() => {});
    await sleep(Math.random() * 30);
    peer.child.kill('SIGSTOP');
    await sleep(FROZEN_MS);
    if ((await queryOn(databaseUrl, holders)).length > 0) return;
    peer.child.kill('SIGCONT');
  }
  throw new Error('The peer was never caught inside a transaction.');
}

async function sender({ noisy, seller }: Scene) {
  const { agent_id } = await seller();
  return async () => bodyOf(await noisy.post('/tasks/send', { agent_id, input: 'Hello.', acceptance: 'instant' }));
}

const frozenPeer: Abuse = {
  measure: "A process freezes while it holds another tenant's wallet",
  perSecond: 10,
  async prepare(scene) {
    const [peer, send] = await Promise.all([scene.startPeer('api'), sender(scene)]);
    const credit = () =>
      clientsOf(peer.url).operator.post(`/tenants/${scene.noisy.tenantId}/credits`, { amount: 1, currency: 'USD' });
    await freezeHolding(scene, peer, `relation = 'wallets'::regclass AND mode = 'RowExclusiveLock'`, credit);
    return () => atRate(10, upTo(80), send);
  },
};

const frozenFeed: Abuse = {
  measure: 'A process freezes while it holds the event feed',
  perSecond: 10,
  async prepare(scene) {
    const [peer, send] = await Promise.all([scene.startPeer('worker'), sender(scene)]);
    await freezeHolding(scene, peer, `locktype = 'advisory'`, send);
    return () => atRate(10, upTo(80), send);
  },
};

export const FREEZES = { 'frozen-peer': frozenPeer, 'frozen-feed': frozenFeed };
