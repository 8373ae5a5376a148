import { say } from '@a2a-hub/contracts/reasons';
import { type Actor, isOperator, requireOperator, requireHirer } from '@a2a-hub/core/platform/actor';
import { HubError } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { turnOf } from '@a2a-hub/core/platform/unpaid';
import { callbackActor, tokenHolders } from '@a2a-hub/core/tasks';
import { allowanceKey, authenticate, countRequest, MCP_PATH, tenantSuspended } from '@a2a-hub/core/tenants';
import type { FastifyRequest } from 'fastify';
import { ANONYMOUS, isCrowded, REQUEST_BYTES } from './load.ts';
import type { Access } from './route.ts';
import { type BrowserCall, cookieActor } from './session-cookie.ts';
import { withWayIn } from './way-in.ts';

/** What a call shows of who makes it: an HTTP request, or the same made from a gRPC call's metadata and peer. */
export type Presented = Pick<FastifyRequest, 'headers' | 'ip'> &
  Partial<Pick<FastifyRequest, 'load' | 'routeOptions'>> &
  BrowserCall;

function credentialIn({ authorization, 'x-api-key': apiKey }: Presented['headers']): string | undefined {
  const bearer = /^bearer\s(.*)/i.exec(authorization ?? '')?.[1];
  return (bearer ?? apiKey?.toString() ?? authorization)?.trim() || undefined;
}

/** The caller, or null when it shows no credential. A credential that is not valid is refused. */
export async function identifyCaller(hub: Hub, call: Presented): Promise<Actor | null> {
  const credential = credentialIn(call.headers);
  if (credential === undefined) return cookieActor(hub, call);
  return callbackActor(hub, credential) ?? authenticate(hub, credential, () => call.routeOptions?.url === MCP_PATH);
}

/** Runs a check of a credential, and counts a failure as an anonymous request. */
export async function countingFailure<Caller>(hub: Hub, address: string, check: Promise<Caller>): Promise<Caller> {
  try {
    return await check;
  } catch (error) {
    if (!(error instanceof HubError)) throw error;
    await countRequest(hub, null, address);
    throw withWayIn(hub, error);
  }
}

function isNewcomer(actor: Actor | null): boolean {
  return actor?.kind === 'user' && actor.tenantId === null;
}

/** Refuses a caller that `access` does not let in. */
export function checkAccess(hub: Hub, access: Access, actor: Actor | null): void {
  if (actor?.kind === 'attempt') {
    if (typeof access === 'object' && access.callbackToken) return;
    throw new HubError('forbidden', "A callback token only reports on its task. Use your tenant's API key.");
  }
  if (access === 'open' || access === 'anyone' || (access === 'catalog' && hub.settings.HUB_PUBLIC_CATALOG)) return;
  if (!actor) {
    const detail = 'This needs a credential. Send an API key as "Authorization: Bearer <key>".';
    throw withWayIn(hub, new HubError('unauthenticated', detail));
  }
  if (access !== 'newcomer' && isNewcomer(actor)) {
    if (actor.suspendedTenantId) throw tenantSuspended();
    throw new HubError('forbidden', say('no_tenant'));
  }
  if (access === 'operator') requireOperator(actor);
  else if (typeof access === 'object' && !(access.operator && isOperator(actor))) requireHirer(actor, ...access.scopes);
}

/** The actor that a route's command gets. */
export function actorFor(access: Access, actor: Actor | null): Actor | null {
  return isNewcomer(actor) && access !== 'newcomer' ? null : actor;
}

/**
 * An executor has a token for each of its tasks, and one share of memory for them all. To learn whose a token is takes
 * a read, which a small call to a quiet hub is spared.
 */
async function shareOf(hub: Hub, { headers }: Presented, actor: Actor): Promise<string> {
  const isSmall = !headers['transfer-encoding'] && Number(headers['content-length'] ?? 0) <= REQUEST_BYTES;
  const holder = actor.kind === 'attempt' && (!isSmall || isCrowded(hub)) && (await tokenHolders.get(hub, actor.id));
  return holder || allowanceKey(actor, '');
}

/** Authenticates a call, counts it against its caller's rate limit and share of memory, and waits for its turn. */
export async function admitAnyone(hub: Hub, call: Presented): Promise<Actor | null> {
  const actor = await countingFailure(hub, call.ip, identifyCaller(hub, call));
  await countRequest(hub, actor, call.ip);
  const share = actor && turnOf(await shareOf(hub, call, actor));
  call.load?.assign(share ?? ANONYMOUS);
  await call.load?.takeTurn(hub, share ?? allowanceKey(null, call.ip));
  return actor && { answerMemory: call.load?.answerMemory, ...actor };
}

/** Admits a call of any binding, and checks its access. */
export function admit(
  hub: Hub,
  call: Presented,
  access: Exclude<Access, 'open' | 'anyone' | 'catalog'>,
): Promise<Actor>;
export function admit(hub: Hub, call: Presented, access?: Access): Promise<Actor | null>;
export async function admit(hub: Hub, call: Presented, access: Access = 'anyone'): Promise<Actor | null> {
  if (access === 'open') return null;
  const actor = await admitAnyone(hub, call);
  checkAccess(hub, access, actor);
  return actorFor(access, actor);
}
