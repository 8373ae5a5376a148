/** Sign-in for apps: OAuth's authorization code grant. */
import { z } from 'zod';
import { choice } from './common.ts';
import { KeyInput, TokenRequest } from './keys.ts';

/** An app can search and hire. Anything more takes a key that a person made for it. */
export const GRANT_SCOPES = ['read', 'tasks:send'] as const;
export type GrantScope = (typeof GRANT_SCOPES)[number];

export const CLIENT_AUTH_METHODS = ['client_secret_basic', 'client_secret_post', 'none'] as const;

/** In the hub's currency. A grant has them unless the person chooses others. */
export const STARTING_LIMITS = { per_task: '1.00', per_day: '5.00', per_month: '20.00' } as const;

/** The console's page on which a person decides. */
export const CONSENT_PATH = '/connect';

const described = (text: string): z.ZodOptional<z.ZodUnknown> => z.unknown().optional().describe(text);

/** Its fields are checked later, so that a refusal has the form of RFC 7591. */
export const ClientRegistration = z.looseObject({
  redirect_uris: described('Up to 20 addresses. Only those with https, or with http on loopback, are kept.'),
  client_name: described('Shown to the person who signs in.'),
  token_endpoint_auth_method: described('`none`, the default, `client_secret_basic` or `client_secret_post`.'),
});

export const RegisteredClient = z
  .object({
    client_id: z.string(),
    client_id_issued_at: z.int(),
    client_secret: z.string().optional().describe('Shown once.'),
    client_secret_expires_at: z.literal(0).optional(),
    client_name: z.string().optional(),
    redirect_uris: z.array(z.string()),
    token_endpoint_auth_method: z.enum(CLIENT_AUTH_METHODS),
    grant_types: z.array(z.string()),
    response_types: z.array(z.string()),
  })
  .meta({ id: 'RegisteredClient' });
export type RegisteredClient = z.infer<typeof RegisteredClient>;

export const AuthorizationQuery = z
  .object({
    response_type: z.string().describe('Must be `code`.'),
    client_id: z.string().describe("From `/oauth/register`, or the https address of the app's metadata document."),
    redirect_uri: z.string().describe("One of the app's own. On loopback, with any port."),
    code_challenge: z.string(),
    code_challenge_method: z.string().describe('Must be `S256`.'),
    state: z.string(),
    scope: z.string().describe('`read`, `tasks:send`, or by default both. Other names are passed over.'),
    resource: z.string().describe("The hub's `/mcp`, for tokens that work only there, or by default the whole hub."),
  })
  .partial();
export type AuthorizationQuery = z.output<typeof AuthorizationQuery>;

export const Revocation = TokenRequest.pick({ client_id: true, client_secret: true }).extend({
  token: z.string().trim().optional().describe('A refresh token or an access token.'),
});
export type Revocation = z.output<typeof Revocation>;

export const ConsentQuery = z.object({
  request: z.string().trim().max(128).describe("From the consent page's address."),
});
export type ConsentQuery = z.output<typeof ConsentQuery>;

export const ConsentRequest = z
  .object({
    client_name: z.string().describe("The app's own word."),
    published_by: z.string().nullable().describe('The host of its metadata document. Null if it registered itself.'),
    returns_to: z.string().describe('The host that the browser is sent to with the answer.'),
    returns_locally: z.boolean().describe("That host is the person's own machine, where any program may listen."),
    scopes: z.array(z.enum(GRANT_SCOPES)),
  })
  .meta({ id: 'ConsentRequest' });
export type ConsentRequest = z.infer<typeof ConsentRequest>;

export const Consent = ConsentQuery.extend({
  scopes: z.array(choice(GRANT_SCOPES)).min(1).max(20).optional().describe('By default, all that the app asked for.'),
  limits: KeyInput.shape.limits
    .unwrap()
    .unwrap()
    .optional()
    .describe('An amount that is left out is 1 a task, 5 a day or 20 a month. Null lifts it.'),
});
export type Consent = z.output<typeof Consent>;

export const ConsentAnswer = z
  .object({ redirect_url: z.string().describe('Where to send the browser.') })
  .meta({ id: 'ConsentAnswer' });
export type ConsentAnswer = z.infer<typeof ConsentAnswer>;
