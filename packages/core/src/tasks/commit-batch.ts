import { isDeadlock, prepared } from '../platform/database.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import type { Refusal } from '../platform/refusals.ts';

/** One change, ready for the SQL function `commit_changes`, with the rows that it must lock. */
export interface Change {
  json: string;
  taskIds: string[];
  walletIds: string[];
  counterKeys: string[];
}

/** Null when the change was written. */
export type Outcome = Refusal | { reason: 'error'; message: string } | null;

interface Waiting {
  change: Change;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** Each change is a subtransaction, and Postgres slows down past 64 of them in one transaction. */
const CHANGES_PER_BATCH = 48;
const CHARACTERS_PER_BATCH = 2_000_000;
const BATCHES_IN_FLIGHT = 2;
const DEADLOCK_TRIES = 5;

const commitChanges = prepared<{ outcomes: Outcome[] }>(
  'commit_changes',
  'SELECT commit_changes($1::jsonb, $2::text[], $3::text[], $4::text[]) AS outcomes',
);

const queueOf = perHub(() => ({ waiting: [] as Waiting[], inFlight: 0 }));

function takeBatch(waiting: Waiting[]): Waiting[] {
  let characters = 0;
  const end = waiting.findIndex(({ change }, index) => {
    characters += change.json.length;
    return index === CHANGES_PER_BATCH || (index > 0 && characters > CHARACTERS_PER_BATCH);
  });
  return waiting.splice(0, end === -1 ? waiting.length : end);
}

async function write(hub: Hub, changes: Change[]): Promise<Outcome[]> {
  const json = `[${changes.map((change) => change.json).join(',')}]`;
  const locks = (['taskIds', 'walletIds', 'counterKeys'] as const).map((kind) => [
    ...new Set(changes.flatMap((change) => change[kind])),
  ]);
  for (let tries = 1; ; tries++) {
    try {
      const [row] = await commitChanges(hub, json, ...locks);
      if (row?.outcomes.length !== changes.length) throw new Error('commit_changes did not answer for every change');
      return row.outcomes;
    } catch (error) {
      // Claims and rows that do not exist yet cannot be locked in order, so two batches can still meet.
      if (!isDeadlock(error) || tries === DEADLOCK_TRIES) throw error;
    }
  }
}

async function drain(hub: Hub): Promise<void> {
  const queue = queueOf(hub);
  while (queue.waiting.length > 0) {
    const batch = takeBatch(queue.waiting);
    try {
      const outcomes = await write(
        hub,
        batch.map(({ change }) => change),
      );
      batch.forEach((waiting, index) => waiting.resolve(outcomes[index] ?? null));
    } catch (error) {
      for (const waiting of batch) waiting.reject(error);
    }
  }
  queue.inFlight--;
}

/** Commits the change together with all others that are waiting. Nothing waits for a batch to fill. */
export function submitChange(hub: Hub, change: Change): Promise<Outcome> {
  const queue = queueOf(hub);
  return new Promise((resolve, reject) => {
    queue.waiting.push({ change, resolve, reject });
    if (queue.inFlight === BATCHES_IN_FLIGHT) return;
    queue.inFlight++;
    setImmediate(() => void drain(hub));
  });
}
