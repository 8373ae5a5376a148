import type { JsonObject } from '@a2a-hub/a2a/cards/model';
import type { Hub } from '../platform/hub.ts';
import { x402Terms } from '../platform/x402-settings.ts';
import { signUpAdvice, signUpUrl } from '../tenants/index.ts';

const PAYING = 'A task that the wallet cannot cover is answered with 402, which x402 version 2 can pay.';

/** What every card tells a stranger about getting in and paying, in the market extension's parameters. */
export function arrivalParameters(hub: Hub): JsonObject {
  const [url, x402] = [signUpUrl(hub), x402Terms(hub.settings)];
  const terms = hub.settings.HUB_TERMS_URL;
  return { ...(url && { sign_up_url: url }), ...(terms && { terms_url: terms }), ...(x402 && { x402 }) };
}

/** The hub's own description says the same in words, for a reader that knows no extension. */
export function withArrivalAdvice(hub: Hub, description: string): string {
  const url = signUpUrl(hub);
  return [description, url && signUpAdvice(hub, url), x402Terms(hub.settings) && PAYING].filter(Boolean).join(' ');
}
