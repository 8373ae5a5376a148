import { checkSettings } from '../../apps/cli/src/server/installation.ts';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startListener } from '../support/agents.ts';
import { type GitHubAccount, startGitHub } from '../support/github.ts';
import { bodyOf, startTestHub, type TestHub } from '../support/hub.ts';
import { startOpenIdProvider } from '../support/openid.ts';
import { newBrowser, signIn } from '../support/people.ts';

let hub: TestHub;
let gitHub: Awaited<ReturnType<typeof startGitHub>>;
let provider: Awaited<ReturnType<typeof startOpenIdProvider>>;
const logged: string[] = [];

beforeAll(async () => {
  [gitHub, provider] = await Promise.all([startGitHub(), startOpenIdProvider()]);
  const operators = 'boss@example.com, silent-boss@example.com, unverified@example.com';
  const settings = { ...gitHub.environment, ...provider.environment, HUB_OPERATOR_EMAILS: operators };
  const log = pino({ level: 'warn' }, { write: (line) => void logged.push(line) });
  hub = await startTestHub(settings, { worker: false, log });
  gitHub.callbackUrl = `${hub.url}/auth/github/callback`;
});
afterAll(() => Promise.all([hub.close(), gitHub.close(), provider.close()]));

/** An instance with other settings, at an address of its own. */
const hubWith = async (changes: Record<string, string>) =>
  (await hub.startAnother({ ...changes, HUB_PUBLIC_URL: undefined })) as TestHub;

describe('GitHub', () => {
  const address = (email: string, primary = true, verified = true) => ({ email, primary, verified });
  const octo: GitHubAccount = { id: 7, login: 'octo', name: null, emails: [address('Octo@Example.com')] };

  async function signInAs(changes: Partial<GitHubAccount>, url = hub.url) {
    gitHub.account = { ...octo, ...changes };
    const browser = newBrowser(url);
    return { ...browser, landedAt: await browser.visit(`${url}/auth/github?next=/keys`) };
  }

  test('a person is the same after a new login and address, and another id is another person', async () => {
    const first = await signInAs({});
    expect(first.landedAt).toBe(`${hub.url}/keys`);
    const { id, user } = await first.me();
    expect(user).toMatchObject({ name: 'octo', email: 'octo@example.com', is_operator: false });
    const renamed = await signInAs({ login: 'cat', name: '章鱼猫', emails: [address('cat@example.com')] });
    expect(await renamed.me()).toMatchObject({ id, user: { name: '章鱼猫', email: 'cat@example.com' } });
    expect((await (await signInAs({ id: 8 })).me()).id).not.toBe(id);
  });

  const boss = 'boss@example.com';
  const many = Array.from({ length: 40 }, (_, index) => address(`${index}@example.com`, false));
  test.each<[string, Partial<GitHubAccount>, string | null]>([
    ['verified and primary', { emails: [address(boss)] }, boss],
    ['primary after forty others', { emails: [...many, address(boss)] }, boss],
    ['unverified', { emails: [address(boss, true, false)] }, null],
    ['not primary', { emails: [address(boss, false), address('own@example.com')] }, 'own@example.com'],
    ['only on the public profile', { email: boss, emails: [] }, null],
    ['kept from the hub', { emails: [address(boss)], consent: 'no_scope' }, null],
  ])("an operator's address that is %s", async (_case, account, email) => {
    const me = await (await signInAs(account)).me();
    expect(me).toMatchObject({ kind: email === boss ? 'operator' : 'user', user: { email } });
  });

  test('a person who declines is told so, and has no session', async () => {
    const browser = await signInAs({ consent: 'denies' });
    expect(browser.landedAt).toBe(`${hub.url}/sign-in?error=denied`);
    expect((await browser.me()).status).toBe(401);
  });

  test('a code works once', async () => {
    gitHub.account = octo;
    const [browser, copy] = [newBrowser(hub.url), newBrowser(hub.url)];
    const callback = await browser.visit(`${hub.url}/auth/github`, undefined, /callback\?/);
    for (const [name, value] of browser.jar) copy.jar.set(name, value);
    expect(await browser.visit(callback)).toBe(`${hub.url}/`);
    expect(await copy.visit(callback)).toBe(`${hub.url}/sign-in?error=failed`);
    expect(logged.at(-1)).toContain('bad_verification_code');
  });

  test('a wrong callback address or secret is not blamed on the person, and the log names it', async () => {
    const other = await hubWith({ HUB_GITHUB_CLIENT_SECRET: 'stale' });
    expect((await signInAs({}, other.url)).landedAt).toMatch(/error=failed$/);
    expect(logged.at(-1)).toContain('redirect_uri_mismatch');
    gitHub.callbackUrl = `${other.url}/auth/github/callback`;
    expect((await signInAs({}, other.url)).landedAt).toMatch(/error=failed$/);
    expect(logged.at(-1)).toContain('incorrect_client_credentials');
  });
});

