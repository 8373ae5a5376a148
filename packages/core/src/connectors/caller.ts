/** What every call tells an agent of whoever hired it. */
import { sign } from 'node:crypto';
import { CALLER_HEADER, CALLER_TYPE, type CallerClaims } from '@a2a-hub/contracts/caller-token';
import type { Contact } from '../agents/index.ts';
import { SECOND_MS } from '../platform/clock.ts';
import type { Hub } from '../platform/hub.ts';
import { currentSigningKey, SIGNING_ALGORITHM } from '../platform/signing-keys.ts';
import type { Assignment } from './connector.ts';

type Hired = Pick<Assignment, 'agentId' | 'taskId' | 'requester'>;

const LIFETIME_SECONDS = 300;
/** The calls of one step share a token for this long, so each still arrives with most of its life left. */
const SHARED_MS = 60 * SECOND_MS;

function encode(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString('base64url');
}

/** Every task pays for this signature, so it is made in this thread: a JWT library's trip through Web Crypto costs more. */
export async function callerToken(hub: Hub, { agentId, taskId, requester }: Hired): Promise<string> {
  const { kid, privateKey } = await currentSigningKey(hub, 'caller');
  const iat = Math.floor(hub.clock.now().getTime() / SECOND_MS);
  const claims: CallerClaims = {
    iss: hub.settings.HUB_PUBLIC_URL,
    aud: agentId,
    sub: requester.tenantId,
    task_id: taskId,
    on_behalf_of: requester.onBehalfOf ?? undefined,
    iat,
    exp: iat + LIFETIME_SECONDS,
  };
  const signed = `${encode({ alg: SIGNING_ALGORITHM, typ: CALLER_TYPE, kid })}.${encode(claims)}`;
  const signature = sign('sha256', Buffer.from(signed), { key: privateKey, dsaEncoding: 'ieee-p1363' });
  return `${signed}.${signature.toString('base64url')}`;
}

/** The contact for one task. Whatever calls through `authHeaders` with it sends the caller and its credentials. */
export function contactForTask(hub: Hub, contact: Contact, hired: Hired & Pick<Assignment, 'ownerId'>): Contact {
  let made: { headers: Record<string, string>; atMs: number } | undefined;
  async function taskHeaders(): Promise<Record<string, string>> {
    const nowMs = hub.clock.now().getTime();
    if (made && nowMs - made.atMs < SHARED_MS) return made.headers;
    const headers: Record<string, string> = {};
    for (const [name, value] of Object.entries(hired.requester.credentials ?? {})) headers[name.toLowerCase()] = value;
    headers[CALLER_HEADER] = await callerToken(hub, hired);
    made = { headers, atMs: nowMs };
    return headers;
  }
  return { ...contact, auth: { ...contact.auth, taskHeaders, ownerId: hired.ownerId } };
}
