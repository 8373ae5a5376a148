import { LRUCache } from 'lru-cache';
import { SECOND_MS } from '../../platform/clock.ts';
import { prepared } from '../../platform/database.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import type { Refusal } from '../../platform/refusals.ts';
import { threadTurnFor } from '../../platform/thread-turns.ts';
import { createTurns, interleave } from '../../platform/turns.ts';
import type { Change } from './change.ts';
import { createLockedOut, type Line, type LockedOut } from './locked-out.ts';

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
/** A larger change is written by itself, so that small ones do not wait for it. */
const SHARED_CHANGE = { characters: 64_000, events: 16 };
const SINGLE_WRITES = { total: 3, each: 1 };
/** What has refused one change is likely to refuse the next, which stays out of the shared batch for this long. */
const SUSPICION_MS = SECOND_MS;
/** How long a statement waits for a lock. Whoever holds one for longer may be frozen. */
const PATIENCE_MS = { first: 80, again: 50 };

type Written = ((NonNullable<Outcome> | { reason: 'locked' }) & { named?: string[]; key?: string }) | null;

const commitChanges = prepared<{ outcome: Written | { reason: 'deadlock' } }>(
  'commit_changes',
  `SELECT commit_changes($1, $2, $3, $4) AS outcome
   FROM set_config('lock_timeout', $5, true)`,
);

interface Queue extends Line<Waiting> {
  inFlight: number;
  overtake?: NodeJS.Timeout | undefined;
}

const queueOf = perHub((): Queue => ({ waiting: [], inFlight: 0 }));

const singlesOf = perHub(() => ({
  turns: createTurns(SINGLE_WRITES),
  suspects: new LRUCache<string, true>({ max: 10_000, ttl: SUSPICION_MS }),
}));

const lockedOutOf = perHub((hub): LockedOut<Waiting> =>
  createLockedOut((line) => settle(hub, takeBatch(hub, line), PATIENCE_MS.again)),
);

function sizeOf({ lists }: Change): number {
  return lists.reduce((characters, [, items]) => characters + items.length, 0);
}

function isLarge(change: Change): boolean {
  return change.events > SHARED_CHANGE.events || sizeOf(change) > SHARED_CHANGE.characters;
}

function isSuspect(hub: Hub, { exclusive, limited }: Change): boolean {
  const { suspects } = singlesOf(hub);
  return exclusive.some((name) => suspects.has(name)) || limited.some((name) => suspects.has(name));
}

/** Writes a change in a statement of its own, beside the shared batches and in its tenant's turn. */
function writeSingly(hub: Hub, waiting: Waiting): void {
  const { change } = waiting;
  void singlesOf(hub)
    .turns.take(change.tenantId)
    .then(async (release) => {
      await threadTurnFor(change.tenantId, sizeOf(change));
      await settle(hub, [waiting]).finally(release);
    });
}

/** When more is waiting than a batch holds, tenants take turns. */
function takeBatch(hub: Hub, queue: Line<Waiting>): Waiting[] {
  if (queue.waiting.length > CHANGES_PER_BATCH)
    queue.waiting = interleave(queue.waiting, ({ change }) => change.tenantId);
  let characters = 0;
  const end = queue.waiting.findIndex(({ change }, index) => {
    characters += sizeOf(change);
    return index === CHANGES_PER_BATCH || (index > 0 && characters > CHARACTERS_PER_BATCH);
  });
  const batch: Waiting[] = [];
  const taken = new Set<string>();
  for (const waiting of queue.waiting.splice(0, end === -1 ? queue.waiting.length : end)) {
    const { exclusive } = waiting.change;
    if (exclusive.some((name) => taken.has(name))) writeSingly(hub, waiting);
    else batch.push(waiting);
    for (const name of exclusive) taken.add(name);
  }
  return batch;
}

function merged(batch: Waiting[]): string {
  const lists = new Map<string, string>();
  for (const [name, items] of batch.flatMap(({ change }) => change.lists)) {
    lists.set(name, lists.has(name) ? `${lists.get(name)},${items}` : items);
  }
  return `{${[...lists].map(([name, items]) => `"${name}":[${items}]`).join()}}`;
}

async function write(hub: Hub, batch: Waiting[], patienceMs: number): Promise<Written> {
  const json = merged(batch);
  const locked = batch.flatMap(({ change }) => change.lockedUuid ?? []).sort();
  // In the order of their changes.
  const changed = batch.flatMap(({ change }) => (change.isNew ? [] : change.lockedUuid));
  // Rows that do not exist yet cannot be locked in order, so two commits can still meet.
  for (let tries = 0; tries < DEADLOCK_TRIES; tries++) {
    const [row] = await commitChanges(hub, json, locked, changed, hub.clock.now(), patienceMs);
    if (!row) throw new Error('commit_changes gave no answer');
    if (row.outcome?.reason !== 'deadlock') return row.outcome;
  }
  return { reason: 'error', message: 'it kept meeting a deadlock' };
}

/**
 * A batch that is refused writes nothing. The changes that the refusal names are then tried singly, and the rest again
 * together. A failure that names none is found by halving.
 */
async function settle(hub: Hub, batch: Waiting[], patienceMs = PATIENCE_MS.first): Promise<void> {
  if (batch.length === 0) return;
  let outcome: Written;
  try {
    outcome = await write(hub, batch, patienceMs);
  } catch (error) {
    return batch.forEach((waiting) => waiting.reject(error));
  }
  if (outcome?.reason === 'locked')
    return batch.forEach((waiting) => lockedOutOf(hub).add(waiting.change.tenantId, waiting));
  for (const name of outcome?.named ?? (outcome?.key ? [outcome.key] : [])) singlesOf(hub).suspects.set(name, true);
  if (outcome === null || batch.length === 1) return batch.forEach((waiting) => waiting.resolve(outcome));
  const suspects = batch.filter(({ change }) => isSuspect(hub, change));
  if (suspects.length > 0) {
    for (const waiting of suspects) writeSingly(hub, waiting);
    return settle(
      hub,
      batch.filter((waiting) => !suspects.includes(waiting)),
    );
  }
  const half = Math.ceil(batch.length / 2);
  await settle(hub, batch.slice(0, half));
  await settle(hub, batch.slice(half));
}

/** A change of a tenant whose changes are meeting a lock would only bring that wait into the shared batch. */
function joinsLockedOut(hub: Hub, waiting: Waiting): boolean {
  const lockedOut = lockedOutOf(hub);
  if (!lockedOut.has(waiting.change.tenantId)) return false;
  lockedOut.add(waiting.change.tenantId, waiting);
  return true;
}

async function drain(hub: Hub): Promise<void> {
  const queue = queueOf(hub);
  while (queue.waiting.length > 0) {
    clearTimeout(queue.overtake);
    queue.overtake = undefined;
    queue.waiting = queue.waiting.filter((waiting) => !joinsLockedOut(hub, waiting));
    await settle(hub, takeBatch(hub, queue));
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
    const waiting = { change, resolve, reject };
    if (joinsLockedOut(hub, waiting)) return;
    if (isLarge(change) || isSuspect(hub, change)) return writeSingly(hub, waiting);
    queue.waiting.push(waiting);
    if (queue.inFlight === 0) startDraining(hub);
    else queue.overtake ??= setTimeout(startDraining, OVERTAKE_AFTER_MS, hub);
  });
}
