import { createPublicKey, type JsonWebKey, type KeyObject } from 'node:crypto';
import { type AgentCard, canonicalizeAgentCard } from '@a2a-js/sdk';
import { base64url, decodeProtectedHeader, FlattenedSign, flattenedVerify } from 'jose';
import { configure } from 'safe-stable-stringify';
import { listOf, membersOf } from './fields.ts';
import { isObject, type JsonObject } from './model.ts';

export interface CardJws {
  protected: string;
  signature: string;
  kid?: string;
  jku?: string;
}

const MAX_SIGNATURES = 4;
const MAX_KEYS_TRIED = 8;
const canonicalJson = configure({ deterministic: true });

/** What A2A 1.0 signs: the fields that it defines, without defaults, in RFC 8785's form. */
function standardPayload(card: JsonObject): string {
  return canonicalizeAgentCard(card as unknown as AgentCard);
}

/** The official Python SDK departs from RFC 8785 in this, so its cards in Chinese would else count as forged. */
function asciiOnly(json: string): string {
  return json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export async function signCard<Card extends JsonObject>(
  card: Card,
  key: { alg: string; kid: string; jku: string; privateKey: KeyObject },
): Promise<Card & { signatures: { protected: string; signature: string }[] }> {
  const { privateKey, ...header } = key;
  const jws = await new FlattenedSign(Buffer.from(standardPayload(card)))
    .setProtectedHeader({ ...header, typ: 'JOSE' })
    .sign(privateKey);
  return { ...card, signatures: [{ protected: jws.protected!, signature: jws.signature }] };
}

/** The card's first few signatures. One that cannot be read is null. */
export function signaturesOf(card: JsonObject): (CardJws | null)[] {
  return listOf(card.signatures ?? undefined)
    .slice(0, MAX_SIGNATURES)
    .map((entry) => {
      if (!isObject(entry) || typeof entry.protected !== 'string' || typeof entry.signature !== 'string') return null;
      try {
        const { kid, jku } = decodeProtectedHeader(entry);
        const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
        return { protected: entry.protected, signature: entry.signature, kid: text(kid), jku: text(jku) };
      } catch {
        return null;
      }
    });
}

/** The keys of a key set that could have made the signature, and that are neither revoked nor expired. */
export function keysFor(jws: CardJws, keySet: unknown, now: Date): JsonObject[] {
  const lapsed = (key: JsonObject): boolean =>
    Boolean(key.revoked) || (typeof key.exp === 'number' && key.exp * 1000 <= now.getTime());
  return listOf(membersOf(keySet).keys)
    .filter(isObject)
    .filter((key) => (jws.kid === undefined || key.kid === jws.kid) && key.use !== 'enc' && !lapsed(key))
    .slice(0, MAX_KEYS_TRIED);
}

/**
 * True when one of the keys signed the card: either the whole document, or the fields of A2A 1.0. The second form
 * counts only for a card with `supportedInterfaces`, since it would leave the `url` of an older card unsigned.
 */
export async function isSignedBy(card: JsonObject, jws: CardJws, keys: JsonObject[]): Promise<boolean> {
  const { signatures: _signatures, ...whole } = card;
  const payloads = [() => canonicalJson(whole) ?? ''];
  if (listOf(membersOf(card).supportedInterfaces).length > 0) {
    payloads.push(
      () => standardPayload(card),
      () => asciiOnly(standardPayload(card)),
    );
  }
  const tries = keys.flatMap((key) =>
    payloads.map(async (payload) => {
      const signed = { protected: jws.protected, signature: jws.signature, payload: base64url.encode(payload()) };
      await flattenedVerify(signed, createPublicKey({ key: key as JsonWebKey, format: 'jwk' }));
    }),
  );
  return (await Promise.allSettled(tries)).some(({ status }) => status === 'fulfilled');
}
