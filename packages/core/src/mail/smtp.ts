import { SECOND_MS } from '../platform/clock.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { isLoopback, type Settings } from '../platform/settings.ts';
import { createTurns, type Turns } from '../platform/turns.ts';

/** Plain text only, so that nothing that a user wrote can become markup. */
export interface Letter {
  to: string;
  subject: string;
  text: string;
  /** Stops such mail with one POST, as RFC 8058 has it. */
  unsubscribeUrl?: string;
}

const TIMEOUT_MS = 20 * SECOND_MS;
const OUTAGES = ['ETIMEDOUT', 'ECONNECTION', 'ESOCKET', 'EDNS'];

const serverOf = perHub((): { turns: Turns; outage?: Error } => ({ turns: createTurns({ total: 4, each: 2 }) }));

export function hasMail({ SMTP_URL }: Settings): boolean {
  return SMTP_URL !== undefined;
}

export function hasMailSignIn(settings: Settings): boolean {
  return hasMail(settings) && settings.HUB_MAIL_SIGN_IN;
}

/** A password crosses a network only under TLS. A relay on the same machine seldom has a certificate that verifies. */
export function tlsOptions(smtpUrl: string): { requireTLS?: boolean; tls?: { rejectUnauthorized: boolean } } {
  const { hostname, username } = new URL(smtpUrl);
  return isLoopback(hostname) ? { tls: { rejectUnauthorized: false } } : { requireTLS: username !== '' };
}

/** The server has refused this recipient for good. Any other failure may pass, or be the operator's to mend. */
export function isRefusedForGood(error: unknown): boolean {
  const { command, responseCode = 0 } = error as { command?: string; responseCode?: number };
  // 530 and 554 are how servers ask for a password or refuse to relay, whoever the recipient is.
  return command === 'RCPT TO' && responseCode >= 550 && responseCode !== 554;
}

/** Hands one letter to the mail server. `id` makes its Message-ID, by which a mailbox knows a second copy. */
export async function transmit(hub: Hub, party: string, id: string, letter: Letter): Promise<void> {
  const [url, from] = [hub.settings.SMTP_URL!, hub.settings.HUB_MAIL_FROM!];
  const { createTransport } = await import('nodemailer');
  const timeouts = { connectionTimeout: TIMEOUT_MS, greetingTimeout: TIMEOUT_MS, socketTimeout: TIMEOUT_MS };
  const transport = createTransport({ ...timeouts, ...tlsOptions(url), url });
  const server = serverOf(hub);
  const earlierOutage = server.outage;
  const release = await server.turns.take(party);
  try {
    // Otherwise each letter in the line would wait out a timeout of its own, and so would a worker that is stopping.
    if (server.outage && server.outage !== earlierOutage) throw server.outage;
    await transport.sendMail({
      from,
      to: { name: '', address: letter.to },
      subject: letter.subject,
      text: letter.text,
      messageId: `<${id}@${new URL(hub.settings.HUB_PUBLIC_URL).hostname}>`,
      headers: {
        'Auto-Submitted': 'auto-generated',
        ...(letter.unsubscribeUrl && {
          'List-Unsubscribe': { prepared: true, value: `<${letter.unsubscribeUrl}>` },
          'List-Unsubscribe-Post': 'List-Unsubscribe=One-Click',
        }),
      },
    });
  } catch (error) {
    if (OUTAGES.includes((error as { code?: string }).code ?? '')) server.outage = error as Error;
    throw error;
  } finally {
    release();
    transport.close();
  }
}
