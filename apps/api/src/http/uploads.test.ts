import { once } from 'node:events';
import { createServer, type IncomingMessage, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { uploadedBytes } from './uploads.ts';

test('an upload is given up after a minute in which nothing arrives, and not for a pause of the hub', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const body = request({ host: '127.0.0.1', port: (server.address() as AddressInfo).port, method: 'POST' });
  body.on('error', () => {}).write('a');
  onTestFinished(() => {
    vi.useRealTimers();
    body.destroy();
    server.close();
  });
  const [incoming] = (await once(server, 'request')) as [IncomingMessage];
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const pieces = uploadedBytes(incoming);
  expect(String((await pieces.next()).value)).toBe('a');

  await vi.advanceTimersByTimeAsync(90_000);
  for (const piece of ['b', 'c']) {
    const next = pieces.next();
    await vi.advanceTimersByTimeAsync(59_000);
    body.write(piece);
    expect(String((await next).value)).toBe(piece);
  }
  const refusal = pieces.next().catch((error: unknown) => error);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await refusal).toMatchObject({ why: { code: 'upload_idle' } });
  await vi.advanceTimersByTimeAsync(30_000);
  expect(incoming.socket.destroyed).toBe(true);
});
