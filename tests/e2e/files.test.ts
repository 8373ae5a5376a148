import { randomBytes } from 'node:crypto';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { open } from 'node:fs/promises';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { DAY_MS } from '@a2a-hub/core/platform/clock';
import { expect, test, vi } from 'vitest';
import { beginUpload, bytesAt, sha256, statusAt, storedIn, upload } from '../support/files.ts';
import { bodyOf, eventually } from '../support/hub.ts';
import { useMarket } from '../support/tasks.ts';

const MIB = 2 ** 20;
const market = useMarket({ HUB_FILE_MAX_BYTES: String(12 * MIB), HUB_TENANT_FILE_BYTES: String(16 * MIB) });
const stored = () => storedIn(market.hub.filesFolder);

test('a file larger than a body comes back whole, to its owner alone', async () => {
  const [owner, stranger] = await Promise.all([market.buyer(), market.buyer()]);
  const bytes = randomBytes(9 * MIB);
  const refusal = await owner.post('/tasks/send', { type: 'echo', input: bytes.toString('base64') });
  expect(refusal).toMatchObject({ status: 413, body: { detail: expect.stringContaining('POST /a2a/v1/files') } });

  const file = await upload(owner, bytes, 'report.pdf');
  expect(file).toMatchObject({
    filename: 'report.pdf',
    media_type: 'application/pdf',
    size: 9 * MIB,
    sha256: sha256(bytes),
  });
  expect(sha256(await bytesAt(file.url, owner.headers))).toBe(file.sha256);
  expect(bodyOf(await owner.get('/files')).items).toEqual([file]);
  expect(bodyOf(await owner.get(`/files/${file.file_id}`))).toEqual(file);
  expect([await statusAt(file.url), await statusAt(file.url, stranger.headers)]).toEqual([401, 404]);

  bodyOf(await owner.delete(`/files/${file.file_id}`));
  expect(await statusAt(file.url, owner.headers)).toBe(404);
  expect(stored()).not.toContain(file.file_id);
});

test('a download takes a range, and HEAD', async () => {
  const owner = await market.buyer();
  const { url, sha256: hash } = await upload(owner, '0123456789');
  const ranged = async (range: string, more = {}) => {
    const { status, body, headers } = await owner.get(url, undefined, { range, ...more });
    return [status, body.code ?? body, headers.get('content-range')];
  };
  expect(await ranged('bytes=2-4')).toEqual([206, '234', 'bytes 2-4/10']);
  expect(await ranged('bytes=7-99', { 'if-range': `"${hash}"` })).toEqual([206, '789', 'bytes 7-9/10']);
  expect(await ranged('bytes=-2')).toEqual([206, '89', 'bytes 8-9/10']);
  expect(await ranged('bytes=-50')).toEqual([206, '0123456789', 'bytes 0-9/10']);
  expect(await ranged('bytes=10-')).toEqual([416, 'range_not_satisfiable', 'bytes */10']);
  for (const whole of [ranged('bytes=0-1,4-5'), ranged('lines=1-2'), ranged('bytes=1-2', { 'if-range': '"old"' })]) {
    expect(await whole).toEqual([200, '0123456789', null]);
  }
  expect((await owner.request('HEAD', url)).headers.get('content-length')).toBe('10');
  expect((await bytesAt((await upload(owner, '')).url, owner.headers)).length).toBe(0);
});

test('a name and a type stay text, and no file is served as a page', async () => {
  const owner = await market.buyer();
  const name = '../"报告"\r\nx: <b>(1).html';
  const page = await upload(owner, '<script>alert(1)</script>', name, 'text/html; charset=gbk');
  expect(page).toMatchObject({ filename: name, media_type: 'text/html; charset=gbk' });
  const { headers } = await owner.get(page.url);
  expect(Object.fromEntries(headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'x-content-type-options': 'nosniff',
    'content-security-policy': "default-src 'none'; sandbox",
  });
  const [, encoded] = /^attachment; filename="[\w.-]+"; filename\*=UTF-8''(\S+)$/.exec(
    headers.get('content-disposition')!,
  )!;
  expect(decodeURIComponent(encoded!)).toBe(name);

  const notJson = await upload(owner, '{"cut', 'a.json', 'application/json');
  expect((await bytesAt(notJson.url, owner.headers)).toString()).toBe('{"cut');
  expect(await upload(owner, 'a,b', 'rows.csv', 'application/x-www-form-urlencoded')).toMatchObject({
    media_type: 'text/csv',
  });
  expect(await upload(owner, 'x', '', 'image/png')).toMatchObject({ filename: 'file.png' });
  expect((await owner.post('/files', 'x', { 'content-type': 'multipart/form-data; boundary=a' })).status).toBe(415);
  expect((await owner.post('/files?name=a', 'x')).status).toBe(422);
});

