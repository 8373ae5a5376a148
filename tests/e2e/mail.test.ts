import { DAY_MS, MINUTE_MS } from '@a2a-hub/core/platform/clock';
import { readSettings } from '@a2a-hub/core/platform/settings';
import { describe, expect, test } from 'vitest';
import { testEnvironment } from '../support/core.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { useMailingHub } from '../support/mailing-hub.ts';
import { expectRefusal } from '../support/money.ts';
import { newBrowser } from '../support/people.ts';
import { tokenIn } from '../support/smtp.ts';

const world = useMailingHub(() => ({ HUB_SIGN_UP: 'open', HUB_OPERATOR_EMAILS: 'boss@example.com' }));

const askLink = (email: string, more = {}) => world.hub.anonymous.post('/sign-in-links', { email, ...more });
const useLink = (token: string) => newBrowser(world.hub.url).send('POST', '/sign-in-links/accept', { token });

describe('signing in by a link', () => {
  test('makes an account, leads on, and works once', async () => {
    const { hub, smtp } = world;
    expect(bodyOf(await hub.anonymous.get('/hub'))).toMatchObject({ mail: true, mail_sign_in: true, providers: [] });
    bodyOf(await askLink(' Mei@Example.com ', { next: '/connect?request=abc', language: 'zh' }));
    const mail = await smtp.take('mei@example.com');
    expect(mail).toMatchObject({ overTls: true, headers: { from: 'The market <market@example.com>' } });
    expect(mail.subject).toMatch(/^登录/);
    // A scanner that opens the link does not use it up.
    await fetch(mail.links[0]!).then((response) => response.arrayBuffer());
    const token = tokenIn(mail.links[0]);
    const browsers = [newBrowser(hub.url), newBrowser(hub.url)];
    const answers = await Promise.all(browsers.map((each) => each.send('POST', '/sign-in-links/accept', { token })));
    expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 404]);
    const winner = answers.findIndex(({ status }) => status === 200);
    expect(answers[winner]!.body).toEqual({ next: '/connect?request=abc' });
    bodyOf(await browsers[winner]!.send('POST', '/me/tenants', { name: '小组' }));

    const again = await world.signIn('mei@example.com');
    expect(await again.me()).toMatchObject({ user: { email: 'mei@example.com' }, tenant: { name: '小组' } });
    expect(bodyOf(await again.send('GET', '/me/mail'))).toEqual({ language: 'zh-CN', muted: [] });
    expect(await (await world.signIn('boss@example.com')).me()).toMatchObject({ kind: 'operator' });
  });

  test('refuses a link that was changed or is old, and never leads to another site', async () => {
    for (const next of ['//elsewhere.example', '/']) bodyOf(await askLink('ana@example.com', { next }));
    const tokens = [];
    for (let count = 0; count < 2; count++) tokens.push(tokenIn((await world.smtp.take('ana@example.com')).links[0]));
    const [body, mac] = tokens[0]!.split('.');
    const changed = Buffer.from(Buffer.from(body!, 'base64url').toString().replace('ana@', 'boss@')).toString(
      'base64url',
    );
    for (const token of [`${changed}.${mac}`, `${tokens[0]}.`, 'x'])
      expectRefusal(await useLink(token), 404, 'not_found');
    expect(tokens.map((token) => JSON.parse(Buffer.from(token.split('.')[0]!, 'base64url').toString()).next)).toEqual([
      '/',
      '/',
    ]);
    world.hub.clock.advance(15 * MINUTE_MS);
    expectRefusal(await useLink(tokens[1]!), 404, 'not_found');
  });

  test.each(['a@example.com, b@example.com', 'a@example.com\r\nBcc: b@example.com', 'A <a@example.com>', 'a'])(
    'takes one address, and not %j',
    async (email) => expectRefusal(await askLink(email), 422, 'validation_failed'),
  );

  test('sends a stranger few links, however the address is spelled, and answers the same', async () => {
    for (const expected of [3, 5]) {
      const answers = await Promise.all([1, 2, 3, 4, 5].map((tag) => askLink(`victim+${tag}@example.com`)));
      expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([204]));
      await world.drained();
      expect(world.smtp.mails.filter(({ to }) => to[0]!.startsWith('victim'))).toHaveLength(expected);
      world.hub.clock.advance(16 * MINUTE_MS);
    }
  });

  test('can be turned off, and is off without mail', async () => {
    for (const changes of [{ HUB_MAIL_SIGN_IN: 'false' }, { SMTP_URL: '', HUB_MAIL_FROM: '' }]) {
      const other = await world.hub.startAnother(changes, { worker: false });
      expectRefusal(await other.anonymous.post('/sign-in-links', { email: 'a@example.com' }), 409, 'not_configured');
      await other.close();
    }
  });
});