describe('a provider that does not say whether an address is verified', () => {
  const kindOf = async (at: TestHub, email: string) => (await (await signIn(at, email)).me()).kind;

  test('is believed only when the operator names it', async () => {
    const trusting = await hubWith({ HUB_TRUSTED_EMAIL_ISSUERS: `${provider.issuer}/` });
    provider.allow(hub.url, trusting.url);
    expect(await kindOf(hub, 'silent-boss@example.com')).toBe('user');
    expect(logged.at(-1)).toContain('HUB_TRUSTED_EMAIL_ISSUERS');
    expect(await kindOf(trusting, 'silent-boss@example.com')).toBe('operator');
    expect(await kindOf(trusting, 'unverified@example.com')).toBe('user');

    const email = 'silent@example.com';
    const { token } = bodyOf(
      await hub.operator.post('/invitations', { tenant_id: (await hub.newTenant()).tenantId, email }),
    );
    const accept = async (at: TestHub) => (await signIn(at, email)).send('POST', '/invitations/accept', { token });
    expect(await accept(hub)).toMatchObject({ status: 403, body: { reason: 'address_unverified' } });
    expect((await accept(trusting)).status).toBe(200);
  });

  test('is not believed at an address that many organisations share', async () => {
    provider.allow(hub.url);
    const own = await (await fetch(`${provider.issuer}/.well-known/openid-configuration`)).json();
    const common = await startListener((_request, response) => response.end(JSON.stringify(own)));
    onTestFinished(() => common.close());
    const trusting = await hubWith({ HUB_OIDC_ISSUER: common.url, HUB_TRUSTED_EMAIL_ISSUERS: common.url });
    provider.allow(trusting.url);
    expect(await kindOf(trusting, 'silent-boss@example.com')).toBe('user');
  });
});

const OPEN_BY_MAIL = { HUB_SIGN_UP: 'open', SMTP_URL: 'smtp://127.0.0.1', HUB_MAIL_FROM: 'hub@example.com' };

test.each([
  [{ HUB_SIGN_UP: 'open' }, ['HUB_SIGN_UP is open, but nobody can sign up']],
  [{ HUB_OPERATOR_EMAILS: 'a@example.com' }, ['Nobody in HUB_OPERATOR_EMAILS']],
  [{ HUB_TRUSTED_EMAIL_ISSUERS: 'https://id.example' }, ['does not name HUB_OIDC_ISSUER']],
  [{ HUB_SIGN_UP: 'open', HUB_GITHUB_CLIENT_ID: 'id', HUB_GITHUB_CLIENT_SECRET: 'secret' }, []],
  [OPEN_BY_MAIL, []],
  [{ ...OPEN_BY_MAIL, HUB_PUBLIC_CATALOG: 'false' }, ['Anyone with a mailbox can join this internal hub']],
])('the settings %j give the warnings %j', (settings, warnings) => {
  expect(checkSettings(settings).warnings).toEqual(warnings.map((words) => expect.stringContaining(words)));
});
