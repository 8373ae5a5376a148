// Opens a seller's account with whichever version of Stripe's Accounts API the platform has.
import { say } from '@a2a-hub/contracts/reasons';
import type Stripe from 'stripe';
import { invalidField } from '../../platform/errors.ts';
import { ifReadable, isTurnedDown, labelFor } from './client.ts';

/** Stripe pays across the borders among the US, the UK, Canada, Switzerland and the EEA under its full agreement. */
const FULL_AGREEMENT_REGION = new Set(
  'US GB CA CH AT BE BG HR CY CZ DK EE FI FR DE GR HU IS IE IT LV LI LT LU MT NL NO PL PT RO SK SI ES SE'.split(' '),
);

export interface Seller {
  tenantId: string;
  country: string | undefined;
  email: string | undefined;
}

function isPayoutOnly(country: string | undefined, home: string | undefined): boolean {
  if (!country || !home || country === home) return false;
  return !FULL_AGREEMENT_REGION.has(country) || !FULL_AGREEMENT_REGION.has(home);
}

function openV1(
  stripe: Stripe,
  { tenantId, country, email }: Seller,
  home: string | undefined,
): Promise<{ id: string }> {
  return stripe.accounts.create({
    country,
    email,
    controller: {
      stripe_dashboard: { type: 'express' },
      fees: { payer: 'application' },
      losses: { payments: 'application' },
    },
    capabilities: { transfers: { requested: true } },
    ...(isPayoutOnly(country, home) && { tos_acceptance: { service_agreement: 'recipient' } }),
    metadata: labelFor(tenantId, tenantId),
  });
}

function openV2(
  stripe: Stripe,
  { tenantId, country, email }: Seller,
  home: string | undefined,
): Promise<{ id: string }> {
  if (!email) throw invalidField('email', say('stripe_needs_email'));
  return stripe.v2.core.accounts.create({
    contact_email: email,
    identity: { country: (country ?? home)?.toLowerCase() },
    dashboard: 'express',
    defaults: { responsibilities: { fees_collector: 'application', losses_collector: 'application' } },
    configuration: { recipient: { capabilities: { stripe_balance: { stripe_transfers: { requested: true } } } } },
    metadata: labelFor(tenantId, tenantId),
  });
}

/** An older platform has only version 1 unless it has signed up for 2. A new one refuses 1, in words that name 2. */
export async function openAccount(stripe: Stripe, seller: Seller): Promise<{ account_id: string; api: 'v1' | 'v2' }> {
  const home = (await ifReadable(stripe.accounts.retrieveCurrent()))?.country;
  try {
    return { account_id: (await openV1(stripe, seller, home)).id, api: 'v1' };
  } catch (error) {
    if (!isTurnedDown(error) || !/v2\/core\/accounts|Accounts v[12]/.test(error.message)) throw error;
    return { account_id: (await openV2(stripe, seller, home)).id, api: 'v2' };
  }
}

export async function onboardingLink(
  stripe: Stripe,
  { account_id: account, api }: { account_id: string; api: string },
  back: string,
): Promise<{ url: string; expiresAt: Date }> {
  const [type, urls] = ['account_onboarding' as const, { return_url: back, refresh_url: back }];
  if (api === 'v1') {
    const link = await stripe.accountLinks.create({ account, type, ...urls });
    return { url: link.url, expiresAt: new Date(link.expires_at * 1000) };
  }
  const link = await stripe.v2.core.accountLinks.create({ account, use_case: { type, account_onboarding: urls } });
  return { url: link.url, expiresAt: new Date(link.expires_at) };
}
