/** For agents that want a file's bytes in its part. */
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import type { Part } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import type { Actor } from '../platform/actor.ts';
import { type Hub, perHub } from '../platform/hub.ts';
import { createTurns, type Release } from '../platform/turns.ts';
import { turnOf } from '../platform/unpaid.ts';
import { estimatedBytes, readForAnswer, readStoredAddress, type TaskRow } from '../tasks/index.ts';
import { readBytes } from './reading.ts';
import { storeRefusal } from './stores/open.ts';

/** Waits until there is memory for this many bytes of files. False leaves the files as addresses. */
export type Room = (bytes: number) => Promise<boolean>;

export const noRoom: Room = () => Promise.resolve(false);

const MIB = 2 ** 20;
/** The bytes of files that the calls of one process may carry at once. An owner has more than one requester can fill. */
const turnsOf = perHub(() => ({
  requesterId: createTurns({ total: Infinity, each: 40 * MIB }),
  ownerId: createTurns({ total: 100 * MIB, each: 60 * MIB, reserve: 20 * MIB }),
}));

/**
 * Room for one call to an agent, which lasts as long as the call. It takes its requester's turn, and then that of the
 * agent's owner, so a call holds nothing that is shared while it waits. A stopped call waits no longer.
 */
export function withRoom(
  hub: Hub,
  parties: { requesterId: string; ownerId: string },
  stopped: AbortSignal,
  call: (room: Room) => Promise<void>,
): Promise<void> {
  const taken: Promise<Release>[] = [];
  const room: Room = async (bytes) => {
    for (const side of ['requesterId', 'ownerId'] as const) {
      if (stopped.aborted) return false;
      const turn = turnsOf(hub)[side].take(turnOf(parties[side]), Math.max(bytes, 1));
      taken.push(turn);
      await Promise.race([turn, once(stopped, 'abort')]);
    }
    return !stopped.aborted;
  };
  return call(room).finally(() => taken.forEach((turn) => void turn.then((release) => release())));
}

/** Room in the answer to the actor's request. */
export function roomInAnswer(actor: Actor, task: TaskRow): Room {
  return (bytes) => readForAnswer(actor, estimatedBytes(task) + bytes, task, () => Promise.resolve(true));
}

/** Stored parts with bytes in place of the files that fit, taken in their order. */
export async function inlineFiles(hub: Hub, parts: Part[], room: Room): Promise<Part[]> {
  // The rest of the message uses up the same body, and base64 takes four characters for three bytes.
  const spare = LIMITS.bodyBytes - LIMITS.metadataBytes * 2 - Buffer.byteLength(JSON.stringify(parts));
  const most = Math.min(LIMITS.inlineFileBytes, (spare * 3) / 4);
  const chosen = new Map<Part, string>();
  let bytes = 0;
  for (const part of parts) {
    const file = readStoredAddress(part.url ?? '');
    if (!file || bytes + file.size > most) continue;
    chosen.set(part, file.id);
    bytes += file.size;
  }
  if (chosen.size === 0 || !(await room(bytes))) return parts;

  const inlined: Part[] = [];
  for (const part of parts) {
    const [id, { url: _url, ...rest }] = [chosen.get(part), part];
    const content =
      id &&
      (await buffer(await readBytes(hub, id)).catch((error: unknown) => Promise.reject(storeRefusal(hub, error))));
    inlined.push(content ? { ...rest, raw: content.toString('base64') } : part);
  }
  return inlined;
}
