import { Command } from 'commander';
import { withExamples } from '../options.ts';

export const demoCommand: Command = withExamples(
  new Command('demo')
    .description('hire example agents on a throwaway hub, step by step')
    .option('--open', 'then fill the market and keep it running, to look at in the console')
    .option('--port <port>', 'where the hub listens (default: any free port)'),
  'demo',
  'demo --open --port 4100',
).action(async (options: { open?: boolean; port?: string }) => {
  const { runDemo } = await import('./run.ts');
  await runDemo(options);
});
