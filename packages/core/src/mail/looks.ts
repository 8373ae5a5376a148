import { bringJobsForward } from '../events/index.ts';
import { OPERATOR_ID } from '../platform/actor.ts';
import { later, SECOND_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import type { Hub } from '../platform/hub.ts';
import { hasMail } from './smtp.ts';

/** Mails what is new among the things that need a tenant or the operator. `attention` runs it. */
export const LOOK_JOB = 'attention.look';

/** What happens within this time goes into one mail. */
const GATHER_MS = 5 * SECOND_MS;

export async function lookSoon(hub: Hub, tx: Transaction, ownerIds: Iterable<string>): Promise<void> {
  if (!hasMail(hub.settings)) return;
  const jobs = [...ownerIds].map((id) => ({
    kind: LOOK_JOB,
    subject_id: id,
    tenant_id: id === OPERATOR_ID ? null : id,
  }));
  await bringJobsForward(tx, jobs, later(hub.clock.now(), GATHER_MS));
}
