import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Environment, readSettings } from '@a2a-hub/core/platform/settings';
import { afterAll, describe, expect, test } from 'vitest';
import { readEnvironment } from './environment.ts';
import { checkSettings, NOT_YET_KNOWN } from './installation.ts';

const folder = mkdtempSync(join(tmpdir(), 'a2a-hub-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

function variablesOf(content: string | Buffer, own = {}) {
  writeFileSync(join(folder, '.env'), content);
  return readEnvironment(join(folder, '.env'), own);
}
const repositoryFile = (path: string) => readFileSync(new URL(`../../../../${path}`, import.meta.url), 'utf8');
const settingsOf = (variables: Record<string, string | undefined>) =>
  readSettings({ ...NOT_YET_KNOWN, ...checkSettings(variables).given });

const NAMES = Object.keys(Environment.shape).sort();
const WITH_DEFAULT = NAMES.filter((name) => Reflect.get(Environment.shape, name).safeParse(undefined).data != null);
const DEFAULTS = settingsOf({});

describe('.env.example', () => {
  const example = repositoryFile('.env.example');
  const shown = variablesOf(example.replace(/^# (?=[A-Z\d_]+=)/gm, ''));

  test('changes nothing when it is copied', () => {
    expect(variablesOf(example)).toEqual({});
  });

  test('has every setting, and all that docker-compose.yml asks for', () => {
    const composed = repositoryFile('docker-compose.yml').match(/(?<=\$\{)\w+/g)!;
    expect(Object.keys(shown).sort()).toEqual([...new Set([...NAMES, ...composed])].sort());
  });

  test('shows the true defaults', () => {
    expect(settingsOf(shown)).toEqual(DEFAULTS);
    const blank = WITH_DEFAULT.filter((name) => !shown[name]);
    expect(blank).toEqual([
      'HUB_OFFICIAL_TENANTS',
      'HUB_OPERATOR_EMAILS',
      'HUB_RESERVED_NAMES',
      'HUB_TAX_RATES',
      'HUB_TRUSTED_EMAIL_ISSUERS',
      'HUB_TRUSTED_PROXIES',
    ]);
  });
});

test('docs/reference/settings.md has every setting once, with its true default', () => {
  const rows = [...repositoryFile('docs/reference/settings.md').matchAll(/^\| `([A-Z\d_]+)` +\| (?:`(\S+)` +\|)?/gm)];
  expect(rows.map(([, name]) => name).sort()).toEqual(NAMES);
  expect(settingsOf(Object.fromEntries(rows.map(([, name, value]) => [name, value])))).toEqual(DEFAULTS);
});

describe('a .env file', () => {
  const clean = 'HUB_CURRENCY=CNY\nHUB_PUBLIC_CATALOG=false\n';

  test.each([
    ['a byte-order mark and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
    ['tabs, and a line of spaces', '\tHUB_CURRENCY = CNY\t\n  \nHUB_PUBLIC_CATALOG=false'],
    ['export, quotes and comments', `export HUB_CURRENCY="CNY" # yuan\n  # it's ours\nHUB_PUBLIC_CATALOG='false'`],
    ['colons', clean.replaceAll('=', ': ')],
  ])('with %s reads like a clean one', (_name, content) => {
    expect(variablesOf(content)).toEqual({ HUB_CURRENCY: 'CNY', HUB_PUBLIC_CATALOG: 'false' });
  });

  test.each(['HUB_FEE_BPS 100', 'hub_fee_bps=100', 'set HUB_FEE_BPS=100', '$env:HUB_FEE_BPS=100', 'HUB_FEE_BPS＝100'])(
    'is refused at the line %s',
    (line) => expect(() => variablesOf(clean + line)).toThrow(/line 3 of .* HUB_FEE_BPS=value/),
  );

  test.each([
    ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le')],
    ['UTF-16 without a mark', Buffer.from(clean, 'utf16le')],
    ['Latin-1', Buffer.from(`${clean}HUB_SECRET=café`, 'latin1')],
  ])('in %s is refused', (_name, content) => {
    expect(() => variablesOf(content)).toThrow(/\.env: it is not UTF-8 text\. Save it as UTF-8\./);
  });

  test('gives way to a variable that is not blank', () => {
    const own = { HUB_CURRENCY: 'EUR', HUB_PUBLIC_CATALOG: ' ' };
    expect(variablesOf(clean, own)).toEqual({ HUB_CURRENCY: 'EUR', HUB_PUBLIC_CATALOG: 'false' });
  });

  test('may be missing, or be a folder', () => {
    expect([readEnvironment(join(folder, 'none'), {}), readEnvironment(folder, {})]).toEqual([{}, {}]);
  });
});
