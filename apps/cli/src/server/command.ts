import { Command, Option } from 'commander';
import { EXIT, stopSignal, untilAborted } from '../exit.ts';
import { readEnvironment } from './environment.ts';
import type { Role } from './serve.ts';

/** Runs a command that needs the server's code, which is loaded late so that the client commands start without it. */
async function withSetupAdvice(run: () => Promise<void>): Promise<never> {
  const { SetupError } = await import('@a2a-hub/core/platform/settings');
  await run().catch((error: unknown) => {
    console.error(error instanceof SetupError ? error.message : error);
    process.exitCode = EXIT.failed;
  });
  return process.exit();
}

async function serve({ role, port, host }: { role: Role; port?: string; host?: string }): Promise<void> {
  const stop = stopSignal();
  const [{ startHub }, { banner }] = await Promise.all([import('./serve.ts'), import('./banner.ts')]);
  const env = readEnvironment();
  const running = await startHub({ role, env: { ...env, PORT: port ?? env['PORT'], HOST: host ?? env['HOST'] } });
  // A closed terminal or log pipe must not end the process before its work is finished.
  process.stdout.removeAllListeners('error').on('error', () => {});
  console.log(banner(running));
  await untilAborted(stop);
  console.log('Finishing the work in flight. Press Ctrl-C again to stop at once.');
  await running.close();
}

export const serveCommand: Command = new Command('serve')
  .description('run the hub, with settings from the environment and .env')
  .addOption(new Option('--role <role>', 'the part to run').choices(['all', 'api', 'worker']).default('all'))
  .option('--port <port>', 'overrides PORT')
  .option('--host <host>', 'overrides HOST')
  .action((options) => withSetupAdvice(() => serve(options)));
