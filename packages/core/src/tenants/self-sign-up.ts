import type { NewTenant, TenantInput } from '@a2a-hub/contracts/tenants';
import type { Actor } from '../platform/actor.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { afterCommit, transact } from '../platform/transaction.ts';
import { addKey } from './keys.ts';
import { countSignUp } from './rate-limit.ts';
import { tenantRows } from './tenant-state.ts';
import { addOwnTenant } from './tenants.ts';

/** All the files of a tenant that has not paid yet. */
export const UNPAID_FILE_BYTES = 10 * 2 ** 20;

const SIGN_UP: Actor = { kind: 'system', id: 'sign-up', tenantId: null, scopes: [] };

/** Null where the operator does not allow it. */
export function signUpUrl({ settings }: Hub): string | null {
  return settings.HUB_AGENT_SIGN_UP ? `${settings.HUB_PUBLIC_URL}/a2a/v1/sign-up` : null;
}

export function signUpAdvice({ settings: { HUB_TERMS_URL: terms } }: Hub, url: string): string {
  const advice = `To get an API key, POST {"name": "<your name>"} to ${url}.`;
  return terms ? `${advice} Signing up accepts the terms at ${terms}.` : advice;
}

/** Makes a tenant and its first key for a caller with no credential. It gets no gift. */
export async function signUpAgent(hub: Hub, address: string, input: TenantInput): Promise<NewTenant> {
  if (!hub.settings.HUB_AGENT_SIGN_UP) {
    throw new HubError('not_found', 'This hub does not let agents sign up. Ask its operator for an API key.');
  }
  await countSignUp(hub, address);
  return transact(hub, SIGN_UP, async (tx) => {
    const tenant = await addOwnTenant(hub, tx, SIGN_UP, input);
    await tx.tenant.update({ where: { id: tenant.tenant_id }, data: { unpaid: true } });
    const { key_id, api_key } = await addKey(hub, tx, SIGN_UP, tenant.tenant_id, { name: 'First key', scopes: ['*'] });
    return { ...tenant, unpaid: true, key_id, api_key };
  });
}

/** True for a tenant that signed itself up and has not paid yet. It makes no query in the common case. */
export async function isUnpaid(hub: Hub, tenantId: string): Promise<boolean> {
  return (await tenantRows.get(hub, tenantId))?.unpaid ?? false;
}

/** Lets a worker, which authenticates nobody, learn whose turn a tenant uses. */
export function learnTurnOf(hub: Hub, tenantId: string): void {
  if (hub.settings.HUB_AGENT_SIGN_UP) tenantRows.get(hub, tenantId).catch(() => {});
}

export async function unpaidAmong(hub: Hub, tx: Transaction, tenantIds: string[]): Promise<Set<string>> {
  if (!hub.settings.HUB_AGENT_SIGN_UP || tenantIds.length === 0) return new Set();
  const where = { id: { in: [...new Set(tenantIds)] }, unpaid: true };
  return new Set((await tx.tenant.findMany({ where, select: { id: true } })).map(({ id }) => id));
}

/** Call it in the commit in which cash arrives for the tenant. */
export async function markPaid(hub: Hub, tx: Transaction, tenantId: string): Promise<void> {
  const { count } = await tx.tenant.updateMany({ where: { id: tenantId, unpaid: true }, data: { unpaid: false } });
  if (count > 0) afterCommit(tx, () => tenantRows.forget(hub, tenantId));
}
