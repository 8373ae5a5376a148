import { choice, Flag } from '@a2a-hub/contracts/common';
import { AmountInput, Currency, PositiveAmountInput } from '@a2a-hub/contracts/money';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { InvoiceEnvironment } from './invoice-settings.ts';
import { MailEnvironment } from './mail-settings.ts';
import { parseRedisUrl, REDIS_URL_ADVICE } from './redis-url.ts';
import { X402Environment, x402Problems } from './x402-settings.ts';

const count = (min: number, max: number): z.ZodCoercedNumber => z.coerce.number().int().min(min).max(max);
const text = z.string().optional();
const webUrl = z.url({ protocol: /^https?$/ }).transform((url) => url.replace(/\/+$/, ''));
const secret = z.string().min(32, 'Use 32 characters or more, such as the output of `openssl rand -hex 32`.');
const list = z.string().transform((given) => given.split(/[\s,;]+/).filter(Boolean));
const network = z
  .string()
  .refine((range) => ipaddr.isValidCIDR(range) || ipaddr.isValid(range), 'List ranges such as 10.0.0.0/8, or "none".');

export const PRODUCT_NAME = 'A2A Hub';
export const DEFAULT_MODEL = 'ibm-granite/granite-embedding-107m-multilingual';

/** Every setting, under the name of its environment variable. `.env.example` describes each. */
export const Environment = z.object({
  HOST: z.string().default('127.0.0.1'),
  PORT: count(0, 65_535).default(4100),
  HUB_GRPC_PORT: count(0, 65_535).optional(),
  HUB_PUBLIC_URL: webUrl
    .refine(
      (url) => (URL.parse(url)?.pathname ?? '/') === '/',
      'Leave out the path: the hub needs the root of its host.',
    )
    .optional(),
  HUB_TLS_CERT_FILE: text,
  HUB_TLS_KEY_FILE: text,
  HUB_TRUSTED_PROXIES: list.pipe(z.array(network)).default([]),
  HUB_DATA_DIR: text,
  DATABASE_URL: z.string().regex(/^postgres(ql)?:\/\//, 'Use a postgres:// URL.'),
  HUB_DATABASE_CONNECTIONS: count(2, 500).default(10),
  REDIS_URL: z.string().refine(parseRedisUrl, REDIS_URL_ADVICE).optional(),
  HUB_OPERATOR_KEY: secret,
  HUB_SECRET: secret,
  HUB_PREVIOUS_SECRET: secret.optional(),
  HUB_ALLOWED_NETWORKS: list
    .transform((ranges) => ranges.filter((range) => range.toLowerCase() !== 'none'))
    .pipe(z.array(network))
    .optional(),
  HUB_PUBLIC_CATALOG: Flag.default(true),
  HUB_NAME: z
    .string()
    .regex(/^\P{Cc}{1,64}$/u, 'Use one line of at most 64 characters.')
    .default(PRODUCT_NAME),
  HUB_LOGO_FILE: text,
  HUB_TERMS_URL: z.url({ protocol: /^https?$/ }).optional(),
  HUB_LISTING_REVIEW: Flag.default(false),
  HUB_RESERVED_NAMES: z
    .string()
    .transform((names) => names.split(/[,;，；、]/).flatMap((name) => name.trim() || []))
    .default([]),
  HUB_OFFICIAL_TENANTS: list.pipe(z.array(z.string().regex(/^ten_\w+$/, 'List the ids of tenants.'))).default([]),
  HUB_FEE_BPS: count(0, 10_000).default(250),
  HUB_CURRENCY: Currency.default('USD'),
  HUB_RATE_LIMIT: count(0, 100_000_000).default(6000),
  HUB_ANONYMOUS_RATE_LIMIT: count(0, 100_000_000).optional(),
  HUB_CHECK_SECONDS: count(0, 86_400).default(300),
  HUB_RETENTION_DAYS: count(0, 36_500).default(0),
  HUB_FILES_URL: z
    .string()
    .regex(/^(file:\/\/\/|s3:\/\/[\w.-]+(\/|$))/, 'Use file:///path/to/a/folder, or s3://bucket/prefix.')
    .optional(),
  HUB_FILE_MAX_BYTES: count(1, 2 ** 40).default(2 ** 30),
  HUB_TENANT_FILE_BYTES: count(1, Number.MAX_SAFE_INTEGER).default(20 * 2 ** 30),
  HUB_LOG_LEVEL: choice(['trace', 'debug', 'info', 'warn', 'error', 'silent']).default('info'),
  HUB_METRICS_TOKEN: secret.optional(),
  HUB_WORKER_PORT: count(0, 65_535).optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: webUrl.optional(),
  OTEL_EXPORTER_OTLP_HEADERS: text,
  OTEL_SERVICE_NAME: z.string().default('a2a-hub'),
  HUB_TRACE_RATIO: z.coerce.number().min(0).max(1).default(1),
  STRIPE_SECRET_KEY: text,
  STRIPE_WEBHOOK_SECRET: text,
  STRIPE_API_URL: webUrl.optional(),
  STRIPE_CURRENCIES: list.pipe(z.array(Currency)).optional(),
  HUB_TOP_UP_MINIMUM: AmountInput.default(0n),
  HUB_TOP_UP_FEE_BPS: count(0, 10_000).default(0),
  HUB_TOP_UP_FEE_FIXED: AmountInput.default(0n),
  HUB_PAYOUT_DELAY_DAYS: count(0, 365).default(7),
  ...X402Environment.shape,
  ...InvoiceEnvironment.shape,
  HUB_EMBEDDINGS_URL: webUrl.optional(),
  HUB_EMBEDDINGS_KEY: text,
  HUB_EMBEDDINGS_MODEL: z
    .string()
    .transform((model) => (/^off$/i.test(model) ? 'off' : model))
    .default(DEFAULT_MODEL),
  HUB_MODELS_DIR: text,
  HF_ENDPOINT: webUrl.optional(),
  HUB_EMBEDDINGS_MIN_SIMILARITY: z.coerce.number().min(0).max(0.99).default(0.3),
  HUB_FULL_VOTE_FEES: PositiveAmountInput.default(1_000_000n),
  ...MailEnvironment.shape,
  HUB_OIDC_ISSUER: webUrl.optional(),
  HUB_OIDC_CLIENT_ID: text,
  HUB_OIDC_CLIENT_SECRET: text,
  HUB_TRUSTED_EMAIL_ISSUERS: list.pipe(z.array(webUrl)).default([]),
  HUB_GITHUB_CLIENT_ID: text,
  HUB_GITHUB_CLIENT_SECRET: text,
  HUB_GITHUB_URL: webUrl.optional(),
  HUB_OPERATOR_EMAILS: list.transform((emails) => emails.map((email) => email.toLowerCase())).default([]),
  HUB_SIGN_UP: choice(['open', 'invited']).default('invited'),
  HUB_STARTING_CREDIT: AmountInput.default(0n),
  HUB_AGENT_SIGN_UP: Flag.default(false),
  HUB_AGENT_SIGN_UP_LIMIT: count(1, 100_000).default(20),
});
type Environment = z.output<typeof Environment>;

/** The environment, with the defaults that depend on other settings filled in. */
export interface Settings extends Environment {
  HUB_PUBLIC_URL: string;
  HUB_ALLOWED_NETWORKS: string[];
  HUB_ANONYMOUS_RATE_LIMIT: number;
}

/** Settings that only work together. */
const GROUPS: (keyof Environment)[][] = [
  ['HUB_TLS_CERT_FILE', 'HUB_TLS_KEY_FILE'],
  ['STRIPE_SECRET_KEY', 'STRIPE_WEBHOOK_SECRET'],
  ['HUB_X402_FACILITATOR_URL', 'HUB_X402_NETWORK', 'HUB_X402_PAY_TO'],
  ['SMTP_URL', 'HUB_MAIL_FROM'],
  ['HUB_OIDC_ISSUER', 'HUB_OIDC_CLIENT_ID', 'HUB_OIDC_CLIENT_SECRET'],
  ['HUB_GITHUB_CLIENT_ID', 'HUB_GITHUB_CLIENT_SECRET'],
];

/** A mistake in how the hub is set up. Its message is all that the operator needs to see. */
export class SetupError extends Error {}

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[|\]$/g, '');
  return address === 'localhost' || (ipaddr.isValid(address) && ipaddr.process(address).range() === 'loopback');
}

