import { Command, Option } from 'commander';
import { banner } from './banner.ts';
import { readEnvironment } from './environment.ts';
import type { Role } from './serve.ts';

/** npm passes on the Ctrl-C that the terminal has already sent, so signals this close together count as one. */
const ECHO_MS = 1000;

/** Settles at the first request to stop. A later one ends the process at once, which loses no task. */
function stopRequested(): Promise<void> {
  let firstMs: number | undefined;
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
      process.on(signal, () => {
        firstMs ??= performance.now();
        if (performance.now() - firstMs > ECHO_MS) process.exit(130);
        resolve();
      });
    }
  });
}

async function serve({ role, port, host }: { role: Role; port?: string; host?: string }): Promise<void> {
  // Loaded here, so that the client commands start without the server's code.
  const [{ startHub }, { SetupError }] = await Promise.all([
    import('./serve.ts'),
    import('@a2a-hub/core/platform/settings'),
  ]);
  const stopping = stopRequested();
  const env = readEnvironment();
  const running = await startHub({ role, env: { ...env, PORT: port ?? env['PORT'], HOST: host ?? env['HOST'] } }).catch(
    (error: unknown) => {
      console.error(error instanceof SetupError ? error.message : error);
      return process.exit(1);
    },
  );
  console.log(banner(running));
  await stopping;
  console.log('Finishing the work in flight. Press Ctrl-C again to stop at once.');
  await running.close();
  process.exit(0);
}

export const serveCommand: Command = new Command('serve')
  .description('run the hub, with settings from the environment and .env')
  .addOption(new Option('--role <role>', 'the part to run').choices(['all', 'api', 'worker']).default('all'))
  .option('--port <port>', 'overrides PORT')
  .option('--host <host>', 'overrides HOST')
  .action(serve);