test('a name that was not percent-encoded is refused with that cause', async () => {
  const socket = connect(Number(new URL(market.hub.url).port), '127.0.0.1');
  socket.write('POST /a2a/v1/files?filename=报告.pdf HTTP/1.1\r\nHost: hub\r\n\r\n');
  expect(await text(socket)).toMatch(/^HTTP\/1.1 400 .*percent-encoded/s);
});

test('a disk that fills during an upload gives 503, and keeps nothing', async () => {
  const owner = await market.buyer();
  const before = stored();
  const anyFile = await open(import.meta.filename);
  await anyFile.close();
  const { body, answer } = beginUpload(market.hub.url, owner, { 'content-length': 8 * MIB });
  body.write(randomBytes(2 * MIB));
  await eventually(() => stored().length > before.length);
  const noSpace = Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  const filled = vi.spyOn(Object.getPrototypeOf(anyFile), 'writev').mockRejectedValue(noSpace);
  body.end(randomBytes(6 * MIB));
  const refusal = await answer.finally(() => filled.mockRestore());

  expect(refusal).toMatchObject({ status: 503, body: { code: 'provider_unavailable' } });
  expect([stored(), bodyOf(await owner.get('/files')).items]).toEqual([before, []]);
  expect(await upload(owner, randomBytes(12 * MIB))).toMatchObject({ size: 12 * MIB });
});

test('a file past either limit gets 413, at once if its size is announced, and leaves nothing', async () => {
  const owner = await market.buyer();
  const before = stored();
  async function refusalOf(size: number, announced: boolean) {
    const { body, answer } = beginUpload(market.hub.url, owner, announced ? { 'content-length': size } : {});
    body.write(Buffer.alloc(announced ? 1 : size));
    const { status, body: problem } = (await answer)!;
    body.destroy();
    return [status, problem.why.code];
  }
  for (const announced of [true, false])
    expect(await refusalOf(12 * MIB + 1, announced)).toEqual([413, 'file_too_large']);
  const first = await upload(owner, Buffer.alloc(12 * MIB));
  for (const announced of [true, false])
    expect(await refusalOf(4 * MIB + 1, announced)).toEqual([413, 'file_quota_reached']);
  expect(stored().filter((id) => !before.includes(id))).toEqual([first.file_id]);

  const racing = await Promise.all([1, 2, 3].map(() => owner.post('/files', Buffer.alloc(4 * MIB))));
  expect(racing.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([201, 413, 413]);
  bodyOf(await owner.delete(`/files/${first.file_id}`));
  expect(await upload(owner, Buffer.alloc(12 * MIB))).toMatchObject({ size: 12 * MIB });
});

test('a cut upload leaves nothing behind, and gives its room back', async () => {
  const owner = await market.buyer();
  const before = stored();
  const { body } = beginUpload(market.hub.url, owner, { 'content-length': 12 * MIB });
  body.write(Buffer.alloc(2 * MIB));
  await eventually(() => stored().length > before.length);
  expect(bodyOf(await owner.get('/files')).items).toEqual([]);
  body.destroy();
  await eventually(() => expect(stored()).toEqual(before));
  expect(await upload(owner, Buffer.alloc(12 * MIB))).toMatchObject({ size: 12 * MIB });
});

test("an upload that keeps coming outlasts the server's time limit for a request", async () => {
  // Node reads how often to look at its connections when the server begins to listen.
  let server: any;
  const shorten = (message: any) =>
    (server = Object.assign(message.fastify.server, { connectionsCheckingInterval: 50 }));
  subscribe('fastify.initialization', shorten);
  const { url } = await market.hub
    .startAnother({}, { worker: false })
    .finally(() => unsubscribe('fastify.initialization', shorten));
  const before = stored();
  const { body, answer } = beginUpload(url, await market.buyer());
  body.write('x');
  await eventually(() => stored().some((name) => !before.includes(name)));
  Object.assign(server, { requestTimeout: 200, headersTimeout: 200 });
  for (let piece = 1; piece < 8; piece++) {
    body.write('x');
    await sleep(100);
  }
  body.end();
  expect(await answer).toMatchObject({ status: 201, body: { size: 8 } });
});

test('an idempotency key stores a file once, and refuses other bytes', async () => {
  const owner = await market.buyer();
  const post = (bytes: string) => owner.post('/files?filename=a', bytes, { 'idempotency-key': 'once' });
  const twins = await Promise.all([post('same'), post('same')]);
  const again = await post('same');
  expect([...twins, again].map(bodyOf)).toEqual([again.body, again.body, again.body]);
  expect((await post('else')).body.code).toBe('idempotency_key_reused');
  expect(bodyOf(await owner.get('/files')).items).toHaveLength(1);
});

test('a file that is never attached expires after a day', async () => {
  const owner = await market.buyer();
  const file = await upload(owner, 'forgotten');
  market.hub.clock.advance(DAY_MS + 1000);
  expect(await statusAt(file.url, owner.headers)).toBe(404);
  await eventually(() => expect(stored()).toEqual([]));
});