function ownUrl({ HOST, PORT, HUB_TLS_CERT_FILE }: Environment): string {
  return `${HUB_TLS_CERT_FILE ? 'https' : 'http'}://${HOST.includes(':') ? `[${HOST}]` : HOST}:${PORT}`;
}

/** Checks every setting, and names all that are wrong at once. An empty variable counts as unset. */
export function readSettings(variables: Record<string, string | undefined>): Settings {
  const given = Object.fromEntries(
    Object.entries(variables).map(([name, value]) => [name, value?.trim() || undefined]),
  );
  const parsed = Environment.safeParse(given, {
    error: (issue) => (issue.input === undefined ? 'Set it.' : undefined),
  });
  const problems = parsed.error?.issues.map(({ path, message }) => `${String(path[0])}: ${message}`) ?? [];
  for (const group of GROUPS) {
    const missing = group.filter((name) => !given[name]);
    if (missing.length > 0 && missing.length < group.length) {
      problems.push(`${missing.join(', ')}: Set all of ${group.join(', ')}, or none.`);
    }
  }
  if (given['HUB_EMBEDDINGS_URL'] && !given['HUB_EMBEDDINGS_MODEL']) {
    problems.push('HUB_EMBEDDINGS_MODEL: Name the model to ask HUB_EMBEDDINGS_URL for.');
  }
  if (parsed.success) problems.push(...x402Problems(parsed.data));
  if (!parsed.success || problems.length > 0) throw new SetupError(`Some settings are wrong.\n${problems.join('\n')}`);

  const environment = parsed.data;
  const publicUrl = environment.HUB_PUBLIC_URL ?? ownUrl(environment);
  const loopback = isLoopback(new URL(publicUrl).hostname) ? ['127.0.0.0/8', '::1/128'] : [];
  return {
    ...environment,
    HUB_PUBLIC_URL: publicUrl,
    HUB_ALLOWED_NETWORKS: environment.HUB_ALLOWED_NETWORKS ?? loopback,
    HUB_ANONYMOUS_RATE_LIMIT: environment.HUB_ANONYMOUS_RATE_LIMIT ?? Math.ceil(environment.HUB_RATE_LIMIT / 10),
  };
}
