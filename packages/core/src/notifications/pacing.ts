import { type Hub, perHub } from '../platform/hub.ts';
import { createTurns } from '../platform/turns.ts';
import { turnOf } from '../platform/unpaid.ts';

const MIB = 2 ** 20;
/** Deliveries that are being built and sent off, which is the part that costs the hub time. */
const STARTS = { total: 16, each: 2 };
/** A call that has no answer after this long is only waiting, and lets the next one start. */
const START_MS = 5;
/** The bodies of calls that are open. Those of up to `SMALL_BYTES` are bounded by the number of calls. */
const BYTES = { total: 32 * MIB, each: 8 * MIB };
const SMALL_BYTES = 16 * 1024;

const turnsOf = perHub(() => ({ starts: createTurns(STARTS), bytes: createTurns(BYTES) }));

/** Runs a delivery in its tenant's turn, once there is room for its body. `send` calls `built` before it calls out. */
export async function inTurn<Result>(
  hub: Hub,
  tenantId: string,
  bodyBytes: number,
  send: (built: () => void) => Promise<Result>,
): Promise<Result> {
  const { starts, bytes } = turnsOf(hub);
  const freeBytes = bodyBytes > SMALL_BYTES ? await bytes.take(turnOf(tenantId), bodyBytes) : undefined;
  const freeStart = await starts.take(turnOf(tenantId));
  let timer: NodeJS.Timeout | undefined;
  try {
    return await send(() => (timer = setTimeout(freeStart, START_MS)));
  } finally {
    clearTimeout(timer);
    freeStart();
    freeBytes?.();
  }
}
