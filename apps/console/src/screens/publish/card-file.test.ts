import { expect, test } from 'vitest';
import { decodeCard } from './card-file.ts';

const CARD = '{"name":"翻译"}';
const MARKED = `\uFEFF${CARD}`;

test.each([
  ['UTF-8', Buffer.from(CARD)],
  ['UTF-8 with a mark', Buffer.from(MARKED)],
  ['UTF-16LE', Buffer.from(MARKED, 'utf16le')],
  ['UTF-16BE', Buffer.from(MARKED, 'utf16le').swap16()],
  ['GBK', Buffer.concat([Buffer.from('{"name":"'), Buffer.from('b7add2eb', 'hex'), Buffer.from('"}')])],
])('a card saved as %s reads the same', (_encoding, bytes) => {
  expect(decodeCard(bytes)).toBe(CARD);
});
