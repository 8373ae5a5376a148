import type { MessageContent } from '@a2a-hub/contracts/content';
import { findClaim } from '../platform/claims.ts';
import { DAY_MS, later } from '../platform/clock.ts';
import type { Hub } from '../platform/hub.ts';
import { canonicalJson, sha256Hex } from '../platform/json.ts';
import type { Draft } from './draft.ts';

/** The same for the same message from one tenant to one addressee. Null when the sender gave the message no id. */
export function resendKey(tenantId: string, addressee: unknown, message: MessageContent): string | null {
  return message.messageId ? `message:${tenantId}:${sha256Hex(canonicalJson([addressee, message]))}` : null;
}

export function claimResendKey(draft: Draft, key: string | null): void {
  if (key) draft.claims.push({ key, value: draft.task.id, expires_at: later(draft.now, DAY_MS) });
}

/** The task that this message already went to, within the last 24 hours. */
export async function taskOfResend(hub: Hub, key: string | null): Promise<string | null> {
  return key ? ((await findClaim(hub, key))?.value ?? null) : null;
}
