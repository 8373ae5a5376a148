import { formatAmount } from '@a2a-hub/contracts/decimal';
import {
  HubInfo,
  KeySignIn,
  Me,
  type ProviderName,
  PROVIDERS,
  SessionChange,
  type SignInError,
} from '@a2a-hub/contracts/identity';
import { MailToken, SignedInByLink, SignInLinkInput } from '@a2a-hub/contracts/mail';
import { ownPath } from '@a2a-hub/contracts/own-path';
import { hasMail, hasMailSignIn, noteLanguage } from '@a2a-hub/core/mail';
import { HubError } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { x402Terms } from '@a2a-hub/core/platform/x402-settings';
import { logoUrl } from '@a2a-hub/core/storefront';
import {
  countRequest,
  deleteAccount,
  describeCaller,
  endSession,
  type Identity,
  invalidCredential,
  mailSignInLink,
  type OpenedSession,
  sessionActor,
  SIGN_IN_LINK_PATH,
  signInByMail,
  signInPerson,
  signInWithKey,
  signInWithLink,
  signUpUrl,
  switchTenant,
} from '@a2a-hub/core/tenants';
import { z } from 'zod';
import { redirect } from '../http/answers.ts';
import { languageOf } from '../http/language.ts';
import { type Call, type RawAnswer, type Route, route } from '../http/route.ts';
import { cookieName, cookieOptions, refuseCrossSite, sessionToken, setSessionCookie } from '../http/session-cookie.ts';
import { enabledProviders, SIGN_IN_MS, signInFlow } from '../http/sign-in-providers.ts';

const tag = 'Sign-in';
const browserRoute = { method: 'GET', root: true, tag, access: 'open', status: 303 } as const;
const ProviderParams = z.object({ provider: z.enum(PROVIDERS) });

function hubInfo(hub: Hub): HubInfo {
  const { settings } = hub;
  const { HUB_CURRENCY: currency, HUB_STARTING_CREDIT: credit } = settings;
  return {
    name: settings.HUB_NAME,
    logo_url: logoUrl(settings),
    terms_url: settings.HUB_TERMS_URL,
    listing_review: settings.HUB_LISTING_REVIEW,
    url: settings.HUB_PUBLIC_URL,
    currency,
    fee_bps: settings.HUB_FEE_BPS,
    file_max_bytes: settings.HUB_FILE_MAX_BYTES,
    public_catalog: settings.HUB_PUBLIC_CATALOG,
    stripe: settings.STRIPE_SECRET_KEY !== undefined,
    ...(settings.STRIPE_SECRET_KEY !== undefined && {
      top_up: {
        minimum: formatAmount(settings.HUB_TOP_UP_MINIMUM),
        fee_bps: settings.HUB_TOP_UP_FEE_BPS,
        fee_fixed: formatAmount(settings.HUB_TOP_UP_FEE_FIXED),
      },
    }),
    sign_up: settings.HUB_SIGN_UP,
    starting_credit: credit > 0n ? { amount: formatAmount(credit), currency } : null,
    sign_up_url: signUpUrl(hub) ?? undefined,
    x402: x402Terms(settings) ?? undefined,
    mail: hasMail(settings),
    mail_sign_in: hasMailSignIn(settings),
    providers: enabledProviders(hub).map((one) => ({ ...one, url: `${settings.HUB_PUBLIC_URL}/auth/${one.provider}` })),
  };
}

async function describeSession(hub: Hub, token: string): Promise<Me> {
  const actor = await sessionActor(hub, token);
  if (!actor) throw invalidCredential();
  return describeCaller(hub, actor);
}

/** Ends the session that the browser had, if any, and gives it this one. */
async function replaceSession({ hub, request, reply }: Call, session: OpenedSession): Promise<void> {
  const earlier = sessionToken(hub, request);
  if (earlier) await endSession(hub, earlier);
  setSessionCookie(hub, reply, session);
}

function signInFailed(error: SignInError): RawAnswer {
  return redirect(`/sign-in?error=${error}`);
}

async function admitToProvider({ hub, request }: Call, name: ProviderName): Promise<void> {
  await countRequest(hub, null, request.ip);
  if (!enabledProviders(hub).some(({ provider }) => provider === name)) {
    throw new HubError('not_configured', 'This hub has no such sign-in. GET /a2a/v1/hub lists those that it has.');
  }
}

