import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { say } from '@a2a-hub/contracts/reasons';
import { MINUTE_MS, SECOND_MS } from '@a2a-hub/core/platform/clock';
import { HubError } from '@a2a-hub/core/platform/errors';

const IDLE_MS = MINUTE_MS;

const uploading = new WeakSet<Socket>();

/** The time limit for a whole request does not apply to such a connection. */
export function isUploading(socket: Socket): boolean {
  return uploading.has(socket);
}

/** A request's body, piece by piece, for however long it keeps coming. Time in which the hub takes none is not idle. */
export async function* uploadedBytes(request: IncomingMessage): AsyncGenerator<Buffer> {
  const { socket } = request;
  let wake: ((isIdle: boolean) => void) | undefined;
  const stir = (): void => wake?.(false);
  const idle = setTimeout(() => wake?.(true), IDLE_MS);
  request.on('readable', stir).on('end', stir).on('close', stir);
  uploading.add(socket);
  try {
    while (!request.readableEnded) {
      if (request.destroyed) throw new HubError('bad_request', say('upload_cut'));
      const piece = request.read() as Buffer | null;
      if (piece) {
        yield piece;
        continue;
      }
      idle.refresh();
      const isIdle = await new Promise<boolean>((resolve) => (wake = resolve));
      if (isIdle) throw new HubError('bad_request', say('upload_idle', { seconds: IDLE_MS / SECOND_MS }));
    }
  } finally {
    clearTimeout(idle);
    uploading.delete(socket);
    request.off('readable', stir).off('end', stir).off('close', stir);
    if (!request.complete) {
      // Closing on a caller who is still sending would lose the refusal, so the rest is thrown away for a while.
      request.resume();
      setTimeout(() => request.complete || socket.destroy(), IDLE_MS / 2).unref();
    }
  }
}
