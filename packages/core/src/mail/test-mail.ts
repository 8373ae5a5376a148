import type { TestMail } from '@a2a-hub/contracts/mail';
import { say } from '@a2a-hub/contracts/reasons';
import { type Actor, OPERATOR_ID, requireOperator } from '../platform/actor.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { newId } from '../platform/ids.ts';
import { hasMail, transmit } from './smtp.ts';
import { textFor } from './wording.ts';

/** One try, now, so that the operator reads the mail server's own answer. */
export async function sendTestMail(hub: Hub, actor: Actor, given: TestMail): Promise<void> {
  requireOperator(actor);
  if (!hasMail(hub.settings)) throw new HubError('not_configured', say('mail_off'));
  const { email: to, language = hub.settings.HUB_MAIL_LANGUAGE } = given;
  const letter = { to, subject: textFor(hub, language, 'test_subject'), text: textFor(hub, language, 'test_text') };
  await transmit(hub, OPERATOR_ID, newId('eml'), letter).catch((error: unknown) => {
    throw new HubError('provider_unavailable', say('mail_not_taken', { words: (error as Error).message }));
  });
}
