/** The terms that all the rows of a batch share, and what they can cost. */
import { BatchTerms } from '@a2a-hub/contracts/batches';
import { formatAmount } from '@a2a-hub/contracts/decimal';
import { type Listing, visibleListing } from '../../agents/index.ts';
import { type Need, needOf, offerFrom } from '../../hiring/index.ts';
import type { Actor } from '../../platform/actor.ts';
import type { Hub } from '../../platform/hub.ts';
import { holdFor } from '../../pricing/index.ts';

/** They are sealed, since they can hold credentials. */
export function sealTerms(hub: Hub, batchId: string, { budget, ...terms }: BatchTerms): string {
  const plain = { ...terms, budget: budget && { amount: budget.micros, currency: budget.currency } };
  const json = JSON.stringify(plain, (_name, value: unknown) =>
    typeof value === 'bigint' ? formatAmount(value) : value,
  );
  return hub.vault.seal(json, `batch.terms:${batchId}`);
}

export function openTerms(hub: Hub, batchId: string, sealed: string): BatchTerms {
  return BatchTerms.parse(JSON.parse(hub.vault.open(sealed, `batch.terms:${batchId}`)));
}

export interface RowPrice {
  need: Need;
  /** Of each task, with its judge's part. */
  budget: Need['budget'];
  /** The agent, if the terms name one. */
  listing: Listing | null;
  /** The most that one row can cost today. */
  micros: bigint;
}

/** Throws what would refuse every row, whatever its input. */
export async function priceRow(
  hub: Hub,
  actor: Actor,
  terms: BatchTerms,
  projectId: string | undefined,
): Promise<RowPrice> {
  const need = await needOf(hub, actor, { ...terms, project_id: projectId }, undefined);
  const reserveMicros = need.check?.reserveMicros ?? 0n;
  const budget = { ...need.budget, micros: need.budget.micros + reserveMicros };
  if (terms.agent_id === undefined) return { need, budget, listing: null, micros: budget.micros };
  const listing = await visibleListing(hub, actor, terms.agent_id);
  const { pricing } = listing.version;
  const { subscriptionId } = await offerFrom(hub, need, listing);
  // Free tasks do not count, since other tasks can use them up.
  const mayTakeAll = pricing.model === 'offer' && terms.accept_offers;
  const priceMicros = mayTakeAll ? need.budget.micros : holdFor(pricing, need.budget.micros);
  return { need, budget, listing, micros: reserveMicros + (subscriptionId ? 0n : priceMicros) };
}
