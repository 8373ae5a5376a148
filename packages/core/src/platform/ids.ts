import { randomUUID } from 'node:crypto';

const IDS_PER_MS = 0x1000;
let lastMs = 0;
let place = 0;

/** A prefixed id of 32 hex digits: the time, a count within the millisecond, and 68 random bits. Ids sort by age. */
export function newId(prefix: string): string {
  const nowMs = Date.now();
  if (nowMs > lastMs || ++place === IDS_PER_MS) {
    lastMs = Math.max(nowMs, lastMs + 1);
    place = 0;
  }
  // Node keeps a store of entropy for UUIDs, which makes them its cheapest random digits. These are all random.
  const uuid = randomUUID();
  const [time, count] = [lastMs.toString(16).padStart(12, '0'), place.toString(16).padStart(3, '0')];
  return `${prefix}_${time}${count}${uuid.slice(0, 5)}${uuid.slice(24)}`;
}
