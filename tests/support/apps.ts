import { hash, randomBytes } from 'node:crypto';
import type { OAuthClientProvider } from '@modelcontextprotocol/client';
import { apiClient } from './hub.ts';

type Fields = Record<string, string | undefined>;

function formOf(fields: Fields) {
  return new URLSearchParams(
    Object.entries(fields).filter((entry): entry is [string, string] => entry[1] !== undefined),
  ).toString();
}

export function postForm(url: string, fields: Fields, headers = {}) {
  return apiClient(url).post(url, formOf(fields), { 'content-type': 'application/x-www-form-urlencoded', ...headers });
}

/** An app's request for a code, with a new PKCE pair. */
export function authorization(hubUrl: string, fields: Fields) {
  const verifier = randomBytes(32).toString('base64url');
  const pkce = { code_challenge: hash('sha256', verifier, 'base64url'), code_challenge_method: 'S256' };
  return { verifier, url: `${hubUrl}/oauth/authorize?${formOf({ response_type: 'code', ...pkce, ...fields })}` };
}

/** What the official MCP client needs of its host. `opened` has the addresses that it wanted a browser to open. */
export function assistantHost(name: string, redirectUrl: string, clientMetadataUrl?: string) {
  const saved: Record<string, any> = {};
  const opened: string[] = [];
  const provider: OAuthClientProvider = {
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
    state: () => 'a state/&=',
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (state) => void (saved.discovery = state),
    invalidateCredentials: (what) => void (saved[what] = undefined),
    redirectToAuthorization: (url) => void opened.push(url.href),
  };
  return { provider, saved, opened };
}
