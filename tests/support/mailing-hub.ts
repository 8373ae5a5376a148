import { afterAll, beforeAll } from 'vitest';
import { bodyOf, eventually, startTestHub, type TestHub } from './hub.ts';
import { newBrowser } from './people.ts';
import { startSmtp, type TestSmtp, tokenIn } from './smtp.ts';

/** One hub with mail for a test file. */
export function useMailingHub(environment: () => Record<string, string> | Promise<Record<string, string>>) {
  const world = {
    hub: undefined as unknown as TestHub,
    smtp: undefined as unknown as TestSmtp,
    /** Waits until the feed is empty and no mail is on its way. */
    drained: () =>
      eventually(
        async () => (await world.hub.hub.db.eventOutbox.count()) + (await world.hub.hub.db.mail.count()) === 0,
      ),
    /** Lets that much time pass, and every mail that is then due arrive. */
    async after(ms = 6000) {
      await world.drained();
      world.hub.clock.advance(ms);
      const soon = { lte: new Date(world.hub.clock.now().getTime() + 10_000) };
      await eventually(
        async () => (await world.hub.hub.db.outbox.count({ where: { kind: 'attention.look', due_at: soon } })) === 0,
      );
      await world.drained();
    },
    async signIn(email: string, language = 'en') {
      const browser = newBrowser(world.hub.url);
      bodyOf(await browser.send('POST', '/sign-in-links', { email }, { 'accept-language': language }));
      const { links } = await world.smtp.take(email, /Sign in|登录/);
      bodyOf(await browser.send('POST', '/sign-in-links/accept', { token: tokenIn(links[0]) }));
      return browser;
    },
  };
  beforeAll(async () => {
    world.smtp = await startSmtp();
    world.hub = await startTestHub({ ...world.smtp.env, ...(await environment()) });
  });
  afterAll(async () => {
    await world.hub.close();
    await world.smtp.close();
  });
  return world;
}
