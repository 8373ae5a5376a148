import { Command, Option } from 'commander';
import { EXIT, stopSignal, untilAborted } from '../exit.ts';
import { withExamples } from '../options.ts';
import type { Variables } from './environment.ts';
import type { Role } from './serve.ts';

/** Runs a command that needs the server's code, which is loaded late so that the client commands start without it. */
async function withSetupAdvice(run: (env: Variables) => Promise<void>): Promise<never> {
  const { SetupError } = await import('@a2a-hub/core/platform/settings');
  const { readEnvironment } = await import('./environment.ts');
  try {
    const env = readEnvironment();
    // The S3 client reads its settings from the process's own environment.
    for (const name of Object.keys(env)) if (name.startsWith('AWS_')) process.env[name] = env[name];
    await run(env);
  } catch (error) {
    console.error(error instanceof SetupError ? error.message : error);
    process.exitCode = EXIT.failed;
  }
  return process.exit();
}

async function serve(
  env: Variables,
  { role, port, host }: { role: Role; port?: string; host?: string },
): Promise<void> {
  const stop = stopSignal();
  const [{ startHub }, { banner }] = await Promise.all([import('./serve.ts'), import('./banner.ts')]);
  const running = await startHub({ role, env: { ...env, PORT: port ?? env['PORT'], HOST: host ?? env['HOST'] } });
  // A closed terminal or log pipe must not end the process before its work is finished.
  process.stdout.removeAllListeners('error').on('error', () => {});
  console.log(banner(running));
  await untilAborted(stop);
  console.log('Finishing the work in flight. Press Ctrl-C again to stop at once.');
  await running.close();
}

function upkeepAction(name: 'backUp' | 'restore'): (file: string, options: { files?: boolean }) => Promise<never> {
  return (file, options) =>
    withSetupAdvice(async (env) => console.log(await (await import('./backup.ts'))[name](env, file, options)));
}

export const serveCommand: Command = withExamples(new Command('serve'), 'serve', 'serve --role worker')
  .description('run the hub, with settings from the environment and .env')
  .addOption(new Option('--role <role>', 'the part to run').choices(['all', 'api', 'worker']).default('all'))
  .option('--port <port>', 'overrides PORT')
  .option('--host <host>', 'overrides HOST')
  .action((options) => withSetupAdvice((env) => serve(env, options)));

export const backupCommand: Command = withExamples(new Command('backup'), 'backup hub.dump')
  .description("save the hub's database and files to one file, also while it runs")
  .option('--no-files', 'leave the files out, for a store that has backups of its own')
  .argument('<file>', 'a new file')
  .action(upkeepAction('backUp'));

export const restoreCommand: Command = withExamples(new Command('restore'), 'restore hub.dump')
  .description('fill an empty database from a backup, and audit its books')
  .argument('<file>', 'a file made by `a2a-hub backup` or `pg_dump --format=custom`')
  .action(upkeepAction('restore'));
