import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';
import { eventually } from './hub.ts';

export interface ReceivedMail {
  /** From the envelope. */
  to: string[];
  subject: string;
  text: string;
  headers: Record<string, string>;
  links: string[];
  overTls: boolean;
}

const PASSWORD = 'p@ss/word';

/** A real mail server on loopback, which wants STARTTLS and a password. */
export async function startSmtp() {
  const state = {
    mails: [] as ReceivedMail[],
    /** The code with which to refuse a recipient, if any. */
    refusals: new Map<string, number>(),
    refused: [] as string[],
  };
  const server = new SMTPServer({
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth: ({ password }, _session, done) =>
      done(password === PASSWORD ? null : new Error('Wrong password'), { user: 'hub' }),
    onRcptTo({ address }, _session, done) {
      const responseCode = state.refusals.get(address);
      if (responseCode) state.refused.push(address);
      done(responseCode ? Object.assign(new Error(`Not for ${address}`), { responseCode }) : null);
    },
    onData(stream, { envelope, secure }, done) {
      void buffer(stream).then(async (raw) => {
        const { subject = '', text = '', headers } = await PostalMime.parse(raw);
        state.mails.push({
          to: envelope.rcptTo.map(({ address }) => address),
          subject,
          text,
          headers: Object.fromEntries(headers.map(({ key, value }) => [key, value])),
          links: text.match(/https?:\/\/\S+/g) ?? [],
          overTls: secure,
        });
        done();
      });
    },
  });
  server.on('error', () => {});
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.server.address() as AddressInfo;
  const mailsTo = (address: string, subject = /(?:)/) =>
    state.mails.filter((mail) => mail.to.includes(address) && subject.test(mail.subject));
  return {
    ...state,
    env: {
      SMTP_URL: `smtp://hub:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`,
      HUB_MAIL_FROM: 'The market <market@example.com>',
    },
    mailsTo,
    /** Waits for the first such mail that has not been taken yet. */
    async take(address: string, subject?: RegExp, meanwhile = () => {}) {
      const mail = await eventually(() => (meanwhile(), mailsTo(address, subject)[0] ?? null));
      return state.mails.splice(state.mails.indexOf(mail), 1)[0]!;
    },
    close: () => new Promise<void>((resolve) => server.close(resolve)),
  };
}
export type TestSmtp = Awaited<ReturnType<typeof startSmtp>>;

export const tokenIn = (link: string | undefined) => new URL(link!).hash.slice(1);
