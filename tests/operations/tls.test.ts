import { execFileSync } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { openTerminal } from '../support/cli.ts';
import { testEnvironment } from '../support/core.ts';
import { AS_SERVER, serverFolder, startPostgres } from '../support/postgres.ts';
import { expectTrade, runHub } from './rig.ts';

const folder = serverFolder();
const [authority, stranger] = [join(folder, 'our ca.pem'), join(folder, 'stranger.pem')];
function certify(file: string, name: string, ...more: string[]) {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'.split(' ');
  const args = [...request, '-subj', `/CN=${name}`, '-out', file, '-keyout', `${file}.key`, ...more];
  execFileSync('openssl', args, { ...AS_SERVER, stdio: 'pipe' });
}
const [certificate, rules] = [join(folder, 'server.pem'), join(folder, 'pg_hba.conf')];
certify(authority, 'Private authority');
certify(stranger, 'Another authority');
certify(
  certificate,
  'localhost',
  '-CA',
  authority,
  '-CAkey',
  `${authority}.key`,
  '-addext',
  'subjectAltName=DNS:localhost',
);
await writeFile(rules, 'local all all trust\nhostssl all all 127.0.0.1/32 trust\n');
const postgres = await startPostgres({
  settings: { ssl: 'on', ssl_cert_file: certificate, ssl_key_file: `${certificate}.key`, hba_file: rules },
});
const terminal = await openTerminal();
afterAll(async () => {
  await Promise.all([postgres.remove(), terminal.close()]);
  await rm(folder, { recursive: true });
});

let made = 0;
async function newDatabase(query: string, host = 'localhost') {
  const name = `hub_${++made}`;
  await postgres.query(`CREATE DATABASE ${name}`);
  return `postgres://hub@${host}:${postgres.port}/${name}?${query}`;
}
const rootOf = (file: string) => `sslrootcert=${encodeURIComponent(file)}`;

describe('one URL serves the hub, its backup and a restore', () => {
  test.for([
    { query: 'sslmode=verify-full', env: { NODE_EXTRA_CA_CERTS: authority } },
    { query: 'sslmode=verify-full&sslrootcert=system&schema=public', env: { SSL_CERT_FILE: authority } },
    { query: `sslmode=verify-ca&${rootOf(authority)}`, host: '127.0.0.1' },
  ])('$query', async ({ query, env, host }, context) => {
    const [url, file] = [await newDatabase(query, host), `${made}.dump`];
    await expectTrade(await runHub(context, url, { env }));
    expect(await terminal.run(['backup', file], { env: testEnvironment(url, env) })).toMatchObject({ code: 0 });
    const restored = await terminal.run(['restore', file], {
      env: testEnvironment(await newDatabase(query, host), env),
    });
    expect(restored.stdout).toContain('Tasks: 1. The books balance.');
  });
});

test.for([
  { query: 'sslmode=verify-full', advice: 'add sslrootcert=/path/to/it.pem' },
  { query: `sslmode=verify-full&${rootOf(stranger)}`, advice: 'add sslrootcert=/path/to/it.pem' },
  { query: `sslmode=verify-full&${rootOf(authority)}`, host: '127.0.0.1', advice: 'a host that the certificate names' },
  { query: 'sslrootcert=/no/such.pem', advice: 'Cannot read /no/such.pem (ENOENT)' },
])('a server that cannot be verified is refused: $advice', async ({ query, host, advice }) => {
  const env = testEnvironment(await newDatabase(query, host));
  for (const args of [['serve'], ['backup', 'refused.dump']]) {
    expect(await terminal.run(args, { env })).toMatchObject({ code: 1, stderr: expect.stringContaining(advice) });
  }
});
