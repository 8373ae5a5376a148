import type { Actor } from './actor.ts';
import { NoRoom } from './answer-memory.ts';
import { type Reservation, findReservation } from './reservations.ts';
import { DAY_MS, later } from './clock.ts';
import { HubError } from './errors.ts';
import type { Hub } from './hub.ts';
import { canonicalJson, sha256Hex } from './json.ts';

/** Marks the actor's call as one to run once. `call` is whatever makes two calls the same: the path and the body. */
export function withIdempotencyKey(actor: Actor, key: string, call: unknown): Actor {
  const owner = actor.tenantId ?? (actor.kind === 'operator' ? 'operator' : actor.id);
  return {
    ...actor,
    idempotency: {
      key: `idempotency:${owner}:${sha256Hex(key)}`,
      fingerprint: sha256Hex(canonicalJson([actor.kind, actor.id, call])),
    },
  };
}

/** For a `call`: a plain hash of a weak password could be guessed at, so forwarded credentials count by a keyed one. */
export function withMaskedCredentials(hub: Hub, terms: unknown): unknown {
  const credentials = (terms as { credentials?: unknown } | null | undefined)?.credentials;
  if (credentials === undefined) return terms;
  return { ...(terms as object), credentials: hub.vault.mac('credentials', canonicalJson(credentials)) };
}

/** What a key holds: a result, or what to make it from again. */
type Stored = { result: unknown } | { kind: string; source: unknown };

function reservationsFor(hub: Hub, actor: Actor, stored: () => Stored): Reservation[] {
  if (!actor.idempotency) return [];
  const { key, fingerprint } = actor.idempotency;
  const value = hub.vault.seal(JSON.stringify(stored()), key);
  return [{ key, fingerprint, value, expires_at: later(hub.clock.now(), DAY_MS) }];
}

/** The reservation that stores a command's result in the command's own commit; none when the call has no key. */
export function resultReservations(hub: Hub, actor: Actor, result: () => unknown): Reservation[] {
  return reservationsFor(hub, actor, () => ({ result: result() }));
}

type Rebuild<Source> = (hub: Hub, actor: Actor, source: Source) => Promise<unknown>;
const rebuilders = new Map<string, Rebuild<never>>();

/**
 * Declares a kind of result that is too large to store. Returns its `resultReservations`, which stores a small source in its
 * place. A repeat of the call is answered with what `rebuild` makes of that.
 */
export function rebuiltResult<Source>(
  kind: string,
  rebuild: Rebuild<Source>,
): (hub: Hub, actor: Actor, source: () => Source) => Reservation[] {
  rebuilders.set(kind, rebuild);
  return (hub, actor, source) => reservationsFor(hub, actor, () => ({ kind, source: source() }));
}

async function storedResult<Result>(hub: Hub, actor: Actor): Promise<{ result: Result } | null> {
  const reservation = actor.idempotency && (await findReservation(hub, actor.idempotency.key));
  if (!reservation?.value) return null;
  if (reservation.fingerprint !== actor.idempotency?.fingerprint) {
    throw new HubError(
      'idempotency_key_reused',
      'This Idempotency-Key was used for another request in the last 24 hours. Use a new key for a new request.',
    );
  }
  const stored = JSON.parse(hub.vault.open(reservation.value, reservation.key)) as Stored;
  if (!('kind' in stored)) return stored as { result: Result };
  const rebuild = rebuilders.get(stored.kind);
  if (!rebuild) throw new Error(`an idempotency key holds a result of the unknown kind ${stored.kind}`);
  return { result: (await rebuild(hub, actor, stored.source as never)) as Result };
}

/** Runs the command, unless a call with the same key has committed: then answers with that call's result. */
export async function runOnce<Result>(hub: Hub, actor: Actor, command: () => Promise<Result>): Promise<Result> {
  if (!actor.idempotency) return command();
  const earlier = await storedResult<Result>(hub, actor);
  if (earlier) return earlier.result;
  try {
    return await command();
  } catch (error) {
    // To look for a twin would be to wait for memory a second time.
    if (error instanceof NoRoom) throw error;
    // A twin that committed first makes this call fail on its reservation, or on its effect, such as a taken name.
    const twin = await storedResult<Result>(hub, actor);
    if (twin) return twin.result;
    throw error;
  }
}
