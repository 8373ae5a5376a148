/** An app asks for access, and a person answers. What the person grants is a key, with limits. */
import { randomBytes } from 'node:crypto';
import {
  type AuthorizationQuery,
  type Consent,
  CONSENT_PATH,
  type ConsentAnswer,
  type ConsentQuery,
  type ConsentRequest,
  GRANT_SCOPES,
  type GrantScope,
  STARTING_LIMITS,
} from '@a2a-hub/contracts/grants';
import type { KeyInput } from '@a2a-hub/contracts/keys';
import { AmountInput } from '@a2a-hub/contracts/money';
import { say } from '@a2a-hub/contracts/reasons';
import { type Actor, requireTenant } from '../platform/actor.ts';
import { later, MINUTE_MS } from '../platform/clock.ts';
import type { Transaction } from '../platform/database.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { sha256Hex } from '../platform/json.ts';
import { transact } from '../platform/transaction.ts';
import { addKey, MCP_PATH, STARTING_BUDGET_MICROS } from '../tenants/index.ts';
import { isDocumentUrl, isLocal, isRegistered, resourceNamed, withAnswer } from './addresses.ts';
import { findClient } from './clients.ts';
import { oauthError } from './refusal.ts';
import { openGrant, scopesAmong } from './tokens.ts';

/** Time enough to find a key, or to sign in at a provider. */
const DECIDE_WITHIN_MS = 30 * MINUTE_MS;
const STATE_CHARACTERS = 4096;

type Asked = {
  clientId: string;
  clientName: string;
  redirectUri: string;
  state?: string;
  codeChallenge: string;
  scopes: GrantScope[];
  resource: string;
};

function termsOf(hub: Hub, query: AuthorizationQuery): Pick<Asked, 'codeChallenge' | 'scopes' | 'resource'> {
  const { HUB_PUBLIC_URL: whole } = hub.settings;
  const { code_challenge: codeChallenge = '', state = '' } = query;
  if (query.response_type !== 'code') throw oauthError('unsupported_response_type', say('app_wants_no_code'));
  if (query.code_challenge_method !== 'S256' || !/^[\w-]{43}$/.test(codeChallenge)) {
    throw oauthError('invalid_request', say('app_without_pkce'));
  }
  if (state.length > STATE_CHARACTERS) throw oauthError('invalid_request', say('app_state_too_long'));
  const resource = resourceNamed(query.resource ?? whole, [whole, whole + MCP_PATH]);
  if (!resource) throw oauthError('invalid_target', say('app_resource_foreign'));
  const named = scopesAmong(GRANT_SCOPES, query.scope);
  return { codeChallenge, resource, scopes: named.length > 0 ? named : [...GRANT_SCOPES] };
}

/** `iss` lets the app tell this hub's answer from another server's (RFC 9207). */
function answerTo(
  hub: Hub,
  { redirectUri, state }: Pick<Asked, 'redirectUri' | 'state'>,
  answer: Record<string, string>,
): ConsentAnswer {
  return { redirect_url: withAnswer(redirectUri, { ...answer, state, iss: hub.settings.HUB_PUBLIC_URL }) };
}

/**
 * Says where the browser goes next: to the consent page, or with an error back to a program on the person's machine.
 * Any other error is thrown. Anyone can register an address, so sending a person there unasked would be an open redirect.
 */
export async function askForConsent(hub: Hub, query: AuthorizationQuery): Promise<string> {
  const client = await findClient(hub, query.client_id ?? '');
  const redirectUri = query.redirect_uri ?? (client.redirectUris.length === 1 ? client.redirectUris[0]! : '');
  if (!isRegistered(redirectUri, client.redirectUris)) throw oauthError('invalid_request', say('app_return_unknown'));
  const clientName = client.name ?? new URL(redirectUri).hostname.slice(-100);
  const from = { clientId: client.id, clientName, redirectUri, state: query.state };
  let request: Asked;
  try {
    request = { ...from, ...termsOf(hub, query) };
  } catch (error) {
    if (!(error instanceof HubError) || !isLocal(redirectUri)) throw error;
    return answerTo(hub, from, { error: String(error.members['error']), error_description: error.message })
      .redirect_url;
  }
  const token = randomBytes(24).toString('base64url');
  const expires_at = later(hub.clock.now(), DECIDE_WITHIN_MS);
  await hub.db.oauthRequest.createMany({ data: { token_hash: sha256Hex(token), request, expires_at } });
  return `${CONSENT_PATH}?request=${token}`;
}

