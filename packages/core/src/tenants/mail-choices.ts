import { say } from '@a2a-hub/contracts/reasons';
import { readerKey } from '../mail/index.ts';
import type { Actor } from '../platform/actor.ts';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { requirePerson, userIdOf } from './members.ts';

/** The verified address of the person who acts. */
export async function addressOf(hub: Hub, actor: Actor): Promise<string | null> {
  const id = userIdOf(actor);
  return id && ((await hub.db.user.findUnique({ where: { id } }))?.email ?? null);
}

/** Under what the person's choice of mails is kept. */
export async function ownReaderKey(hub: Hub, actor: Actor): Promise<string> {
  requirePerson(actor);
  const address = await addressOf(hub, actor);
  if (!address) throw new HubError('conflict', say('mail_needs_address'));
  return readerKey(hub, address);
}
