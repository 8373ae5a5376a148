import { expect, test } from 'vitest';
import { isDocumentUrl, isLocal, isRedirectUri, isRegistered, resourceNamed, withAnswer } from './addresses.ts';

test('a code goes only to https or to loopback', () => {
  const good = ['https://app.example/cb?a=1', 'http://127.0.0.1:9/cb', 'http://localhost', 'http://[::1]:9/'];
  const bad = [
    'http://app.example/cb',
    'http://localhost.app.example/cb',
    'http://localhost:80@app.example/',
    'https://good.example\\@app.example/',
    'https://user@app.example/',
    'https://app.example/cb#',
    'https:app.example',
    ' https://app.example/',
    'javascript:alert(1)',
    'app://cb',
    `https://app.example/${'a'.repeat(2048)}`,
  ];
  expect([...good, ...bad].filter(isRedirectUri)).toEqual(good);
  expect([...good, 'https://localhost/cb'].map(isLocal)).toEqual([false, true, true, true, true]);
});

test('an address must be registered letter for letter, but for its port on loopback', () => {
  const registered = ['https://app.example/cb', 'http://127.0.0.1/cb'];
  const good = ['https://app.example/cb', 'http://127.0.0.1:5173/cb'];
  const bad = [
    'https://app.example:8443/cb',
    'https://app.example/cb/',
    'https://app.example/cb?next=x',
    'http://localhost/cb',
    'http://127.0.0.1:5173/other',
  ];
  expect([...good, ...bad].filter((uri) => isRegistered(uri, registered))).toEqual(good);
});

test('a metadata document is at a plain https address with a path', () => {
  const bad = [
    'http://app.example/c.json',
    'https://app.example/',
    'https://app.example/a/../c.json',
    'https://app.example/c#x',
  ];
  expect(['https://app.example/c.json', ...bad].filter(isDocumentUrl)).toEqual(['https://app.example/c.json']);
});

test('a resource is known in any spelling of its host', () => {
  const known = ['https://hub.example', 'https://hub.example/mcp'];
  const given = ['https://hub.example/', 'HTTPS://HUB.example:443/mcp/', 'https://hub.example/mcp#x', 'hub.example'];
  expect(given.map((uri) => resourceNamed(uri, known))).toEqual([...known, undefined, undefined]);
});

test("an answer keeps the address's own query", () => {
  expect(withAnswer('https://app.example/?a=%20', { state: 'x&y', code: undefined })).toBe(
    'https://app.example/?a=%20&state=x%26y',
  );
});
