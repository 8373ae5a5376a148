import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { type KeySet, type PublicJwk, SIGNING_PURPOSES, type SigningPurpose } from '@a2a-hub/contracts/keys';
import { sharedCache } from './cache.ts';
import type { Transaction } from './database.ts';
import type { Prisma, SigningKey as SigningKeyRow } from './generated/client.ts';
import type { Hub } from './hub.ts';
import { newId } from './ids.ts';
import { afterCommit } from './transaction.ts';

export const SIGNING_ALGORITHM = 'ES256';

export interface SigningKey {
  kid: string;
  privateKey: KeyObject;
  publicJwk: PublicJwk;
}

function newKeyRow(hub: Hub, purpose: string): Prisma.SigningKeyCreateManyInput {
  const id = newId(purpose);
  // As text: exporting a key object that was generated in the same process can deadlock Node 20.
  const { privateKey, publicKey } = generateKeyPairSync('ec', {
    namedCurve: 'P-256',
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
    publicKeyEncoding: { type: 'spki', format: 'pem' },
  });
  const { kty, crv, x, y } = createPublicKey(publicKey).export({ format: 'jwk' });
  return {
    id,
    purpose,
    current_for: purpose,
    public_jwk: { kty, crv, x, y, kid: id, alg: SIGNING_ALGORITHM, use: 'sig' },
    private_key: hub.vault.seal(privateKey, `signing_key:${id}`),
    created_at: hub.clock.now(),
  };
}

const currentKeys = sharedCache<SigningKey>('signing_key', async (hub, purpose) => {
  const where = { current_for: purpose };
  let row = await hub.db.signingKey.findUnique({ where });
  if (!row) {
    await hub.db.signingKey.createMany({ data: newKeyRow(hub, purpose), skipDuplicates: true });
    row = await hub.db.signingKey.findUniqueOrThrow({ where });
  }
  const privateKey = createPrivateKey(hub.vault.open(row.private_key!, `signing_key:${row.id}`));
  return { kid: row.id, privateKey, publicJwk: row.public_jwk as PublicJwk };
});

/** The key that signs for this purpose now. It is made on first use, so call this outside a transaction. */
export async function currentSigningKey(hub: Hub, purpose: SigningPurpose): Promise<SigningKey> {
  return (await currentKeys.get(hub, purpose))!;
}

const publicKeys = sharedCache<KeyObject>('public_key', async (hub, kid) => {
  const row = await hub.db.signingKey.findUnique({ where: { id: kid } });
  return row && createPublicKey({ key: row.public_jwk as PublicJwk, format: 'jwk' });
});

/** The public half of a key, current or retired. Null unless the hub made that key for that purpose. */
export async function verifyingKey(hub: Hub, purpose: SigningPurpose, kid: unknown): Promise<KeyObject | null> {
  const fits = typeof kid === 'string' && /^([a-z]+)_[0-9a-f]{32}$/.exec(kid)?.[1] === purpose;
  return fits ? publicKeys.get(hub, kid) : null;
}

/** Every public key that the hub has ever signed with, and those that it will sign with next. */
export async function publishedKeys(hub: Hub): Promise<KeySet> {
  await Promise.all(SIGNING_PURPOSES.map((purpose) => currentSigningKey(hub, purpose)));
  const rows = await hub.db.signingKey.findMany({ select: { public_jwk: true }, orderBy: { created_at: 'desc' } });
  return { keys: rows.map((row) => row.public_jwk as PublicJwk) };
}

/** Retires the purpose's key and destroys its private half. What it signed stays verifiable. */
export async function replaceSigningKey(hub: Hub, tx: Transaction, purpose: SigningPurpose): Promise<SigningKeyRow> {
  await tx.$executeRaw`LOCK TABLE signing_keys IN EXCLUSIVE MODE`;
  await tx.signingKey.updateMany({
    where: { current_for: purpose },
    data: { current_for: null, private_key: null, retired_at: hub.clock.now() },
  });
  afterCommit(tx, () => currentKeys.forget(hub, purpose));
  return tx.signingKey.create({ data: newKeyRow(hub, purpose) });
}
