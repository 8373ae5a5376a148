import { setTimeout as sleep } from 'node:timers/promises';
import { CALLER_HEADER, CALLER_TYPE, type CallerClaims } from '@a2a-hub/contracts/caller-token';
import type { KeySet } from '@a2a-hub/contracts/keys';
import { createLocalJWKSet, decodeProtectedHeader, jwtVerify, type JWTVerifyGetKey } from 'jose';
import type { HubClient } from './client.ts';
import { VerificationError } from './errors.ts';
import { publishedKeys } from './receipts.ts';

export type CallerCheck = ({ hub: HubClient } | { /** A saved `/.well-known/jwks.json`. */ keys: KeySet }) & {
  /** Your agent's own id. Without it, any agent that the caller has hired could pass its token on to yours. */
  agentId: string;
};

type HeaderBag = Headers | Record<string, string | string[] | undefined>;

interface CallerKeys {
  ids: Set<string>;
  find: JWTVerifyGetKey;
}

/** However many made-up tokens arrive, the hub is asked for its keys no more often than this. */
const REFETCH_MS = 1000;
const knownKeys = new Map<string, { keys?: CallerKeys; fetching?: Promise<CallerKeys>; fetchedAt: number }>();

function callerKeys({ keys }: KeySet): CallerKeys {
  const own = keys.filter(({ kid }) => kid.startsWith('caller_'));
  return { ids: new Set(own.map(({ kid }) => kid)), find: createLocalJWKSet({ keys: own }) };
}

/** The hub never withdraws a public key, so its keys are read again only for one that is new. */
async function keysWith(hub: HubClient, kid: string): Promise<CallerKeys> {
  const known = knownKeys.get(hub.url) ?? { fetchedAt: -Infinity };
  knownKeys.set(hub.url, known);
  if (known.keys?.ids.has(kid)) return known.keys;
  return (known.fetching ??= sleep(Math.max(0, known.fetchedAt + REFETCH_MS - performance.now()))
    .then(async () => (known.keys = callerKeys(await publishedKeys(hub))))
    .finally(() => Object.assign(known, { fetching: undefined, fetchedAt: performance.now() })));
}

function tokenIn(given: string | HeaderBag | null | undefined): string {
  if (typeof given === 'string') return given.trim();
  const entries = given instanceof Headers ? [...given] : Object.entries(given ?? {});
  return String(entries.find(([name]) => name.toLowerCase() === CALLER_HEADER)?.[1] ?? '');
}

function keyIdOf(token: string): string {
  try {
    const { kid } = decodeProtectedHeader(token);
    if (kid?.startsWith('caller_')) return kid;
  } catch {
    // It is refused below, like any other text.
  }
  throw new VerificationError(token ? 'This is not a caller token.' : 'The call has no A2A-Hub-Caller header.');
}

/** Returns who hired the agent, from a call's headers or from the token itself, once that hub is known to say so. */
export async function verifyCaller(
  call: string | HeaderBag | null | undefined,
  check: CallerCheck,
): Promise<CallerClaims> {
  if (!check.agentId) throw new TypeError("Give `agentId`, your agent's own id.");
  const token = tokenIn(call);
  const kid = keyIdOf(token);
  const { find } = 'keys' in check ? callerKeys(check.keys) : await keysWith(check.hub, kid);
  const expected = { algorithms: ['ES256'], typ: CALLER_TYPE, audience: check.agentId, requiredClaims: ['exp'] };
  const { payload } = await jwtVerify<CallerClaims>(token, find, expected).catch((cause: Error) => {
    throw new VerificationError(`The hub does not vouch for this caller: ${cause.message}.`, { cause });
  });
  return payload;
}
