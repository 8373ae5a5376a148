import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { SetupError } from '@a2a-hub/core/platform/settings';

export interface Programs {
  folder: string;
  major: number;
}

/** Where to look for programs, and whom to ask before changing the system. */
export interface Machine {
  pathFolders: string[];
  postgresFolders: string[];
  confirm(question: string): Promise<boolean>;
}

const OLDEST_MAJOR = 14;
const MAJOR_TO_INSTALL = 17;
const OWN_DATABASE = 'Or set DATABASE_URL to use a Postgres of your own.';
/** Debian, Red Hat, Homebrew and Postgres.app keep each version's programs off the PATH. */
const VERSIONED_FOLDERS: [parent: string, name: RegExp][] = [
  ['/usr/lib/postgresql', /^\d/],
  ['/usr', /^pgsql-/],
  ['/opt/homebrew/opt', /^postgresql/],
  ['/usr/local/opt', /^postgresql/],
  ['/home/linuxbrew/.linuxbrew/opt', /^postgresql/],
  ['/Applications/Postgres.app/Contents/Versions', /^\d/],
];

export const thisMachine: Machine = {
  pathFolders: (process.env['PATH'] ?? '').split(delimiter).filter(Boolean),
  get postgresFolders() {
    return VERSIONED_FOLDERS.filter(([parent]) => existsSync(parent)).flatMap(([parent, pattern]) =>
      readdirSync(parent)
        .filter((name) => pattern.test(name))
        .map((name) => join(parent, name, 'bin')),
    );
  },
  async confirm(question) {
    if (!process.stdin.isTTY) return false;
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    return /^\s*y/i.test(await terminal.question(`${question} [y/N] `).finally(() => terminal.close()));
  },
};

export function ownProgramsIn(dataDir: string): string {
  return resolve(dataDir, 'programs');
}

/** Every usable installation that has these programs, the newest first. */
function findInstalled(
  machine: Machine,
  ownPrefix: string,
  names: [string, ...string[]] = ['postgres', 'initdb'],
): Programs[] {
  return [join(ownPrefix, 'bin'), ...machine.postgresFolders, ...machine.pathFolders]
    .filter((folder) => names.every((name) => existsSync(join(folder, name))))
    .map((folder) => {
      const { stdout } = spawnSync(join(folder, names[0]), ['--version'], { encoding: 'utf8' });
      return { folder, major: Number(/\) (\d+)/.exec(stdout)?.[1]) };
    })
    .filter(({ major }) => major >= OLDEST_MAJOR)
    .sort((a, b) => b.major - a.major);
}

function runInstaller(machine: Machine, [program = '', ...args]: string[]): void {
  const env = { ...process.env, PATH: machine.pathFolders.join(delimiter) };
  if (spawnSync(program, args, { env, stdio: ['inherit', process.stderr, process.stderr] }).status === 0) return;
  throw new SetupError(`Installing Postgres failed: ${program} ${args.join(' ')}\n${OWN_DATABASE}`);
}

async function install(machine: Machine, ownPrefix: string): Promise<void> {
  const find = (name: string): string | undefined =>
    machine.pathFolders.map((folder) => join(folder, name)).find(existsSync);
  const conda = find('micromamba') ?? find('mamba') ?? find('conda');
  if (conda) {
    console.error(`Postgres is not installed. Getting it from conda-forge into ${ownPrefix}.`);
    const source = ['--override-channels', '--channel', 'conda-forge', `postgresql>=${OLDEST_MAJOR}`];
    return runInstaller(machine, [conda, 'create', '--yes', '--quiet', '--prefix', ownPrefix, ...source]);
  }
  const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
  const brew = `brew install postgresql@${MAJOR_TO_INSTALL}`;
  const apt = `${sudo}apt-get update && ${sudo}apt-get install -y postgresql`;
  const command = find('brew') ? brew : find('apt-get') ? apt : undefined;
  if (command && (await machine.confirm(`Postgres is not installed. Run "${command}"?`))) {
    return runInstaller(machine, ['/bin/sh', '-c', command]);
  }
  const advice =
    command ?? (process.platform === 'darwin' ? brew : find('dnf') ? `${sudo}dnf install postgresql-server` : apt);
  throw new SetupError(
    `The hub needs Postgres ${OLDEST_MAJOR} or later. Install it, then start again:\n  ${advice}\n${OWN_DATABASE}`,
  );
}

/** The programs for a new cluster, installed into `ownPrefix` or the system if the machine has none. */
export async function programsForNewCluster(machine: Machine, ownPrefix: string): Promise<Programs> {
  const [present] = findInstalled(machine, ownPrefix);
  if (present) return present;
  await install(machine, ownPrefix);
  const [installed] = findInstalled(machine, ownPrefix);
  if (installed) return installed;
  throw new SetupError(`The package manager did not provide Postgres ${OLDEST_MAJOR} or later. ${OWN_DATABASE}`);
}

/** A cluster opens only under the major version that made it. */
export function programsForCluster(machine: Machine, ownPrefix: string, cluster: string, major: number): Programs {
  const installed = findInstalled(machine, ownPrefix);
  const match = installed.find((programs) => programs.major === major);
  if (match) return match;
  const majors = [...new Set(installed.map((programs) => programs.major))].join(', ');
  throw new SetupError(
    `The data in ${cluster} was made by Postgres ${major}, and this machine has ${majors || 'none'}. ` +
      `Install Postgres ${major} (apt-get install postgresql-${major}, or brew install postgresql@${major}), ` +
      'or convert the data with pg_upgrade. Nothing was changed.',
  );
}

/** The oldest `pg_dump` or `pg_restore` that can serve a server, since a newer one writes what an older one cannot read. */
export function clientProgram(name: string, dataDir: string, serverMajor: number): string {
  const fitting = findInstalled(thisMachine, ownProgramsIn(dataDir), [name]).findLast(
    ({ major }) => major >= serverMajor,
  );
  if (fitting) return join(fitting.folder, name);
  throw new SetupError(
    `This needs ${name} ${serverMajor} or later. Install it (apt-get install postgresql-client-${serverMajor}, ` +
      `or brew install postgresql@${serverMajor}), or run ${name} where the database is.`,
  );
}
