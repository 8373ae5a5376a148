import { join } from 'node:path';
import { UNSHARED_WARNING } from '@a2a-hub/core/files';
import { hasMailSignIn } from '@a2a-hub/core/mail';
import { operatorSignInLink, signInWarnings } from '@a2a-hub/core/tenants';
import type { RunningHub } from './serve.ts';

function nextSteps({ hub, url, storedOperatorKey: key }: RunningHub): string[] {
  const byMail = hasMailSignIn(hub.settings) && hub.settings.HUB_OPERATOR_EMAILS.length > 0;
  const hasProvider = hub.settings.HUB_OIDC_ISSUER ?? hub.settings.HUB_GITHUB_CLIENT_ID ?? byMail;
  const bearer = key ? `$(cat '${key.file.replaceAll("'", "'\\''")}')` : '$HUB_OPERATOR_KEY';
  return [
    ...(hasProvider
      ? [`Sign in to the console at ${url}`]
      : ['Open the console as the operator. The link works once, within an hour:', '', `  ${operatorSignInLink(hub)}`]),
    '',
    `Read the API at ${url}/docs, or create a tenant:`,
    '',
    `  curl ${url}/a2a/v1/tenants -H "Authorization: Bearer ${bearer}" \\`,
    `    -H 'Content-Type: application/json' -d '{"name": "My team"}'`,
  ];
}

/** What a person needs after starting the hub. A generated operator's key is shown once, and a given one never. */
export function banner(running: RunningHub): string {
  const { hub, role, url, storedOperatorKey: key, privateDataDir } = running;
  const { HUB_FILES_URL, HUB_DATA_DIR = '' } = hub.settings;
  const lines = [
    role === 'worker' ? 'A2A Hub is running as a worker' : `A2A Hub is running at ${url}`,
    '',
    `  Database      ${privateDataDir ? `private Postgres in ${privateDataDir}` : 'Postgres at DATABASE_URL'}`,
    `  Queues        ${hub.settings.REDIS_URL ? 'Redis at REDIS_URL' : 'in Postgres'}`,
    `  Files         ${HUB_FILES_URL ?? `in ${join(HUB_DATA_DIR, 'files')}`}`,
  ];
  if (key?.isNew)
    lines.push(`  Operator key  ${key.value}`, `                shown this once, and kept in ${key.file}`);
  else if (key) lines.push(`  Operator key  in ${key.file}`);
  if (running.unknownSettings.length > 0) {
    lines.push('', `Ignored, since the hub has no such setting: ${running.unknownSettings.join(', ')}`);
  }
  if (['0.0.0.0', '[::]'].includes(new URL(url).hostname)) {
    lines.push('', `Set HUB_PUBLIC_URL: cards and callbacks now name ${url}, which no other machine can reach.`);
  }
  if (!running.sharesFiles) lines.push('', UNSHARED_WARNING);
  else if (role !== 'all' && !HUB_FILES_URL) {
    lines.push(
      '',
      'Files work only while every process has this same folder. Set HUB_FILES_URL to a store that they share.',
    );
  }
  for (const warning of signInWarnings(hub.settings)) lines.push('', warning);
  if (role !== 'worker') lines.push('', ...nextSteps(running));
  return `\n${lines.join('\n')}\n`;
}
