/** An executor's offers, and the requester's answers to them. */
import type { MessageContent } from '@a2a-hub/contracts/content';
import { amountMicros, formatAmount } from '@a2a-hub/contracts/decimal';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { type MakeOffer, MARKET_EXTENSION, type TaskOffer } from '@a2a-hub/contracts/offers';
import { say } from '@a2a-hub/contracts/reasons';
import { DAY_MS, later } from '../../platform/clock.ts';
import { invalidField } from '../../platform/errors.ts';
import { newId } from '../../platform/ids.ts';
import { storableText } from '../../platform/json.ts';
import type { SpendCap } from '../../pricing/index.ts';
import { pendingApproval } from './approval.ts';
import {
  addEvent,
  addMessage,
  type Draft,
  invalidState,
  requireRoomForEvent,
  setStatus,
  type TaskEventData,
} from './draft.ts';
import { fund } from './settlement.ts';
import type { StoredOffer, TaskState } from './state.ts';
import { cancel, hearFromAgent, passOnAnswer, requireOpen } from './work.ts';

export function offerView({ offer_id, amount, currency, deadline, note, status }: StoredOffer): TaskOffer {
  return { offer_id, amount, currency, deadline, note, status };
}

/** An event leaves the note out, since it outlasts erasure. */
function eventData(offer: StoredOffer): Partial<TaskEventData> {
  const { note: _note, ...facts } = offerView(offer);
  return { offer: facts };
}

function askedIn({ amount, deadline }: MakeOffer): string {
  return `${amount ?? ''} ${deadline?.getTime() ?? ''}`;
}

/** True when the task's latest offer named this very amount and deadline. */
export function isLatestOffer({ task }: Pick<TaskState, 'task'>, terms: MakeOffer): boolean {
  return task.offer?.asked === askedIn(terms);
}

/** True when this attempt has had its answer to these very terms. */
export function hasHadVerdict({ task, attempt }: TaskState, terms: MakeOffer): boolean {
  return isLatestOffer({ task }, terms) && task.offer?.status !== 'open' && task.offer?.attempt === attempt.number;
}

/** The offer that the agent's terms come to. A trial stays free, whatever price is named. Throws when they are unusable. */
export function readOffer(draft: Draft, terms: MakeOffer): StoredOffer {
  const { task, attempt, settlement, now } = draft;
  const { amount, deadline, note } = terms;
  const { currency } = attempt;
  hearFromAgent(draft);
  if ((terms.currency ?? currency) !== currency) {
    throw invalidField('currency', say('offer_currency_differs', { currency }));
  }
  const isLater = deadline != null && deadline > task.deadline;
  const isUsable =
    deadline == null || (deadline > now && deadline <= later(task.created_at, LIMITS.deadlineDays * DAY_MS));
  if (!isUsable || (amount == null && !isLater)) {
    throw invalidField('deadline', say('offer_deadline_out_of_range', { days: LIMITS.deadlineDays }));
  }
  return {
    offer_id: newId('ofr'),
    amount: amount == null ? null : formatAmount(settlement.trial ? 0n : amount),
    currency,
    deadline: isLater ? deadline.toISOString() : null,
    // After a try that the requester may not see, a note could quote it.
    note: note && !task.check_state?.concealed ? storableText(note, LIMITS.noteCharacters) : null,
    status: 'open',
    asked: askedIn(terms),
    attempt: attempt.number,
  };
}

function termsInWords({ amount, currency, deadline }: TaskOffer): string {
  return [amount && `a total price of ${amount} ${currency}`, deadline && `time until ${deadline}`]
    .filter(Boolean)
    .join(' and ');
}

function logOffer(
  draft: Draft,
  offer: StoredOffer,
  type: 'task.input_required' | 'task.progress',
  advice?: string,
): void {
  const text = [`The agent asks for ${termsInWords(offer)}.`, offer.note, advice].filter(Boolean).join('\n\n');
  requireRoomForEvent(draft);
  addMessage(draft, addEvent(draft, type, eventData(offer)), 'agent', { parts: [{ text }] });
  draft.task.offer = offer;
  // No other agent was party to the bargain, so the task no longer fails over.
  draft.task.heard = true;
}

/** Asks the requester, in words that a client which knows nothing of offers can show. It replaces an open offer. */
export function putOffer(draft: Draft, offer: StoredOffer): void {
  const route = `POST /a2a/v1/tasks/${draft.task.id}/offer`;
  const advice = `To agree, ${route}/accept with {"offer_id": "${offer.offer_id}"}. To refuse, ${route}/decline.`;
  setStatus(draft, 'input_required');
  logOffer(draft, offer, 'task.input_required', advice);
  draft.task.asked = true;
}