export const routes: Route[] = [
  route({
    method: 'GET',
    path: '/hub',
    summary: "Read the hub's terms and how people sign in",
    tag,
    access: 'open',
    response: HubInfo,
    run: ({ hub }) => hubInfo(hub),
  }),
  route({
    method: 'GET',
    path: '/me',
    summary: 'Read who the caller is, with its scopes and limits',
    tag,
    access: 'newcomer',
    response: Me,
    run: ({ hub, actor }) => describeCaller(hub, actor),
  }),
  route({
    method: 'DELETE',
    path: '/me',
    summary: 'Delete your account, with your name and address',
    description: "For a person. Their tenants stay, and a team's only owner has to name another first.",
    tag,
    access: 'newcomer',
    strict: true,
    status: 204,
    async run({ hub, actor, reply }) {
      await deleteAccount(hub, actor);
      setSessionCookie(hub, reply, { token: '', lifetimeMs: 0 });
    },
  }),
  route({
    method: 'POST',
    path: '/session',
    summary: "Sign a browser in with an API key or the operator's key",
    tag,
    access: 'open',
    body: KeySignIn,
    maxBodyBytes: 4096,
    status: 201,
    response: Me,
    async run(call) {
      const { hub, request, body } = call;
      refuseCrossSite(hub, request);
      await countRequest(hub, null, request.ip);
      const session = await signInWithKey(hub, body.api_key);
      await replaceSession(call, session);
      return describeSession(hub, session.token);
    },
  }),
  route({
    method: 'PATCH',
    path: '/session',
    summary: 'Switch the tenant that a person acts for',
    tag,
    access: 'newcomer',
    body: SessionChange,
    response: Me,
    async run({ hub, actor, request, body }) {
      const token = sessionToken(hub, request) ?? '';
      await switchTenant(hub, actor, token, body.tenant_id);
      return describeSession(hub, token);
    },
  }),
  route({
    method: 'DELETE',
    path: '/session',
    summary: 'Sign a browser out',
    tag,
    access: 'open',
    status: 204,
    async run(call) {
      refuseCrossSite(call.hub, call.request);
      await replaceSession(call, { token: '', lifetimeMs: 0 });
    },
  }),
  route({
    method: 'POST',
    path: '/sign-in-links',
    summary: 'Mail a person a link that signs them in',
    description: 'The answer is the same for every address. The link works once, within 15 minutes.',
    tag,
    access: 'open',
    strict: true,
    body: SignInLinkInput,
    maxBodyBytes: 4096,
    status: 204,
    async run({ hub, request, body }) {
      refuseCrossSite(hub, request);
      await countRequest(hub, null, request.ip);
      await mailSignInLink(hub, request.ip, { language: languageOf(request), ...body });
    },
  }),
  route({
    method: 'POST',
    path: '/sign-in-links/accept',
    summary: 'Sign a browser in with a mailed link',
    tag,
    access: 'open',
    strict: true,
    body: MailToken,
    maxBodyBytes: 8192,
    response: SignedInByLink,
    async run(call) {
      const { hub, request, body } = call;
      refuseCrossSite(hub, request);
      await countRequest(hub, null, request.ip);
      const { session, next } = await signInByMail(hub, body.token);
      await replaceSession(call, session);
      return { next };
    },
  }),
  route({
    ...browserRoute,
    path: SIGN_IN_LINK_PATH,
    summary: "Open the operator's one-time sign-in link",
    query: z.object({ token: z.string().max(256) }),
    async run(call) {
      const session = await signInWithLink(call.hub, call.query.token);
      if (!session) return signInFailed('link_expired');
      await replaceSession(call, session);
      return redirect('/');
    },
  }),
  route({
    ...browserRoute,
    path: '/auth/{provider}',
    summary: 'Send a browser to a sign-in provider',
    params: ProviderParams,
    query: z.object({ next: z.string().max(1024).optional().describe('The path in the console to return to.') }),
    async run(call) {
      const { hub, request, reply, params, query } = call;
      await admitToProvider(call, params.provider);
      reply.setCookie(cookieName(hub, 'next'), ownPath(query.next), cookieOptions(hub, SIGN_IN_MS));
      try {
        return redirect(await (await signInFlow(hub, params.provider)).begin(request, reply));
      } catch (error) {
        request.log.warn({ reason: (error as Error).message }, 'cannot reach the sign-in provider');
        return signInFailed('provider_unavailable');
      }
    },
  }),
  route({
    ...browserRoute,
    path: '/auth/{provider}/callback',
    summary: 'Take a browser back from a sign-in provider',
    params: ProviderParams,
    query: z.object({ code: z.string().optional(), state: z.string().optional(), error: z.string().optional() }),
    async run(call) {
      const { hub, request, reply, params, query } = call;
      await admitToProvider(call, params.provider);
      if (query.error === 'access_denied') return signInFailed('denied');
      let identity: Identity;
      try {
        if (query.error) throw new Error(`the provider refused: ${query.error.slice(0, 100)}`);
        identity = await (await signInFlow(hub, params.provider)).finish(request, reply);
      } catch (error) {
        request.log.warn({ reason: (error as Error).message }, 'a sign-in failed');
        return signInFailed('failed');
      }
      const [address, language] = [identity.verifiedEmail?.toLowerCase(), languageOf(request)];
      if (hasMail(hub.settings) && address && language) await noteLanguage(hub, address, language);
      await replaceSession(call, await signInPerson(hub, identity));
      return redirect(ownPath(request.cookies[cookieName(hub, 'next')]));
    },
  }),
];
