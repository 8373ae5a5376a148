import { say } from '@a2a-hub/contracts/reasons';
import type { Tenant, TenantInput } from '@a2a-hub/contracts/tenants';
import { type Actor, SYSTEM } from '../platform/actor.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { transact } from '../platform/transaction.ts';
import { addOwnTenant, foundedBefore, isOperatorUser, join, lockUser, requirePerson } from '../tenants/index.ts';
import { postCredit } from './adjustments.ts';

const MAX_OWNED_TENANTS = 10;

/** A person creates a tenant and owns it. Their first gets the starting credit, in the same commit. */
export async function signUpTenant(hub: Hub, actor: Actor, input: TenantInput): Promise<Tenant> {
  const id = requirePerson(actor);
  const { HUB_SIGN_UP, HUB_STARTING_CREDIT: amount, HUB_CURRENCY: currency } = hub.settings;
  return transact(hub, actor, async (tx) => {
    const user = await lockUser(tx, id);
    if (HUB_SIGN_UP !== 'open' && !isOperatorUser(hub, user)) {
      throw new HubError('forbidden', say('sign_up_closed'));
    }
    if ((await tx.membership.count({ where: { user_id: id, role: 'owner' } })) >= MAX_OWNED_TENANTS) {
      throw new HubError('limit_reached', say('too_many_tenants', { limit: MAX_OWNED_TENANTS }));
    }
    const tenant = await addOwnTenant(hub, tx, actor, input);
    await join(hub, tx, actor, tenant.tenant_id, 'owner');
    if (user.founded_at) return tenant;
    await tx.user.update({ where: { id }, data: { founded_at: hub.clock.now() } });
    const credit = { amount, currency, promotional: true, reason: 'Starting credit' };
    if (amount > 0n && !(await foundedBefore(hub, tx, user)))
      await postCredit(hub, tx, SYSTEM, tenant.tenant_id, credit);
    return tenant;
  });
}
