/** Offers, from the executor's terms to the hold that accepting them makes. */
import { formatAmount } from '@a2a-hub/contracts/decimal';
import type { AcceptOffer, DeclineOffer, MakeOffer } from '@a2a-hub/contracts/offers';
import { say } from '@a2a-hub/contracts/reasons';
import type { Task } from '@a2a-hub/contracts/tasks';
import { getListing, getVersion } from '../agents/index.ts';
import { type Actor, keyIdOf } from '../platform/actor.ts';
import { earliest } from '../platform/clock.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { approvalNeeded, capsOnHold, requireRoom, type SpendCap } from '../pricing/index.ts';
import {
  agree,
  askApproval,
  awaitsApproval,
  commandTask,
  confirmIfAgreed,
  decline,
  type Draft,
  hasOpenOffer,
  invalidState,
  isLatestOffer,
  noteOffer,
  offeredMicros,
  openOffer,
  putOffer,
  readOffer,
  requireExecutor,
  requireRequester,
  type StoredOffer,
  withoutSecrets,
} from '../tasks/index.ts';
import { needOfTask } from './need.ts';
import type { Need } from './offers.ts';
import { parentCap } from './parents.ts';

/** A mandate was signed for one quote, so it lets the price fall and never rise. */
function mandateCaps({ settlement }: Draft, micros: bigint): SpendCap[] {
  const { mandate, amount_micros, currency, counter_keys } = settlement;
  if (!mandate) return [];
  const detail = say('offer_past_mandate', { amount: formatAmount(amount_micros), currency });
  if (micros > amount_micros) throw new HubError('mandate_refused', detail, { constraint: 'payment_amount' });
  return counter_keys
    .filter((key) => key.startsWith('mandate:'))
    .map((key) => ({ key, capMicros: null, refusal: () => ({ code: 'mandate_refused', detail }) }));
}

/** Every limit on the new price: of the key that sent the task and the one that accepts, the project, the parent and the mandate. */
async function capsOnPrice(
  hub: Hub,
  draft: Draft,
  { payer, parent }: Need,
  micros: bigint,
  acceptingKeyId: string | null,
): Promise<SpendCap[]> {
  const { attempt } = draft;
  const listing = {
    ...(await getListing(hub, attempt.agent_id))!,
    version: await getVersion(hub, attempt.agent_version_id),
  };
  const caps = [...mandateCaps(draft, micros), ...(await capsOnHold(hub, payer, acceptingKeyId, listing, micros))];
  return parent && micros > 0n ? [...caps, parentCap(parent, attempt.currency)] : caps;
}

/** What the task could cost at the new price, if that has to be approved. */
async function costToApprove(
  hub: Hub,
  draft: Draft,
  need: Need,
  micros: bigint,
  keyId: string | null,
): Promise<bigint | null> {
  const cost = micros + BigInt(draft.task.check_state?.aside_micros ?? 0);
  if (micros <= draft.settlement.amount_micros || cost <= (need.approvedMicros ?? 0n)) return null;
  const isNeeded =
    (await approvalNeeded(hub, need.payer, cost)) || (await approvalNeeded(hub, { keyId, projectId: null }, cost));
  return isNeeded ? cost : null;
}

/** Agrees to the offer, as this key or as none. One that must first be approved stays open until then. */
export async function takeOffer(hub: Hub, draft: Draft, offer: StoredOffer, keyId: string | null): Promise<void> {
  const need = await needOfTask(hub, draft.task);
  const asked = offer.deadline && new Date(offer.deadline);
  if (asked && earliest(asked, need.parent?.task.deadline, need.endsBy) < asked) {
    throw invalidState(say('offer_past_parent'));
  }
  const micros = offeredMicros(draft, offer);
  if (micros === null) return agree(draft, offer, []);
  const caps = await capsOnPrice(hub, draft, need, micros, keyId);
  const cost = await costToApprove(hub, draft, need, micros, keyId);
  if (cost === null) return agree(draft, offer, caps);
  await requireRoom(hub, caps, micros - draft.settlement.amount_micros);
  askApproval(draft, { micros: cost, accepted: { key_id: keyId } });
}

/** Only a task's first offer can be taken without asking: one that leaves a trial as it is, or that the send allowed. */
function needsNoAnswer(draft: Draft, offer: StoredOffer): boolean {
  const { task, attempt, settlement } = draft;
  const micros = offeredMicros(draft, offer);
  if (task.offer || offer.deadline) return false;
  if (micros === null) return true;
  const fits = offer.currency === task.currency && micros <= task.budget_micros;
  return fits && task.accept_offers === true && attempt.price_model === 'offer' && !settlement.subscription_id;
}

/** Puts the executor's offer in the draft. Throws a 422 when its terms are unusable. An open offer again changes nothing. */
export type ReceiveOffer = (draft: Draft, terms: MakeOffer) => Promise<void>;

/** Runs a change that may receive an offer. If the hub accepts that by itself and is refused, it is left to the requester. */
export async function withOffers<Result>(
  hub: Hub,
  change: (receive: ReceiveOffer) => Promise<Result>,
): Promise<Result> {
  let hasAccepted = false;
  const receiver =
    (mayAccept: boolean): ReceiveOffer =>
    async (draft, terms) => {
      if (hasOpenOffer(draft) && isLatestOffer(draft, terms)) return;
      const offer = readOffer(draft, terms);
      if (confirmIfAgreed(draft, offer)) return;
      if (!mayAccept || !needsNoAnswer(draft, offer)) return putOffer(draft, offer);
      hasAccepted = true;
      noteOffer(draft, offer);
      await takeOffer(hub, draft, offer, null);
    };
  try {
    return await change(receiver(true));
  } catch (error) {
    if (!hasAccepted || !(error instanceof HubError) || error.status >= 500) throw error;
    return change(receiver(false));
  }
}

export function makeOffer(hub: Hub, actor: Actor, taskId: string, terms: MakeOffer): Promise<Task> {
  return withOffers(hub, (receive) =>
    commandTask(hub, actor, taskId, async (draft) => {
      await requireExecutor(hub, actor, draft);
      await receive(draft, withoutSecrets(hub, draft, terms));
    }),
  );
}

function wasAnswered({ task: { offer } }: Draft, offerId: string | undefined, status: StoredOffer['status']): boolean {
  return offer?.status === status && (offerId ?? offer.offer_id) === offer.offer_id;
}

/** Holds the offered price, or changes nothing. Accepting the same offer again does no harm. */
export function acceptOffer(hub: Hub, actor: Actor, taskId: string, { offer_id }: AcceptOffer): Promise<Task> {
  return commandTask(hub, actor, taskId, async (draft) => {
    requireRequester(actor, draft);
    if (wasAnswered(draft, offer_id, 'accepted')) return;
    const offer = openOffer(draft, offer_id);
    if (!awaitsApproval(draft.task)) await takeOffer(hub, draft, offer, keyIdOf(actor));
  });
}

/** Declining the same offer again does no harm. */
export function declineOffer(hub: Hub, actor: Actor, taskId: string, { offer_id }: DeclineOffer): Promise<Task> {
  return commandTask(hub, actor, taskId, (draft) => {
    requireRequester(actor, draft);
    if (!wasAnswered(draft, offer_id, 'declined')) decline(draft, openOffer(draft, offer_id));
  });
}
