import { randomBytes } from 'node:crypto';
import { FOR_OPERATOR } from '@a2a-hub/contracts/acting-for';
import type { Actor } from '../platform/actor.ts';
import { sharedCache } from '../platform/cache.ts';
import { DAY_MS, HOUR_MS, later } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, notFound } from '../platform/errors.ts';
import type { Session, User } from '../platform/generated/client.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { sha256Hex, storableText } from '../platform/json.ts';
import { afterCommit } from '../platform/transaction.ts';
import { secretTag } from './access-tokens.ts';
import { authenticate, keyActor, OPERATOR } from './authenticate.ts';
import { keyIdIn } from './key-secret.ts';
import { requirePerson, ROLE_SCOPES, roleIn } from './members.ts';
import { tenantRows } from './tenant-state.ts';

const LIFETIME_MS = 14 * DAY_MS;
const OPERATOR_LIFETIME_MS = 12 * HOUR_MS;

/** What goes in the browser's cookie. */
export interface OpenedSession {
  token: string;
  lifetimeMs: number;
}

/** Who a provider says that the person is. */
export interface Identity {
  issuer: string;
  subject: string;
  name: string;
  verifiedEmail: string | null;
}

type SessionRow = Session & { user: User | null };

const sessions = sharedCache<SessionRow>('session', (hub, token_hash) =>
  hub.db.session.findUnique({ where: { token_hash }, include: { user: true } }),
);

async function openSession(hub: Hub, holder: Partial<Session>, lifetimeMs: number): Promise<OpenedSession> {
  const token = randomBytes(32).toString('base64url');
  const expires_at = later(hub.clock.now(), lifetimeMs);
  await hub.db.session.create({ data: { ...holder, token_hash: sha256Hex(token), expires_at } });
  return { token, lifetimeMs };
}

/** Keyed, since the operator's key may be one that a person chose. */
export function operatorTag(hub: Hub): string {
  return hub.vault.mac('operator_session', hub.settings.HUB_OPERATOR_KEY);
}

export function openOperatorSession(hub: Hub): Promise<OpenedSession> {
  return openSession(hub, { secret_tag: operatorTag(hub) }, OPERATOR_LIFETIME_MS);
}

/** The session acts as the key, with its scopes and limits, and ends with it. */
export async function signInWithKey(hub: Hub, apiKey: string): Promise<OpenedSession> {
  const actor = await authenticate(hub, apiKey);
  if (actor.kind === 'operator') return openOperatorSession(hub);
  if (!keyIdIn(apiKey))
    throw new HubError('unauthenticated', 'This is an access token. Sign in with the API key itself.');
  return openSession(hub, { key_id: actor.id, secret_tag: secretTag(sha256Hex(apiKey)) }, LIFETIME_MS);
}

export function isOperatorUser(hub: Hub, { email }: User): boolean {
  return email !== null && hub.settings.HUB_OPERATOR_EMAILS.includes(email);
}

/** An operator starts as the operator, and anyone else in the tenant that they joined last. */
export async function signInPerson(
  hub: Hub,
  { issuer, subject, name, verifiedEmail }: Identity,
): Promise<OpenedSession> {
  const profile = { name: storableText(name, 100), email: verifiedEmail && storableText(verifiedEmail).toLowerCase() };
  const user = await hub.db.user.upsert({
    where: { issuer_subject: { issuer, subject } },
    create: { id: newId('usr'), issuer, subject, ...profile, created_at: hub.clock.now() },
    update: profile,
  });
  if (isOperatorUser(hub, user)) return openSession(hub, { user_id: user.id }, OPERATOR_LIFETIME_MS);
  const latest = await hub.db.membership.findFirst({ where: { user_id: user.id }, orderBy: { id: 'desc' } });
  return openSession(hub, { user_id: user.id, tenant_id: latest?.tenant_id }, LIFETIME_MS);
}

/** A person who was removed from the tenant, or whose tenant is suspended, stays signed in and acts for none. */
async function personActor(hub: Hub, user: User, tenantId: string | null): Promise<Actor> {
  if (tenantId === null && isOperatorUser(hub, user)) return { ...OPERATOR, id: user.id };
  const role = tenantId !== null && (await roleIn(hub, tenantId, user.id));
  const newcomer: Actor = { kind: 'user', id: user.id, tenantId: null, scopes: [] };
  if (!role) return newcomer;
  if ((await tenantRows.get(hub, tenantId))?.suspended_at) return { ...newcomer, suspendedTenantId: tenantId };
  return { ...newcomer, tenantId, scopes: ROLE_SCOPES[role] };
}

async function holderOf(hub: Hub, session: SessionRow, actingFor: string | undefined): Promise<Actor | null> {
  const chosen = actingFor === FOR_OPERATOR ? null : actingFor;
  if (session.user) return personActor(hub, session.user, chosen === undefined ? session.tenant_id : chosen);
  if (!session.key_id) return session.secret_tag === operatorTag(hub) ? OPERATOR : null;
  return keyActor(hub, session.key_id, (hash) => secretTag(hash) === session.secret_tag).catch((error: unknown) => {
    // A window that shows the tenant is told of its suspension.
    if (error instanceof HubError && !(actingFor && error.code === 'tenant_suspended')) return null;
    throw error;
  });
}

/**
 * Null once the session has ended, so that a browser with an old cookie is simply not signed in. The windows of a
 * browser share its session, so each says whom it is `actingFor`, and is never given another tenant.
 */
export async function sessionActor(hub: Hub, token: string, actingFor?: string): Promise<Actor | null> {
  const session = await sessions.get(hub, sha256Hex(token));
  if (!session || session.expires_at <= hub.clock.now()) return null;
  const actor = await holderOf(hub, session, actingFor);
  const given = actor?.kind === 'operator' ? FOR_OPERATOR : actor?.tenantId;
  if (!actingFor || !given || given === actingFor) return actor;
  throw new HubError(
    'session_changed',
    'Another window has signed in as someone else. Nothing was done. Reload this one.',
  );
}

export async function switchTenant(hub: Hub, actor: Actor, token: string, tenantId: string | null): Promise<void> {
  const user_id = requirePerson(actor);
  if (tenantId !== null && !(await hub.db.membership.findFirst({ where: { user_id, tenant_id: tenantId } }))) {
    throw notFound('tenant');
  }
  const token_hash = sha256Hex(token);
  await hub.db.session.updateMany({ where: { token_hash, user_id }, data: { tenant_id: tenantId } });
  await sessions.forget(hub, token_hash);
}

export async function endSession(hub: Hub, token: string): Promise<void> {
  const token_hash = sha256Hex(token);
  await hub.db.session.deleteMany({ where: { token_hash } });
  await sessions.forget(hub, token_hash);
}

/** Signs the person out of every browser. */
export async function endSessionsOf(hub: Hub, tx: Transaction, userId: string): Promise<void> {
  const ended = await tx.$queryRaw<Session[]>`DELETE FROM sessions WHERE user_id = ${userId} RETURNING token_hash`;
  afterCommit(tx, () => Promise.all(ended.map(({ token_hash }) => sessions.forget(hub, token_hash))));
}
