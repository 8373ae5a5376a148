import type { StripeCheckup } from '@a2a-hub/contracts/payments';
import type { HubClient } from '@a2a-hub/sdk/client';
import { HubError, isRefusal } from '@a2a-hub/sdk/errors';
import { Command } from 'commander';
import { EXIT } from '../exit.ts';
import { show, withExamples } from '../options.ts';
import { oneLine } from '../output.ts';
import { catalogOf, keyFor } from '../session.ts';

interface Finding {
  check: string;
  status: 'ok' | 'warning' | 'problem';
  detail: string;
}
type Verdict = [Finding['status'], string];

/** Signed calls are refused five minutes apart, so this leaves a margin. */
const MAX_CLOCK_SKEW_SECONDS = 60;

async function checkEnvironment(): Promise<Verdict> {
  const { SetupError } = await import('@a2a-hub/core/platform/settings');
  const { readEnvironment } = await import('../server/environment.ts');
  const { checkSettings } = await import('../server/installation.ts');
  try {
    const { unknown, warnings } = checkSettings(readEnvironment());
    if (unknown.length > 0) return ['warning', `The hub has no such setting: ${unknown.join(', ')}`];
    if (warnings.length > 0) return ['warning', warnings.join(' ')];
    return ['ok', 'The environment and .env are valid for `a2a-hub serve`.'];
  } catch (error) {
    if (error instanceof SetupError) return ['problem', error.message];
    throw error;
  }
}

async function checkClock(hub: HubClient): Promise<Verdict> {
  const date = await hub.connection.exchange('GET', '/healthz', {}, async ({ headers }) => headers.get('date'));
  const skewSeconds = Math.round(Math.abs(Date.parse(date ?? '') - Date.now()) / 1000);
  if (Number.isNaN(skewSeconds)) return ['warning', 'The hub did not tell its time.'];
  if (skewSeconds <= MAX_CLOCK_SKEW_SECONDS) return ['ok', "This machine's clock agrees with the hub's."];
  return [
    'problem',
    `This machine and the hub are ${skewSeconds} seconds apart. Set the clock, or signatures will fail.`,
  ];
}

async function checkHub(hub: HubClient): Promise<Verdict> {
  const { url } = await hub.info();
  await hub.connection.exchange('GET', '/readyz', {}, (reply) => reply.text());
  if (url === hub.url) return ['ok', `${url} is ready.`];
  return ['warning', `${hub.url} is ready, but cards and callbacks name ${url}. If that is wrong, set HUB_PUBLIC_URL.`];
}

async function checkKey(hub: HubClient): Promise<Verdict> {
  const { tenant, scopes } = await hub.me();
  return ['ok', tenant ? `It acts for ${tenant.name}, with the scopes ${scopes.join(', ')}.` : "It is the operator's."];
}

async function checkFunds(hub: HubClient): Promise<Verdict> {
  const funded = (await hub.wallets.list().toArray()).filter(({ available }) => Number(available) > 0);
  if (funded.length === 0)
    return ['warning', 'There is no money to hire with. Top up, or ask the operator for credit.'];
  return ['ok', funded.map(({ available, currency }) => `${available} ${currency}`).join(', ')];
}

async function checkAgents(hub: HubClient): Promise<Verdict> {
  const agents = await hub.agents.list({ limit: 100 }).toArray(1000);
  const troubled = agents.filter(({ status }) => ['unreachable', 'suspended', 'rejected'].includes(status));
  if (troubled.length === 0) return ['ok', `${agents.filter(({ status }) => status === 'active').length} active.`];
  return [
    'problem',
    troubled.map(({ name, status, status_reason }) => `${name} is ${status}. ${status_reason ?? ''}`).join(' '),
  ];
}

async function checkBooks(hub: HubClient): Promise<Verdict> {
  const { ok, problems } = await hub.audit();
  return ok ? ['ok', 'The books balance.'] : ['problem', `The audit found ${problems.length}: ${problems[0]?.detail}`];
}

async function examine(command: Command): Promise<Finding[]> {
  const findings: Finding[] = [];
  async function passes(check: string, verdict: Promise<Verdict>): Promise<boolean> {
    const [status, detail] = await verdict.catch((error: unknown): Verdict => {
      if (!(error instanceof HubError)) throw error;
      if (isRefusal(error, 'unauthenticated')) return ['problem', 'The hub did not accept it. Run `a2a-hub login`.'];
      return [isRefusal(error, 'insufficient_scope') ? 'warning' : 'problem', error.message];
    });
    findings.push({ check, status, detail: oneLine(detail) });
    return status !== 'problem';
  }

  const hub = catalogOf(command);
  await passes('Settings', checkEnvironment());
  if (!(await passes('Hub', checkHub(hub)))) return findings;
  await passes('Clock', checkClock(hub));
  if (!keyFor(command)) return [...findings, { check: 'Key', status: 'problem', detail: 'None. Run `a2a-hub login`.' }];
  if (!(await passes('Key', checkKey(hub)))) return findings;
  if ((await hub.me()).tenant) {
    await passes('Funds', checkFunds(hub));
    await passes('Agents', checkAgents(hub));
  } else {
    await passes('Books', checkBooks(hub));
    if ((await hub.info()).stripe) {
      const checkup = await hub.request<StripeCheckup>('GET', '/admin/stripe/checkup');
      for (const { check, status, detail } of checkup.findings)
        findings.push({ check: `Stripe ${check}`, status, detail: oneLine(detail) });
    }
  }
  return findings;
}

export const doctorCommand: Command = withExamples(
  new Command('doctor').description('check the settings, the hub, your key, your funds and your agents'),
  'doctor',
  'doctor --operator',
).action(async (_options, command: Command) => {
  const findings = await examine(command);
  const ok = findings.every(({ status }) => status !== 'problem');
  const width = Math.max(...findings.map(({ check }) => check.length)) + 2;
  const lines = findings.map(({ check, status, detail }) => `${status.padEnd(9)}${check.padEnd(width)}${detail}`);
  show(command, { ok, findings }, lines.join('\n'));
  if (!ok) process.exitCode = EXIT.failed;
});
