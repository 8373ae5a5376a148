import { unescape } from 'node:querystring';
import {
  AuthorizationQuery,
  CLIENT_AUTH_METHODS,
  ClientRegistration,
  Consent,
  CONSENT_PATH,
  ConsentAnswer,
  ConsentQuery,
  ConsentRequest,
  RegisteredClient,
  Revocation,
} from '@a2a-hub/contracts/grants';
import { AccessToken, KeySet, TokenRequest } from '@a2a-hub/contracts/keys';
import { SCOPES } from '@a2a-hub/contracts/scopes';
import {
  askForConsent,
  type ClientCredentials,
  declineConsent,
  exchangeGrant,
  giveConsent,
  oauthError,
  readConsentRequest,
  registerClient,
  revokeGrant,
} from '@a2a-hub/core/grants';
import type { Actor } from '@a2a-hub/core/platform/actor';
import { HubError } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { publishedKeys } from '@a2a-hub/core/platform/signing-keys';
import { authenticate, countRequest, issueAccessToken, keyIdIn } from '@a2a-hub/core/tenants';
import { z } from 'zod';
import { redirect } from '../http/answers.ts';
import { countingFailure } from '../http/callers.ts';
import { type Call, type RawAnswer, type Route, route } from '../http/route.ts';

const tag = 'OAuth';
const wellKnown = { method: 'GET', root: true, tag, access: 'open' } as const;

const GRANT_TYPES = ['client_credentials', 'authorization_code', 'refresh_token'];
const FORM_BYTES = 16 * 1024;

function clientOf(authorization: string | undefined, body: Revocation | TokenRequest): ClientCredentials {
  const basic = /^basic +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (!basic) return { id: body.client_id, secret: body.client_secret };
  const [id, secret] = Buffer.from(basic, 'base64')
    .toString()
    .split(':')
    .map((part) => unescape(part));
  return { id, secret };
}

async function authenticateClient(hub: Hub, id: string | undefined, secret: string): Promise<Actor> {
  const wrong = "Send a working key's key_id as client_id, and its api_key as client_secret.";
  if (keyIdIn(secret) !== id) throw oauthError('invalid_client', wrong, 'unauthenticated');
  return authenticate(hub, secret).catch((error: unknown) => {
    throw error instanceof HubError ? oauthError('invalid_client', error.message, error.code) : error;
  });
}

async function grantToken({ hub, request, body }: Call<null, unknown, unknown, TokenRequest>): Promise<AccessToken> {
  if (!GRANT_TYPES.includes(body.grant_type ?? '')) {
    const error = body.grant_type ? 'unsupported_grant_type' : 'invalid_request';
    throw oauthError(error, `Send one of these as grant_type: ${GRANT_TYPES.join(', ')}.`);
  }
  const { id, secret = '' } = clientOf(request.headers.authorization, body);
  if (body.grant_type !== 'client_credentials')
    return countingFailure(hub, request.ip, exchangeGrant(hub, { id, secret }, body));
  const key = await countingFailure(hub, request.ip, authenticateClient(hub, id, secret));
  await countRequest(hub, key, request.ip);
  return issueAccessToken(hub, key, secret, body.scope).catch((error: unknown) => {
    throw error instanceof HubError ? oauthError('invalid_scope', error.message) : error;
  });
}

/** A person is shown a refusal on the consent page, in their language. */
async function authorize({ hub, request, query }: Call<null, unknown, AuthorizationQuery>): Promise<RawAnswer> {
  await countRequest(hub, null, request.ip);
  try {
    return redirect(await askForConsent(hub, query));
  } catch (error) {
    if (!(error instanceof HubError && error.why && request.headers.accept?.includes('text/html'))) throw error;
    return redirect(`${CONSENT_PATH}?error=${error.why.code}`);
  }
}

