import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  hash,
  hkdfSync,
  randomBytes,
  timingSafeEqual,
} from 'node:crypto';
import type { Database } from './database.ts';
import { type Settings, SetupError } from './settings.ts';

/** Encrypts what the hub must be able to read again, such as agents' credentials. */
export interface Vault {
  /** `context` names what the text is, such as `agent.auth:<id>`. A ciphertext opens under no other. */
  seal(plaintext: string, context: string): string;
  open(ciphertext: string, context: string): string;
  /** A signature that only this hub can make. It outlives a change of `HUB_SECRET`. */
  mac(purpose: string, data: string): string;
}

const DATA_KEY_ID = 'k1';
const IV_BYTES = 12;
const TAG_BYTES = 16;

function deriveKey(secret: string | Buffer, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', secret, 'a2a-hub', purpose, 32));
}

function encrypt(key: Buffer, plaintext: Buffer, context: string): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv('aes-256-gcm', key, iv).setAAD(Buffer.from(context));
  return Buffer.concat([iv, cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]).toString('base64url');
}

function decrypt(key: Buffer, ciphertext: string, context: string): Buffer {
  const bytes = Buffer.from(ciphertext, 'base64url');
  const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, IV_BYTES)).setAAD(Buffer.from(context));
  decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]);
}

function wrap(dataKey: Buffer, secret: string): string {
  return encrypt(deriveKey(secret, 'wrap'), dataKey, DATA_KEY_ID);
}

function unwrap(wrapped: string, secret: string | undefined): Buffer | null {
  try {
    return secret ? decrypt(deriveKey(secret, 'wrap'), wrapped, DATA_KEY_ID) : null;
  } catch {
    return null;
  }
}

/** `HUB_SECRET` encrypts only the data key, so changing it rewrites one row. */
async function loadDataKey(db: Database, { HUB_SECRET, HUB_PREVIOUS_SECRET }: Settings): Promise<Buffer> {
  const where = { id: DATA_KEY_ID };
  const fresh = { ...where, wrapped: wrap(randomBytes(32), HUB_SECRET), created_at: new Date() };
  await db.dataKey.createMany({ data: fresh, skipDuplicates: true });
  const { wrapped } = await db.dataKey.findUniqueOrThrow({ where });
  const current = unwrap(wrapped, HUB_SECRET);
  if (current) return current;

  const previous = unwrap(wrapped, HUB_PREVIOUS_SECRET);
  if (!previous) {
    throw new SetupError(
      'HUB_SECRET is not the secret that this database was encrypted with. ' +
        'Set the right one; or, to change it, give the old one as HUB_PREVIOUS_SECRET.',
    );
  }
  await db.dataKey.update({ where, data: { wrapped: wrap(previous, HUB_SECRET) } });
  return previous;
}

export async function openVault(db: Database, settings: Settings): Promise<Vault> {
  const dataKey = await loadDataKey(db, settings);
  const sealKey = deriveKey(dataKey, 'seal');
  const macKey = deriveKey(dataKey, 'mac');
  return {
    seal: (plaintext, context) => `${DATA_KEY_ID}.${encrypt(sealKey, Buffer.from(plaintext), context)}`,
    open(ciphertext, context) {
      const [keyId, body = ''] = ciphertext.split('.');
      if (keyId !== DATA_KEY_ID) throw new Error(`a ciphertext names the unknown key ${keyId}`);
      return decrypt(sealKey, body, context).toString();
    },
    mac: (purpose, data) => createHmac('sha256', macKey).update(`${purpose}\n${data}`).digest('base64url'),
  };
}

/** The time that it takes tells nothing of either text. */
export function isSameSecret(given: string, known: string): boolean {
  return timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', known, 'buffer'));
}
