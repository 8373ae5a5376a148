import { z } from 'zod';
import { asIssue, type Said, say } from './reasons.ts';
import { WebUrl } from './web-url.ts';

const MAX_EXTRA_HEADERS = 20;
/** Headers that frame the request, or that the hub sets itself. */
const RESERVED_HEADER =
  /^(host|via|te|connection|upgrade|expect|keep-alive|transfer-encoding|(content|webhook|a2a)-.*)$/i;

const Credential = z.string().trim().min(1).max(8192);
export const HeaderValue = Credential.refine((value) => /^[\x20-\x7e]*$/.test(value), asIssue(say('header_not_ascii')));
export const HeaderName = z
  .string()
  .trim()
  .superRefine((name, context) => {
    const problem = headerNameProblem(name);
    if (problem) context.addIssue({ code: 'custom', ...asIssue(problem) });
  });
const TokenParameter = z.string().trim().max(2048).optional();

function headerNameProblem(name: string): Said | undefined {
  if (!/^[\w-]{1,100}$/.test(name)) return say('header_name_expected');
  return RESERVED_HEADER.test(name) ? say('header_reserved') : undefined;
}

/** An extra header must not take the place of another, nor of the one that carries the key or the token. */
function vetHeaderNames(auth: { type: string; header?: string; headers?: object }, context: z.RefinementCtx): void {
  const refuse = (path: string[], said: Said): void => context.addIssue({ code: 'custom', path, ...asIssue(said) });
  const names = Object.keys(auth.headers ?? {});
  if (names.length > MAX_EXTRA_HEADERS) return refuse(['headers'], say('too_many', { limit: MAX_EXTRA_HEADERS }));
  const taken = new Set(['accept', ...(auth.type === 'none' ? [] : [auth.header?.toLowerCase() ?? 'authorization'])]);
  for (const name of names) {
    const twice = taken.has(name.toLowerCase()) ? say('header_repeated') : undefined;
    const problem = headerNameProblem(name.trim()) ?? twice;
    if (problem) refuse(['headers', name], problem);
    taken.add(name.toLowerCase());
  }
}

function withPlainType(given: { type: string; credentials?: unknown; header?: string; headers?: object }): unknown {
  if (typeof given?.type !== 'string') return given;
  const type = given.type.replace(/[\s_-]/g, '').toLowerCase();
  return { ...given, type: type.replace('apikey', 'api_key') };
}

export interface OAuthClient<Secret> {
  token_url: string;
  client_id: string;
  client_secret: Secret;
  scope?: string;
  audience?: string;
  resource?: string;
}

type AuthWith<Secret> = { headers?: Record<string, Secret> } & (
  | { type: 'none' }
  | { type: 'api_key'; credentials: Secret; header?: string }
  | { type: 'oauth2'; credentials: OAuthClient<Secret> }
);

function authWith<Secret>(
  secret: (text: z.ZodString) => z.ZodType<Secret>,
): z.ZodType<AuthWith<Secret>, Parameters<typeof withPlainType>[0]> {
  const headers = z
    .record(z.string().trim(), secret(HeaderValue))
    .optional()
    .describe('Fixed extra headers, sent with every call to the agent.');
  const kinds = z.discriminatedUnion(
    'type',
    [
      z.object({ type: z.literal('none'), headers }),
      z.object({
        type: z.literal('api_key'),
        credentials: secret(HeaderValue),
        header: HeaderName.optional().describe('Without it, the key is sent as a bearer token.'),
        headers,
      }),
      z.object({
        type: z.literal('oauth2'),
        credentials: z.object({
          token_url: WebUrl,
          client_id: Credential,
          client_secret: secret(Credential),
          scope: TokenParameter,
          audience: TokenParameter.describe('The API that the token is for, as Auth0 and Okta ask for it.'),
          resource: TokenParameter.describe('The same, as RFC 8707 names it.'),
        }),
        headers,
      }),
    ],
    { error: 'Give an object whose `type` is "api_key", "oauth2" or "none".' },
  );
  return z.preprocess(withPlainType, kinds.superRefine(vetHeaderNames)) as ReturnType<typeof authWith<Secret>>;
}

export const AgentAuth = authWith((text) => text).describe(
  'How the hub signs in to the agent. Secrets are stored encrypted and never returned.',
);
export type AgentAuth = AuthWith<string>;

export const AuthChange = authWith((text) => z.union([text, z.literal(true)], { error: 'Give a string.' })).describe(
  'Replaces the stored `auth` whole. `true` in the place of a secret keeps its stored value.',
);
export type AuthChange = AuthWith<string | true>;

export const ShownAuth = z
  .object({
    header: z.string(),
    header_names: z.array(z.string()).describe('The names in `auth.headers`.'),
    token_url: z.string(),
    client_id: z.string(),
    scope: z.string(),
    audience: z.string(),
    resource: z.string(),
  })
  .partial()
  .extend({ type: z.string() });
export type ShownAuth = z.infer<typeof ShownAuth>;
