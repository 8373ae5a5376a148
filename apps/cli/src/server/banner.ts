import type { RunningHub } from './serve.ts';

/** What a person needs after starting the hub. A generated operator's key is shown once, and a given one never. */
export function banner({ hub, role, url, storedOperatorKey: key, privateDataDir }: RunningHub): string {
  const lines = [
    role === 'worker' ? 'A2A Hub is running as a worker' : `A2A Hub is running at ${url}`,
    '',
    `  Database      ${privateDataDir ? `private Postgres in ${privateDataDir}` : 'Postgres at DATABASE_URL'}`,
    `  Queues        ${hub.settings.REDIS_URL ? 'Redis at REDIS_URL' : 'in Postgres'}`,
  ];
  if (key?.isNew)
    lines.push(`  Operator key  ${key.value}`, `                shown this once, and kept in ${key.file}`);
  else if (key) lines.push(`  Operator key  in ${key.file}`);
  if (role !== 'worker') {
    const bearer = key ? `$(cat '${key.file.replaceAll("'", "'\\''")}')` : '$HUB_OPERATOR_KEY';
    lines.push(
      '',
      `Open the console at ${url}, read the API at ${url}/docs, or create a tenant:`,
      '',
      `  curl ${url}/a2a/v1/tenants -H "Authorization: Bearer ${bearer}" \\`,
      `    -H 'Content-Type: application/json' -d '{"name": "My team"}'`,
    );
  }
  return `\n${lines.join('\n')}\n`;
}
