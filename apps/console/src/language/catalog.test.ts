import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { sentenceTranslator } from './sentences.ts';
import { CHINESE, HUB_SENTENCES } from './zh-CN/catalog.ts';

const ROOT = fileURLToPath(new URL('../../../..', import.meta.url));

function sourceIn(...folders: string[]) {
  return folders
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, String(file))))
    .filter((file) => /\.tsx?$/.test(file) && !/\.test\.|zh-CN|generated/.test(file))
    .map((file) => readFileSync(join(ROOT, file), 'utf8'))
    .join('\n');
}

test('the Chinese catalog has exactly the texts that the console shows', () => {
  const calls = sourceIn('apps/console/src').matchAll(/\bt\(\s*(?:'([^']*)'|"([^"]*)")/g);
  const shown = new Set([...calls].map(([, single, double]) => single ?? double));
  expect(new Set(Object.keys(CHINESE))).toEqual(shown);
});

test('each translation has the blanks of its English', () => {
  const blanks = (text: string) => (text.match(/{{.*?}}|{}/g) ?? []).toSorted();
  for (const [english, chinese] of Object.entries({ ...CHINESE, ...HUB_SENTENCES })) {
    expect([english, blanks(chinese)]).toEqual([english, blanks(english)]);
  }
});

test('the hub still says each fixed sentence that has a translation', () => {
  const source = sourceIn('packages/contracts/src', 'packages/core/src', 'packages/a2a/src');
  // Zod and Ajv say these, or the hub puts them together from parts.
  const assembled = ['Must be integer.', 'Give a number.', 'Give a whole number.', 'Invalid email address.'];
  const fixed = Object.keys(HUB_SENTENCES).filter((text) => !text.includes('{}') && !assembled.includes(text));
  expect(fixed.filter((text) => !source.includes(text.slice(0, -1)))).toEqual([]);
});

test.each([
  [
    'This needs 2.50 USD, and the wallet has 0.00 USD. Add money to it.',
    '需要 2.50 USD，钱包中只有 0.00 USD。请先充值。',
  ],
  ['http://a.test/$&.json could not be read. Odd words.', '无法读取 http://a.test/$&.json。Odd words.'],
  ['An agent wrote this. And this.', 'An agent wrote this. And this.'],
])('the message "%s" is translated as far as it is known', (message, translated) => {
  expect(sentenceTranslator(HUB_SENTENCES)(message)).toBe(translated);
});
