import { hash } from 'node:crypto';
import { decodeSdJwtSync, getClaimsSync } from '@sd-jwt/core';
import { compactVerify, decodeProtectedHeader, type JWK } from 'jose';
import { z } from 'zod';
import { MandateRefusal, parseClaims, unresolved, unverified } from './refusal.ts';

export const CLOCK_SKEW_SECONDS = 300;

export interface Trust {
  /** The keys that may sign a root token. */
  keys: JWK[];
  aud: string;
  nonce: string;
  now: Date;
}

export interface Chain {
  /** The limits that the trusted key signed. Null in direct mode, where it signed the purchase itself. */
  open: Record<string, unknown> | null;
  closed: Record<string, unknown>;
  /** The root's signed text. Unlike its hash, it does not change with the disclosures or with a second signature. */
  rootText: string;
  /** The root with its disclosures, as `payment.reference` names it. */
  rootHash: string;
}

export function digestOf(text: string): string {
  return hash('sha256', text, 'base64url');
}

const hasher = (data: string | ArrayBuffer): Uint8Array =>
  hash('sha256', typeof data === 'string' ? data : Buffer.from(data), 'buffer');

/** The SD-JWTs of a chain, each with its final `~`. */
export function splitChain(token: string): string[] {
  return token.split('~~').map((segment) => (segment.endsWith('~') ? segment : `${segment}~`));
}

export function jwtOf(segment: string): string {
  return segment.slice(0, segment.indexOf('~'));
}

const Times = z.looseObject({ iat: z.number().optional(), nbf: z.number().optional(), exp: z.number().optional() });
const Envelope = Times.extend({ delegate_payload: z.tuple([Times]) });
const Hop = z.object({
  iat: z.number(),
  aud: z.union([z.string(), z.array(z.string())]),
  nonce: z.string(),
  sd_hash: z.string().optional(),
  issuer_jwt_hash: z.string().optional(),
});
const Holder = z.object({
  cnf: z.object({ jwk: z.object({ kty: z.literal('EC'), crv: z.literal('P-256'), x: z.string(), y: z.string() }) }),
});

function requireCurrent({ iat, nbf, exp }: z.output<typeof Times>, now: Date, what: string): void {
  const seconds = now.getTime() / 1000;
  if (exp !== undefined && seconds > exp + CLOCK_SKEW_SECONDS) throw unverified('exp', `${what} has expired.`);
  if (Math.max(iat ?? 0, nbf ?? 0) > seconds + CLOCK_SKEW_SECONDS) throw unverified('iat', `${what} is not valid yet.`);
}

/** Lists in which a withheld element can only narrow what is allowed. */
const WITHHOLDABLE = new Set(['allowed', 'acceptable_items', 'delegate_payload']);

/** True when something that could be a limit is withheld: a constraint, an expiry, a preset. */
function withholdsLimit(value: unknown, name: string, shown: Map<string, { key?: string; value: unknown }>): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value)) return value.some((item) => withholdsLimit(item, name, shown));
  const { _sd: hidden = [], '...': element, ...members } = value as { _sd?: string[]; '...'?: string };
  if (element !== undefined) {
    return shown.has(element) ? withholdsLimit(shown.get(element)?.value, '', shown) : !WITHHOLDABLE.has(name);
  }
  return (
    hidden.some((digest) => {
      const claim = shown.get(digest);
      return !claim || withholdsLimit(claim.value, claim.key ?? '', shown);
    }) || Object.entries(members).some(([key, member]) => withholdsLimit(member, key, shown))
  );
}

interface Segment {
  typ: string | undefined;
  envelope: z.output<typeof Envelope>;
  mandate: Record<string, unknown>;
  withholdsLimit: boolean;
}

async function isSignedByAny(jwt: string, keys: JWK[]): Promise<boolean> {
  const verdicts = await Promise.allSettled(keys.map((key) => compactVerify(jwt, key, { algorithms: ['ES256'] })));
  return verdicts.some(({ status }) => status === 'fulfilled');
}