/** Records an offer that this same change accepts, so that nobody who waits for the task sees it stop. */
export function noteOffer(draft: Draft, offer: StoredOffer): void {
  if (draft.task.status !== 'working') setStatus(draft, 'working');
  logOffer(draft, offer, 'task.progress');
}

/** The open offer. With an id, it must be that one. */
export function openOffer(draft: Draft, offerId?: string): StoredOffer {
  const { offer } = draft.task;
  requireOpen(draft);
  if (offer?.status !== 'open') throw invalidState(say('no_offer_open'));
  if ((offerId ?? offer.offer_id) !== offer.offer_id) throw invalidState(say('offer_replaced'));
  return offer;
}

function tellVerdict(draft: Draft, open: StoredOffer, status: 'accepted' | 'declined'): void {
  const { amount_micros, fee_micros, currency } = draft.settlement;
  const offer = (draft.task.offer = { ...open, status });
  const max_payout = { amount: formatAmount(amount_micros - fee_micros), currency };
  const next = status === 'accepted' ? 'Go on with the task.' : 'The task keeps its earlier terms.';
  const message: MessageContent = {
    parts: [{ text: `The requester ${status} ${termsInWords(offer)}. ${next}` }],
    metadata: { [MARKET_EXTENSION]: { [`${status}_offer`]: { ...offerView(offer), max_payout } } },
  };
  // The hub's own words are no input that a price by the token should count.
  const { input_bytes } = draft.task;
  passOnAnswer(draft, message, eventData(offer));
  draft.task.input_bytes = input_bytes;
}

/** What accepting the offer would hold. Null when it leaves the money as it is. */
export function offeredMicros({ settlement }: TaskState, { amount }: TaskOffer): bigint | null {
  return amount === null || settlement.trial ? null : amountMicros(amount);
}

/** Makes the offered amount the fixed charge and holds it, under these caps. It is the one way that a budget rises. */
export function agree(draft: Draft, offer: StoredOffer, caps: SpendCap[]): void {
  const { task, settlement, now } = draft;
  if (offer.deadline) Object.assign(task, { deadline: new Date(offer.deadline), queue_until: null });
  if (task.deadline <= now) throw invalidState(say('offer_too_late'));
  const micros = offeredMicros(draft, offer);
  if (micros !== null) {
    if (task.currency !== offer.currency && task.check_state?.aside_micros) {
      throw invalidState(say('offer_currency_differs', { currency: task.currency }));
    }
    if (task.currency !== offer.currency || micros > task.budget_micros) task.budget_micros = micros;
    task.currency = offer.currency;
    settlement.agreed_micros = micros;
    fund(draft, { holdMicros: micros, caps, subscriptionId: settlement.subscription_id });
  }
  tellVerdict(draft, offer, 'accepted');
}

/** A redo or a retry starts from the request, so its agent may name the agreed price again. Nobody is asked twice. */
export function confirmIfAgreed(draft: Draft, offer: StoredOffer): boolean {
  const agreed = draft.task.offer;
  const isSame = agreed?.status === 'accepted' && agreed.amount === offer.amount && !offer.deadline;
  if (!isSame || agreed.attempt === offer.attempt) return false;
  noteOffer(draft, offer);
  tellVerdict(draft, offer, 'accepted');
  return true;
}

/** A task that had no price ends, with no charge. Any other goes on at its old terms. */
export function decline(draft: Draft, offer: StoredOffer): void {
  const { task, attempt, settlement } = draft;
  const { agreed_micros, trial, subscription_id } = settlement;
  if (attempt.price_model !== 'offer' || agreed_micros !== null || trial || subscription_id) {
    return tellVerdict(draft, offer, 'declined');
  }
  task.offer = { ...offer, status: 'declined' };
  cancel(draft, null, { code: 'offer_declined', ...say('offer_declined') });
}

/** Declines the offer that the approval was for, or else ends a task whose agent was never hired. */
export function declineApproval(draft: Draft, words: string | undefined): void {
  const { micros, rows, accepted } = pendingApproval(draft);
  draft.task.approval = { status: 'declined', micros, rows };
  if (accepted) return decline(draft, openOffer(draft));
  const said = words ? say('approval_declined_because', { words }) : say('approval_declined');
  cancel(draft, null, { code: 'approval_declined', ...said });
}