export const routes: Route[] = [
  ...[true, false].map((root) =>
    route({
      method: 'POST',
      path: '/oauth/token',
      root,
      summary: root
        ? 'Trade an API key, a code or a refresh token for an access token'
        : 'The token endpoint, under the prefix',
      description: 'The token lasts an hour, and shares the limits and revocation of its key.',
      tag,
      access: 'open',
      body: TokenRequest,
      bodyFormat: 'form',
      maxBodyBytes: FORM_BYTES,
      response: AccessToken,
      run: grantToken,
    }),
  ),
  route({
    ...wellKnown,
    path: '/oauth/authorize',
    summary: "Send an app's user to the consent page",
    description: 'The authorization code grant, with PKCE. It answers with a redirect.',
    query: AuthorizationQuery,
    run: authorize,
  }),
  route({
    ...wellKnown,
    method: 'POST',
    path: '/oauth/register',
    summary: 'Register an app that people sign in to',
    description: 'RFC 7591. An app that publishes a client ID metadata document need not register.',
    body: ClientRegistration,
    maxBodyBytes: FORM_BYTES,
    status: 201,
    response: RegisteredClient,
    async run({ hub, request, body }) {
      await countRequest(hub, null, request.ip);
      return registerClient(hub, body);
    },
  }),
  route({
    ...wellKnown,
    method: 'POST',
    path: '/oauth/revoke',
    summary: "End an app's grant",
    description: 'RFC 7009. It revokes the key, and with it every token of the grant.',
    body: Revocation,
    bodyFormat: 'form',
    maxBodyBytes: FORM_BYTES,
    response: z.object({}),
    async run({ hub, request, body }) {
      await countRequest(hub, null, request.ip);
      await revokeGrant(hub, clientOf(request.headers.authorization, body), body);
      return {};
    },
  }),
  route({
    method: 'GET',
    path: '/oauth/consent',
    summary: 'Read what an app asks for',
    tag,
    access: 'open',
    strict: true,
    query: ConsentQuery,
    response: ConsentRequest,
    async run({ hub, request, query }) {
      await countRequest(hub, null, request.ip);
      return readConsentRequest(hub, query);
    },
  }),
  route({
    method: 'POST',
    path: '/oauth/consent',
    summary: 'Grant an app a key, with limits',
    tag,
    access: { scopes: ['admin'] },
    strict: true,
    body: Consent,
    response: ConsentAnswer,
    run: ({ hub, actor, body }) => giveConsent(hub, actor, body),
  }),
  route({
    method: 'POST',
    path: '/oauth/consent/decline',
    summary: "Decline an app's request",
    tag,
    access: 'open',
    strict: true,
    body: ConsentQuery,
    maxBodyBytes: FORM_BYTES,
    response: ConsentAnswer,
    async run({ hub, request, body }) {
      await countRequest(hub, null, request.ip);
      return declineConsent(hub, body);
    },
  }),
  route({
    ...wellKnown,
    path: '/.well-known/jwks.json',
    summary: 'Read the public keys that verify tokens, cards, receipts and callers',
    response: KeySet,
    async run({ hub, request }) {
      await countRequest(hub, null, request.ip);
      return publishedKeys(hub);
    },
  }),
  route({
    ...wellKnown,
    path: '/.well-known/oauth-authorization-server',
    summary: 'Read the metadata of RFC 8414',
    response: z.looseObject({ issuer: z.string(), token_endpoint: z.string(), jwks_uri: z.string() }),
    run: ({ hub: { settings } }) => ({
      issuer: settings.HUB_PUBLIC_URL,
      authorization_endpoint: `${settings.HUB_PUBLIC_URL}/oauth/authorize`,
      token_endpoint: `${settings.HUB_PUBLIC_URL}/oauth/token`,
      jwks_uri: `${settings.HUB_PUBLIC_URL}/.well-known/jwks.json`,
      registration_endpoint: `${settings.HUB_PUBLIC_URL}/oauth/register`,
      revocation_endpoint: `${settings.HUB_PUBLIC_URL}/oauth/revoke`,
      grant_types_supported: GRANT_TYPES,
      token_endpoint_auth_methods_supported: CLIENT_AUTH_METHODS,
      revocation_endpoint_auth_methods_supported: CLIENT_AUTH_METHODS,
      response_types_supported: ['code'],
      response_modes_supported: ['query'],
      code_challenge_methods_supported: ['S256'],
      client_id_metadata_document_supported: true,
      authorization_response_iss_parameter_supported: true,
      scopes_supported: SCOPES,
      service_documentation: `${settings.HUB_PUBLIC_URL}/docs`,
    }),
  }),
  route({
    ...wellKnown,
    path: '/.well-known/oauth-protected-resource',
    summary: 'Read the metadata of RFC 9728',
    response: z.looseObject({ resource: z.string(), authorization_servers: z.array(z.string()) }),
    run: ({ hub: { settings } }) => ({
      resource: settings.HUB_PUBLIC_URL,
      authorization_servers: [settings.HUB_PUBLIC_URL],
      bearer_methods_supported: ['header'],
      scopes_supported: SCOPES,
    }),
  }),
];
