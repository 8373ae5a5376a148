import type { ErrorCode } from '@a2a-hub/contracts/errors';
import type { Said } from '@a2a-hub/contracts/reasons';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';

export interface SpendRefusal {
  code: ErrorCode;
  detail: Said | string;
  members?: object;
}

/** A counter that a hold is added to in its own commit, and that gets back whatever is not charged. */
export interface SpendCap {
  key: string;
  /** Null counts without limiting. */
  capMicros: bigint | null;
  /** Counts uses instead of money: it goes up by one and never down, and the cap is a number of uses. */
  uses?: true;
  /** Worded only when the cap is reached. */
  refusal: () => SpendRefusal;
}

export function refusalError({ code, detail, members }: SpendRefusal): HubError {
  return new HubError(code, detail, { ...members });
}

/** Refuses what a commit would refuse now, for a hold that is only quoted or asked for. */
export async function requireRoom(hub: Hub, caps: SpendCap[], holdMicros: bigint): Promise<void> {
  for (const { key, capMicros, uses, refusal } of caps) {
    if (capMicros === null) continue;
    const spent = await hub.db.counter.findUnique({ where: { key } });
    if ((spent?.value ?? 0n) + (uses ? 1n : holdMicros) > capMicros) throw refusalError(refusal());
  }
}