function requestOver(): HubError {
  return invalidField('request', say('app_request_over'));
}

async function openRequest(hub: Hub, db: Transaction, token: string): Promise<Asked> {
  const row = await db.oauthRequest.findUnique({ where: { token_hash: sha256Hex(token) } });
  if (!row || row.expires_at <= hub.clock.now()) throw requestOver();
  return row.request as Asked;
}

/** Of two answers to one request, only one gets it. */
async function takeRequest(hub: Hub, db: Transaction, token: string): Promise<Asked> {
  const asked = await openRequest(hub, db, token);
  const { count } = await db.oauthRequest.deleteMany({ where: { token_hash: sha256Hex(token) } });
  if (count === 0) throw requestOver();
  return asked;
}

export async function readConsentRequest(hub: Hub, { request }: ConsentQuery): Promise<ConsentRequest> {
  const { clientId, clientName, redirectUri, scopes } = await openRequest(hub, hub.db, request);
  return {
    client_name: clientName,
    published_by: isDocumentUrl(clientId) ? new URL(clientId).host : null,
    returns_to: new URL(redirectUri).host,
    returns_locally: isLocal(redirectUri),
    scopes,
  };
}

/** The default budget is held whole for an agent that charges by use, so it must fit the limit for one task. */
function spendingTerms(hub: Hub, given: Consent['limits']): Pick<KeyInput, 'limits' | 'default_budget'> {
  const limits = { ...given };
  for (const span of ['per_task', 'per_day', 'per_month'] as const) {
    if (limits[span] === undefined) limits[span] = AmountInput.parse(STARTING_LIMITS[span]);
  }
  const perTask = limits.per_task ?? STARTING_BUDGET_MICROS;
  const micros = perTask < STARTING_BUDGET_MICROS ? perTask : STARTING_BUDGET_MICROS;
  return { limits, default_budget: { micros, currency: limits.currency ?? hub.settings.HUB_CURRENCY } };
}

/** It makes a key, so it takes the right to make one. */
export async function giveConsent(hub: Hub, actor: Actor, consent: Consent): Promise<ConsentAnswer> {
  const tenantId = requireTenant(actor, 'admin');
  return transact(hub, actor, async (tx) => {
    const asked = await takeRequest(hub, tx, consent.request);
    const { clientId, clientName: name, redirectUri } = asked;
    const { scopes = asked.scopes } = consent;
    if (!scopes.every((scope) => asked.scopes.includes(scope))) throw invalidField('scopes', say('app_scope_unasked'));
    const { key_id } = await addKey(hub, tx, actor, tenantId, { name, scopes, ...spendingTerms(hub, consent.limits) });
    const client = { client_id: clientId, returns_to: new URL(redirectUri).host };
    await tx.apiKey.update({ where: { id: key_id }, data: { client } });
    await tx.oauthClient.updateMany({ where: { id: clientId }, data: { expires_at: null } });
    const terms = { client_id: clientId, redirect_uri: redirectUri, code_challenge: asked.codeChallenge };
    return answerTo(hub, asked, { code: await openGrant(hub, tx, { key_id, ...terms, resource: asked.resource }) });
  });
}

/** Whoever has the request may decline it, also without signing in. */
export async function declineConsent(hub: Hub, { request }: ConsentQuery): Promise<ConsentAnswer> {
  return answerTo(hub, await takeRequest(hub, hub.db, request), { error: 'access_denied' });
}
