import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type Agent, nameKey } from '@a2a-hub/contracts/agents';
import type { AppliedAgent, TermChange } from '@a2a-hub/contracts/applying';
import type { Registration } from '@a2a-hub/sdk/agents';
import type { HubClient } from '@a2a-hub/sdk/client';
import { ApiError } from '@a2a-hub/sdk/errors';
import { Command } from 'commander';
import { UsageError } from '../exit.ts';
import { cannotRead } from '../files.ts';
import { wantsJson, withExamples } from '../options.ts';
import { oneLine, printJson, printWarning } from '../output.ts';
import { hubOf } from '../session.ts';
import { registrationFrom } from './agents.ts';

interface Step {
  file: string;
  card: Registration;
  planned: AppliedAgent;
}

interface Result {
  file: string | null;
  name: string;
  /** Null for a listing that a dry run would create. */
  agent_id: string | null;
  outcome: AppliedAgent['outcome'] | 'retired' | 'no_card';
  changes: TermChange[];
  signing_secret?: string;
}

/** Subfolders count, also through a link. Hidden files and folders, such as `.github`, do not. */
async function cardFilesIn(folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    if (name.startsWith('.')) continue;
    if ((await stat(path)).isDirectory()) files.push(...(await cardFilesIn(path)));
    else if (/\.(json|ya?ml)$/i.test(name)) files.push(path);
  }
  return files.toSorted();
}

async function cardFilesAt(path: string): Promise<string[]> {
  return (await stat(path)).isDirectory() ? cardFilesIn(path) : [path];
}

/** Asks the hub what each card would change. One bad card stops them all, and every bad one is named. */
async function plan(hub: HubClient, files: string[]): Promise<Step[]> {
  const steps = new Map<string, Step>();
  const faults: string[] = [];
  for (const file of files) {
    try {
      const card = await registrationFrom(file);
      const planned = await hub.agents.apply(card, { dryRun: true });
      const twin = steps.get(nameKey(planned.name));
      if (twin) faults.push(`${file}: ${twin.file} is also the card of "${planned.name}".`);
      else steps.set(nameKey(planned.name), { file, card, planned });
    } catch (error) {
      if (error instanceof UsageError) faults.push(error.message);
      else if (error instanceof ApiError && [400, 409, 413, 422].includes(error.status))
        faults.push(`${file}: ${error.message}`);
      else throw error;
    }
  }
  for (const fault of faults) console.error(oneLine(fault));
  if (faults.length > 0) throw new UsageError('Nothing was changed.');
  return [...steps.values()];
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Goes down to the values that differ, such as `pricing.rate`. */
function differingValues({ field, from, to }: TermChange): string[] {
  const [before, after] = [from, to].map((value) => JSON.stringify(value ?? null));
  if (before === after) return [];
  if (!isRecord(from) || !isRecord(to)) return [`${field}: ${before} → ${after}`];
  const keys = Object.keys({ ...from, ...to });
  return keys.flatMap((key) => differingValues({ field: `${field}.${key}`, from: from[key], to: to[key] }));
}

const MARKS: Record<Result['outcome'], string> = {
  created: '+',
  changed: '~',
  unchanged: '=',
  retired: '-',
  no_card: '?',
};

function linesOf({ file, name, agent_id, outcome, changes, signing_secret }: Result): string[] {
  const remark = outcome === 'no_card' ? 'has no card here; --prune retires it' : outcome;
  const heading = `${MARKS[outcome]} ${name}: ${remark} (${[file, agent_id].filter(Boolean).join(', ')})`;
  const details = changes.flatMap((change) => {
    const values = differingValues(change);
    return values.length > 0 ? values : `${change.field}: differs`;
  });
  if (signing_secret) details.push(`Signing secret: ${signing_secret} (shown once)`);
  return [oneLine(heading), ...details.map((detail) => `    ${oneLine(detail)}`)];
}

async function carryOut(hub: HubClient, { file, card, planned }: Step, dryRun: boolean): Promise<Result> {
  const applied = dryRun || planned.outcome === 'unchanged' ? planned : await hub.agents.apply(card);
  const { name, agent_id, outcome, changes, kind, signing_secret } = applied;
  if (outcome !== 'unchanged') {
    for (const warning of applied.warnings) printWarning({ ...warning, path: `${file}: ${warning.path}` });
  }
  const isListed = !dryRun || outcome !== 'created';
  return {
    file,
    name,
    agent_id: isListed ? agent_id : null,
    outcome,
    changes,
    ...(kind === 'hub_card' && { signing_secret }),
  };
}

async function listingsWithoutCard(hub: HubClient, steps: Step[]): Promise<Agent[]> {
  const matched = new Set(steps.map(({ planned }) => planned.agent_id));
  const listings = await hub.agents.list({ limit: 100 }).toArray(Infinity);
  return listings.filter(({ agent_id, status }) => status !== 'retired' && !matched.has(agent_id));
}

export const applyCommand: Command = withExamples(
  new Command('apply').description('make your listings match a folder of cards'),
  'apply cards --dry-run',
  'apply cards --prune',
)
  .argument('<folder>', 'JSON or YAML files with one card each, or one such file')
  .option('--dry-run', 'show the difference, and change nothing')
  .option('--prune', 'also retire, for good, your listings that have no card there')
  .action(
    async (folder: string, { dryRun = false, prune }: { dryRun?: boolean; prune?: boolean }, command: Command) => {
      const hub = hubOf(command);
      const files = await cardFilesAt(folder).catch((error: NodeJS.ErrnoException) => {
        throw cannotRead(error.path ?? folder, error);
      });
      if (files.length === 0)
        throw new UsageError(`${folder} holds no card. A card's name ends in .json, .yaml or .yml.`);
      const steps = await plan(hub, files);
      const others = await listingsWithoutCard(hub, steps);

      const results: Result[] = [];
      function report(result: Result): void {
        results.push(result);
        if (!wantsJson(command)) console.log(linesOf(result).join('\n'));
      }
      try {
        for (const step of steps) report(await carryOut(hub, step, dryRun));
        for (const { agent_id, name } of others) {
          if (prune && !dryRun) await hub.agents.retire(agent_id);
          report({ file: null, name, agent_id, outcome: prune ? 'retired' : 'no_card', changes: [] });
        }
      } finally {
        // Also after a failure, since a signing secret cannot be read again.
        if (wantsJson(command)) printJson(results);
      }
      if (dryRun) console.error('This was a dry run, so nothing was changed.');
    },
  );