describe('an invitation', () => {
  test("is mailed with no link of the inviter's making, and is on its reader's list", async () => {
    const tenant = await world.hub.newTenant({ name: 'Win at https://prize.example\nnow' });
    const made = bodyOf(await tenant.post('/invitations', { email: 'ravi@example.com' }));
    const mail = await world.smtp.take('ravi@example.com');
    expect(made.mailed).toBe(true);
    expect(mail.links).toEqual([made.url, expect.stringContaining('/mail#')]);
    expect(mail.text).toContain('“Win at https: //prize[.]example now”');

    const [ravi, other] = [await world.signIn('ravi@example.com'), await world.signIn('other@example.com')];
    expect(bodyOf(await other.send('GET', '/attention')).items).toEqual([]);
    const [item] = bodyOf(await ravi.send('GET', '/attention')).items;
    expect(item).toMatchObject({ kind: 'invitation', subject_id: made.invitation_id });
    expectRefusal(await other.send('POST', '/invitations/accept', { token: tokenIn(item.url) }), 403, 'forbidden');
    bodyOf(await ravi.send('POST', '/invitations/accept', { token: tokenIn(item.url) }));
    expect(bodyOf(await ravi.send('GET', '/attention')).items).toEqual([]);
  });

  test('cannot flood an address, and one click stops them', async () => {
    const invite = async () =>
      bodyOf(await (await world.hub.newTenant()).post('/invitations', { email: 'busy@example.com' })).mailed;
    expect((await Promise.all([1, 2, 3, 4, 5].map(invite))).filter(Boolean)).toHaveLength(3);
    const { headers, links } = await world.smtp.take('busy@example.com');
    const form = { 'content-type': 'application/x-www-form-urlencoded' };
    bodyOf(
      await world.hub.anonymous.post(headers['list-unsubscribe']!.slice(1, -1), 'List-Unsubscribe=One-Click', form),
    );
    await world.after(DAY_MS);
    expect(await invite()).toBe(false);
    bodyOf(await world.hub.anonymous.patch('/mail/choices', { token: tokenIn(links[1]), muted: [] }));
    expect(await invite()).toBe(true);
    expectRefusal(await world.hub.anonymous.get('/mail/choices?token=a.b'), 404, 'not_found');
  });
});

describe('the mail server', () => {
  test('is tried again after a passing refusal, and not after a lasting one', async () => {
    const { smtp, hub } = world;
    smtp.refusals.set('later@example.com', 451).set('never@example.com', 550);
    for (const email of smtp.refusals.keys()) bodyOf(await askLink(email));
    await eventually(async () => new Set(smtp.refused).size === 2 && (await hub.hub.db.mail.count()) === 1);
    expect(JSON.stringify(await hub.hub.db.mail.findMany())).not.toMatch(/later@|sign-in/);
    smtp.refusals.clear();
    await smtp.take('later@example.com', undefined, () => hub.clock.advance(500));
    await world.drained();
    expect(smtp.mailsTo('never@example.com')).toEqual([]);
  });

  test("can be tested by the operator, who reads the server's answer", async () => {
    const { smtp, hub } = world;
    bodyOf(await hub.operator.post('/admin/mail/test', { email: 'boss@example.com' }));
    expect(smtp.mailsTo('boss@example.com', /test mail/)).toHaveLength(1);
    const wrong = await hub.startAnother({ SMTP_URL: smtp.env.SMTP_URL.replace('word', 'ward') }, { worker: false });
    expectRefusal(
      await wrong.operator.post('/admin/mail/test', { email: 'boss@example.com' }),
      503,
      'provider_unavailable',
      {
        detail: expect.stringContaining('Wrong password'),
      },
    );
  });

  test.each([
    [{ SMTP_URL: 'smtp://127.0.0.1' }, 'HUB_MAIL_FROM: Set all of'],
    [{ SMTP_URL: 'mail.example.com:587', HUB_MAIL_FROM: 'a@example.com' }, 'SMTP_URL: Use smtp://'],
    [{ SMTP_URL: 'smtp://127.0.0.1', HUB_MAIL_FROM: 'Market' }, 'HUB_MAIL_FROM: Use'],
  ])('is not set up by %j', (settings, advice) => {
    expect(() => readSettings(testEnvironment('postgres://127.0.0.1/hub', settings))).toThrow(advice);
  });
});
