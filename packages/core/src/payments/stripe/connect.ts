import type { Billing, Onboarding, OnboardingInput } from '@a2a-hub/contracts/payments';
import { say } from '@a2a-hub/contracts/reasons';
import { recordAudit } from '../../events/index.ts';
import type { Actor } from '../../platform/actor.ts';
import { HubError } from '../../platform/errors.ts';
import type { PayoutAccount } from '../../platform/generated/client.ts';
import type { Hub } from '../../platform/hub.ts';
import { transact } from '../../platform/transaction.ts';
import { countProviderCall, requireWithdrawer } from '../../tenants/index.ts';
import { askStripe, hasStripe } from './client.ts';
import { onboardingLink, openAccount } from './open-account.ts';

/**
 * Asks Stripe each time, so that the hub needs no second endpoint for the events of connected accounts. Version 1 of
 * the Accounts API reads those of both versions.
 */
export async function payoutAccountOf(hub: Hub, tenantId: string): Promise<PayoutAccount | null> {
  const row = hasStripe(hub) && (await hub.db.payoutAccount.findUnique({ where: { tenant_id: tenantId } }));
  if (!row) return null;
  const { account_id } = row;
  await countProviderCall(hub, 'stripe', tenantId);
  const { capabilities } = await askStripe(hub, (stripe) => stripe.accounts.retrieve(account_id));
  const ready = capabilities?.transfers === 'active';
  if (ready !== row.ready)
    await hub.db.payoutAccount.updateMany({ where: { tenant_id: tenantId, account_id }, data: { ready } });
  return { ...row, ready };
}

function statusOf(account: PayoutAccount | null): Billing['payout_account'] {
  if (!account) return 'none';
  return account.ready ? 'ready' : 'onboarding';
}

/** While Stripe cannot be asked, this gives what it last said, and why. */
export async function payoutAccountStatus(
  hub: Hub,
  tenantId: string,
): Promise<Pick<Billing, 'payout_account' | 'stripe_problem' | 'stripe_problem_why'>> {
  try {
    return { payout_account: statusOf(await payoutAccountOf(hub, tenantId)) };
  } catch (error) {
    if (!(error instanceof HubError)) throw error;
    const known = await hub.db.payoutAccount.findUnique({ where: { tenant_id: tenantId } });
    return { payout_account: statusOf(known), stripe_problem: error.message, stripe_problem_why: error.why };
  }
}

async function accountFor(hub: Hub, actor: Actor, tenantId: string, input: OnboardingInput): Promise<PayoutAccount> {
  const where = { tenant_id: tenantId };
  const known = await hub.db.payoutAccount.findUnique({ where });
  if (known) return known;
  const person = actor.kind === 'user' ? await hub.db.user.findUnique({ where: { id: actor.id } }) : null;
  const seller = { tenantId, country: input.country, email: input.email ?? person?.email ?? undefined };
  const opened = await askStripe(hub, (stripe) => openAccount(stripe, seller));
  // Of two accounts that were opened at once, the first is kept, and the other is never shown to anyone.
  await hub.db.payoutAccount.createMany({
    data: { ...where, ...opened, created_at: hub.clock.now() },
    skipDuplicates: true,
  });
  return hub.db.payoutAccount.findUniqueOrThrow({ where });
}

/** A link to Stripe's own pages, where the tenant says who it is and which bank account is paid. */
export async function startOnboarding(hub: Hub, actor: Actor, input: OnboardingInput): Promise<Onboarding> {
  const tenantId = await requireWithdrawer(hub, actor);
  await countProviderCall(hub, 'stripe', tenantId);
  const account = await accountFor(hub, actor, tenantId, input);
  const back = input.return_url ?? `${hub.settings.HUB_PUBLIC_URL}/`;
  const link = await askStripe(hub, (stripe) => onboardingLink(stripe, account, back));
  return transact(hub, actor, async (tx) => {
    await recordAudit(hub, tx, actor, {
      action: 'payout_account.onboarding',
      subject_id: account.account_id,
      tenant_id: tenantId,
    });
    return { url: link.url, expires_at: link.expiresAt.toISOString() };
  });
}

/** Stripe cannot change an account's country or agreement, so a wrong one is forgotten, and the next onboarding opens another. */
export async function removePayoutAccount(hub: Hub, actor: Actor): Promise<void> {
  const where = { tenant_id: await requireWithdrawer(hub, actor) };
  await transact(hub, actor, async (tx) => {
    const account = await tx.payoutAccount.findUnique({ where });
    if (!account) return;
    if ((await tx.payout.count({ where: { ...where, status: 'pending' } })) > 0) {
      throw new HubError('invalid_state', say('payout_under_way'));
    }
    await tx.payoutAccount.deleteMany({ where });
    await recordAudit(hub, tx, actor, { action: 'payout_account.removed', subject_id: account.account_id, ...where });
  });
}
