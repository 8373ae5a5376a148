import { prepared } from '../platform/database.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import type { Refusal } from '../platform/refusals.ts';

/** One change, ready for the SQL function `commit_changes`. */
export interface Change {
  /** The items of each list, as JSON without its brackets. */
  lists: [name: string, items: string][];
  lockedTaskId: string | null;
}

/** Null when the change was written. */
export type Outcome = Refusal | { reason: 'error'; message: string } | null;

interface Waiting {
  change: Change;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

const CHANGES_PER_BATCH = 128;
const CHARACTERS_PER_BATCH = 2_000_000;
const BATCHES_IN_FLIGHT = 2;
/** Few large batches cost less than many small ones, so a batch overtakes another only once that one is slow. */
const OVERTAKE_AFTER_MS = 50;
const DEADLOCK_TRIES = 5;

const commitChanges = prepared<{ outcome: Outcome | { reason: 'deadlock' } }>(
  'commit_changes',
  'SELECT commit_changes($1::jsonb, $2::text[], $3) AS outcome',
);

interface Queue {
  waiting: Waiting[];
  inFlight: number;
  overtake?: NodeJS.Timeout | undefined;
}

const queueOf = perHub((): Queue => ({ waiting: [], inFlight: 0 }));

function takeBatch(waiting: Waiting[]): Waiting[] {
  let characters = 0;
  const end = waiting.findIndex(({ change }, index) => {
    for (const [, items] of change.lists) characters += items.length;
    return index === CHANGES_PER_BATCH || (index > 0 && characters > CHARACTERS_PER_BATCH);
  });
  return waiting.splice(0, end === -1 ? waiting.length : end);
}

function merged(batch: Waiting[]): string {
  const lists = new Map<string, string>();
  for (const [name, items] of batch.flatMap(({ change }) => change.lists)) {
    lists.set(name, lists.has(name) ? `${lists.get(name)},${items}` : items);
  }
  return `{${[...lists].map(([name, items]) => `"${name}":[${items}]`).join()}}`;
}

async function write(hub: Hub, batch: Waiting[]): Promise<Outcome> {
  const [json, taskIds] = [merged(batch), batch.flatMap(({ change }) => change.lockedTaskId ?? [])];
  // Rows that do not exist yet cannot be locked in order, so two commits can still meet.
  for (let tries = 0; tries < DEADLOCK_TRIES; tries++) {
    const [row] = await commitChanges(hub, json, taskIds, hub.clock.now());
    if (!row) throw new Error('commit_changes gave no answer');
    if (row.outcome?.reason !== 'deadlock') return row.outcome;
  }
  return { reason: 'error', message: 'it kept meeting a deadlock' };
}

/** A batch that is refused writes nothing, and is halved until each refusal has found its own change. */
async function settle(hub: Hub, batch: Waiting[]): Promise<void> {
  const outcome = await write(hub, batch);
  if (outcome === null || batch.length === 1) return batch.forEach((waiting) => waiting.resolve(outcome));
  const half = Math.ceil(batch.length / 2);
  await settle(hub, batch.slice(0, half));
  await settle(hub, batch.slice(half));
}

async function drain(hub: Hub): Promise<void> {
  const queue = queueOf(hub);
  while (queue.waiting.length > 0) {
    clearTimeout(queue.overtake);
    queue.overtake = undefined;
    const batch = takeBatch(queue.waiting);
    await settle(hub, batch).catch((error: unknown) => batch.forEach((waiting) => waiting.reject(error)));
  }
  queue.inFlight--;
}

function startDraining(hub: Hub): void {
  const queue = queueOf(hub);
  if (queue.inFlight === BATCHES_IN_FLIGHT) return;
  queue.inFlight++;
  setImmediate(() => void drain(hub));
}

/** Commits the change together with all others that are waiting. Nothing waits for a batch to fill. */
export function submitChange(hub: Hub, change: Change): Promise<Outcome> {
  const queue = queueOf(hub);
  return new Promise((resolve, reject) => {
    queue.waiting.push({ change, resolve, reject });
    if (queue.inFlight === 0) startDraining(hub);
    else queue.overtake ??= setTimeout(startDraining, OVERTAKE_AFTER_MS, hub);
  });
}