async function readSegment(text: string, keys: JWK[], now: Date, what: string, signer: string): Promise<Segment> {
  try {
    const { kid, typ } = decodeProtectedHeader(jwtOf(text));
    const named = keys.filter((key) => key.kid === undefined || kid === undefined || key.kid === kid);
    if (!(await isSignedByAny(jwtOf(text), named))) {
      throw unverified('signature', `${what} is not signed with ES256 by ${signer}.`);
    }
    const { jwt, disclosures } = decodeSdJwtSync(text, hasher);
    if ((jwt.payload['_sd_alg'] ?? 'sha-256') !== 'sha-256') throw unverified('_sd_alg', `${what} must use sha-256.`);
    const envelope = parseClaims(Envelope, getClaimsSync(jwt.payload, disclosures, hasher), what);
    const [mandate] = envelope.delegate_payload;
    requireCurrent(envelope, now, what);
    requireCurrent(mandate, now, what);
    const shown = new Map(disclosures.map((each) => [each.digestSync({ hasher, alg: 'sha-256' }), each]));
    return { typ, envelope, mandate, withholdsLimit: withholdsLimit(jwt.payload, '', shown) };
  } catch (error) {
    throw error instanceof MandateRefusal ? error : unverified('format', `${what} is not a well-formed SD-JWT.`);
  }
}

function requireBound(hop: Segment, rootSegment: string, trust: Trust, what: string): void {
  if (hop.typ !== 'kb+sd-jwt' && hop.typ !== 'kb-sd-jwt') throw unverified('typ', `${what} must have typ "kb+sd-jwt".`);
  if ('cnf' in hop.mandate) throw unverified('cnf', `${what} is the last of its chain, so it must not have "cnf".`);
  const { aud, nonce, sd_hash, issuer_jwt_hash } = parseClaims(Hop, hop.envelope, what);
  const bound =
    sd_hash === undefined
      ? issuer_jwt_hash === digestOf(jwtOf(rootSegment))
      : issuer_jwt_hash === undefined && sd_hash === digestOf(rootSegment);
  if (!bound) throw unverified('sd_hash', `${what} must name the open one by one of sd_hash and issuer_jwt_hash.`);
  if (![aud].flat().includes(trust.aud)) throw unverified('aud', `${what} must have aud "${trust.aud}".`);
  if (nonce !== trust.nonce) throw unverified('nonce', `${what} must have the nonce of the quote.`);
}

/** Checks signatures, times and bindings, and resolves the disclosures. `kind` is "payment" or "checkout". */
export async function verifyChain(token: string, trust: Trust, kind: string): Promise<Chain> {
  const [rootSegment = '', hopSegment, ...further] = splitChain(token);
  if (further.length > 0) throw unresolved('delegation', 'A mandate can be delegated once. This chain is longer.');
  const rootName = `The ${hopSegment ? 'open ' : ''}${kind} mandate`;
  const root = await readSegment(rootSegment, trust.keys, trust.now, rootName, 'a key that the tenant registered');
  const identity = { rootText: jwtOf(rootSegment).replace(/\.[^.]*$/, ''), rootHash: digestOf(rootSegment) };
  if (!hopSegment) return { ...identity, open: null, closed: root.mandate };

  if (root.withholdsLimit) {
    throw unresolved(
      'disclosure',
      `${rootName} withholds a part that may limit it. Only list entries can be withheld.`,
    );
  }
  const hopName = `The closed ${kind} mandate`;
  const { jwk } = parseClaims(Holder, root.mandate, rootName).cnf;
  const hop = await readSegment(hopSegment, [jwk], trust.now, hopName, "the key in the open mandate's cnf");
  requireBound(hop, rootSegment, trust, hopName);
  return { ...identity, open: root.mandate, closed: hop.mandate };
}

/** The Checkout JWT that a checkout mandate discloses, before anything is verified. It names the nonce to expect. */
export function disclosedCheckoutJwt(token: string): string | undefined {
  try {
    const { jwt, disclosures } = decodeSdJwtSync(splitChain(token).at(-1) ?? '', hasher);
    const [mandate] = Envelope.parse(getClaimsSync(jwt.payload, disclosures, hasher)).delegate_payload;
    return z.string().optional().parse(mandate['checkout_jwt']);
  } catch {
    throw unverified('format', 'The checkout mandate is not a well-formed SD-JWT.');
  }
}
