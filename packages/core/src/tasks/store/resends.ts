import type { MessageContent } from '@a2a-hub/contracts/content';
import type { MarketTerms } from '@a2a-hub/contracts/tasks';
import { findReservation } from '../../platform/reservations.ts';
import { DAY_MS, later } from '../../platform/clock.ts';
import type { Hub } from '../../platform/hub.ts';
import { canonicalJson, sha256Hex } from '../../platform/json.ts';
import type { Draft } from '../machine/draft.ts';

/** The same for the same message from one tenant to one addressee. Null when the sender gave the message no id. */
export function resendKey(tenantId: string, addressee: unknown, message: MessageContent): string | null {
  return message.messageId ? `message:${tenantId}:${sha256Hex(canonicalJson([addressee, message]))}` : null;
}

/** The terms that make the same message another order. The deadline is not one: a client may work it out for each try. */
export function termsFingerprint(terms: MarketTerms): string {
  const { type, budget, acceptance, prefer, parent_task_id, mandate } = terms;
  const caller = [terms.on_behalf_of, terms.min_reputation, terms.verified_only || undefined];
  // Left out when none is given, so that a fingerprint from before these terms existed still fits.
  const more: unknown[] = caller.some((term) => term !== undefined) ? [caller] : [];
  if (terms.check) more.push(terms.check, acceptance);
  if (terms.accept_offers) more.push('accept_offers');
  return sha256Hex(
    canonicalJson([type, budget, acceptance ?? 'review', prefer ?? 'best', parent_task_id, mandate, ...more]),
  );
}

export function reserveResendKey(draft: Draft, key: string | null, fingerprint?: string): void {
  if (key) draft.reservations.push({ key, fingerprint, value: draft.task.id, expires_at: later(draft.now, DAY_MS) });
}

/** The task that this message already went to, within the last 24 hours. A reservation with no fingerprint fits any terms. */
export async function firstSend(
  hub: Hub,
  key: string | null,
): Promise<{ taskId: string; fingerprint: string | null } | null> {
  const reservation = key ? await findReservation(hub, key) : undefined;
  return reservation?.value ? { taskId: reservation.value, fingerprint: reservation.fingerprint } : null;
}
