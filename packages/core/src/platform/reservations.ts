import { prepared, type Transaction } from './database.ts';
import type { Hub } from './hub.ts';
import { rowsJson } from './json.ts';

/** A key that only one commit can take, until it expires: an idempotency key, a message id, a nonce. Only its hash is stored. */
export interface Reservation {
  key: string;
  /** A SHA-256 hash, in hex. */
  fingerprint?: string | null;
  value?: string | null;
  /** Null keeps it for good. */
  expires_at: Date | null;
}

/** Fails the transaction with the refusal `key_taken` when one of the keys is taken. */
export async function reserve(tx: Transaction, reservations: Reservation[], now: Date): Promise<void> {
  await tx.$executeRaw`SELECT reserve(${rowsJson(reservations)}::jsonb, ${now})`;
}

const insertReservation = prepared(
  'try_reservation',
  'INSERT INTO reservations (key_hash, expires_at) VALUES (reservation_hash($1), $2) ON CONFLICT DO NOTHING RETURNING true',
);

/** Takes a key in a commit of its own. False when it is taken. */
export async function tryReserve(hub: Hub, key: string, expiresAt: Date): Promise<boolean> {
  return (await insertReservation(hub, key, expiresAt)).length > 0;
}

const selectReservation = prepared<Required<Omit<Reservation, 'expires_at'>>>(
  'find_reservation',
  `SELECT $1::text AS key, encode(fingerprint, 'hex') AS fingerprint, value FROM reservations
   WHERE key_hash = reservation_hash($1) AND (expires_at IS NULL OR expires_at > $2)`,
);

export async function findReservation(
  hub: Hub,
  key: string,
): Promise<Required<Omit<Reservation, 'expires_at'>> | undefined> {
  return (await selectReservation(hub, key, hub.clock.now()))[0];
}

const setFirstValue = prepared(
  'fill_reservation',
  'UPDATE reservations SET value = $2 WHERE key_hash = reservation_hash($1) AND value IS NULL',
);

/** Gives a reservation its value, unless it has one. */
export async function fillReservation(hub: Hub, key: string, value: string): Promise<void> {
  await setFirstValue(hub, key, value);
}

const upsertValue = prepared(
  'put_reservation',
  `INSERT INTO reservations (key_hash, value, expires_at) VALUES (reservation_hash($1), $2, $3)
   ON CONFLICT (key_hash) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at`,
);

/** Keeps a value under a key until it expires, in the place of any earlier one. */
export async function putReservation(hub: Hub, key: string, value: string, expiresAt: Date): Promise<void> {
  await upsertValue(hub, key, value, expiresAt);
}

const deleteReservation = prepared(
  'release_reservation',
  'DELETE FROM reservations WHERE key_hash = reservation_hash($1)',
);

export async function releaseReservation(hub: Hub, key: string): Promise<void> {
  await deleteReservation(hub, key);
}
