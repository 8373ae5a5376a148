import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { HubClient } from '@a2a-hub/sdk/client';
import { Command } from 'commander';
import { EXIT, UsageError } from '../exit.ts';
import { readText } from '../files.ts';
import { show, withExamples } from '../options.ts';
import { oneLine } from '../output.ts';
import { clientWith, hubUrl, loginsFile, readLogins, saveLogins } from '../session.ts';

async function askForKey(url: string): Promise<string> {
  if (!process.stdin.isTTY) return readText('-', 4096);
  process.stderr.write(`API key for ${url} (it is not shown): `);
  const unseen = new Writable({ write: (_typed, _encoding, done) => done() });
  const prompt = createInterface({ input: process.stdin, output: unseen, terminal: true });
  prompt.on('SIGINT', () => process.exit(EXIT.interrupted));
  const key = await prompt.question('').catch(() => '');
  prompt.close();
  process.stderr.write('\n');
  return key;
}

/** Checks the key with the hub, and saves it beside any key of the other role. */
export async function logIn(command: Command, key: string): Promise<{ url: string; as: string }> {
  const hub = clientWith(command, key);
  const { tenant } = await hub.me();
  const { hubs } = readLogins();
  const keys = { ...hubs[hub.url], [tenant ? 'tenant' : 'operator']: key };
  saveLogins({ url: hub.url, hubs: { ...hubs, [hub.url]: keys } });
  return { url: hub.url, as: tenant?.name ?? 'the operator' };
}

export const loginCommand: Command = withExamples(
  new Command('login')
    .summary("save a hub's address and your key")
    .description("save a hub's address with a tenant's key, the operator's key, or each in turn"),
  'login --url https://hub.example.com',
  'login < key.txt',
).action(async (_options, command: Command) => {
  const key = (command.optsWithGlobals<{ key?: string }>().key ?? (await askForKey(hubUrl(command)))).trim();
  if (!key) throw new UsageError("No key was given. The hub's operator makes one with `a2a-hub tenants create`.");
  const login = await logIn(command, key);
  show(command, login, `Signed in to ${login.url} as ${oneLine(login.as)}. The key is saved in ${loginsFile()}.`);
});

export const signUpCommand: Command = withExamples(
  new Command('sign-up')
    .description('make a tenant on a hub that lets anyone sign up, and save its key')
    .argument('<name>', "the tenant's name"),
  'sign-up "Research bot" --url https://hub.example.com',
).action(async (name: string, _options, command: Command) => {
  const url = hubUrl(command);
  // A key that is overwritten here may be the only way to a tenant's money.
  if (readLogins().hubs[url]?.tenant) {
    throw new UsageError(`A tenant's key is saved for ${url} already. Keep a copy, and run \`a2a-hub logout\` first.`);
  }
  const { hub: _hub, ...tenant } = await HubClient.signUp({ name, url, maxRetries: 1 });
  await logIn(command, tenant.api_key);
  const terms = tenant.terms ? `, under the terms at ${oneLine(tenant.terms.url)}` : '';
  show(command, tenant, `Signed up at ${url} as ${oneLine(tenant.name)}${terms}. The key is saved in ${loginsFile()}.`);
});

export const logoutCommand: Command = withExamples(
  new Command('logout').description("forget this hub's saved keys"),
  'logout',
).action((_options, command: Command) => {
  const url = hubUrl(command);
  const logins = readLogins();
  delete logins.hubs[url];
  saveLogins(logins);
  show(command, { url }, `No key is saved for ${url} now.`);
});
