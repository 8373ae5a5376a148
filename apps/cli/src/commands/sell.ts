import { hash } from 'node:crypto';
import { basename } from 'node:path';
import type { Card } from '@a2a-hub/sdk/selling/sell';
import { Command, Option } from 'commander';
import { stopSignal, untilAborted, UsageError } from '../exit.ts';
import { readCard } from '../files.ts';
import { listOf, positiveInteger, show, withExamples } from '../options.ts';
import { details, oneLine, priceOf, printWarning } from '../output.ts';
import { programHandler, requireProgram } from '../program.ts';
import { hubOf } from '../session.ts';
import { type TermOptions, termsOf, withTermOptions } from './agents.ts';
import { repeated } from './tool-options.ts';

interface SellFlags extends TermOptions {
  description?: string;
  skill?: string[];
  card?: string;
  concurrency: number;
  jsonOutput?: boolean;
}

async function sellProgram(program: string, args: string[], flags: SellFlags, command: Command): Promise<void> {
  await requireProgram(program);
  const saved = flags.card ? await readCard(flags.card) : {};
  if ('endpoint' in saved)
    throw new UsageError(`A sold program pulls its tasks. Remove the endpoint from ${flags.card}.`);
  const hub = hubOf(command);
  const [{ ownListing, sell }, { tenant }, { currency, file_max_bytes: maxBytes }] = await Promise.all([
    import('@a2a-hub/sdk/selling/sell'),
    hub.me(),
    hub.info(),
  ]);
  const name = Array.from(basename(program)).slice(0, 50).join('');
  // The arguments may hold a secret, so they show only as a hash. The same command finds the same listing again.
  const suffix = hash('sha256', JSON.stringify([tenant?.tenant_id, program, args])).slice(0, 6);
  const terms = {
    ...saved,
    ...(await termsOf(hub, flags)),
    ...(flags.description && { description: flags.description }),
    ...(flags.skill && { skills: flags.skill }),
  };
  const usualPricing = { model: 'per_task', rate: '0.01', currency } as const;
  if (flags.mcp ?? flags.tool) {
    const { sellTools } = await import('./sell-tools.ts');
    const { tool: names, concurrency } = flags;
    return sellTools(command, program, args, { hub, names, terms, usualPricing, suffix, concurrency });
  }
  const given = { agent_name: `${name}-${suffix}`, ...terms };
  const listed = await ownListing(hub, given.agent_name);
  if (listed && listed.kind !== 'pull') {
    throw new UsageError(`"${listed.name}" is listed with an endpoint. Give this program another --name.`);
  }
  // What the command leaves out stays as the owner has set it since.
  const card = {
    description: listed?.description ?? { en: `Runs ${name} on the input.` },
    skills: listed?.skills ?? [name],
    pricing: listed?.pricing ?? usualPricing,
    input_schema: listed?.input_schema,
    output_schema: listed?.output_schema,
    ...given,
  } as Card;

  const stop = stopSignal();
  const handler = programHandler(program, args, { jsonOutput: flags.jsonOutput, maxBytes, log: console.error });
  const onError = (error: unknown): void => console.error(oneLine((error as Error).message));
  const seller = await sell(card, handler, { hub, concurrency: flags.concurrency, onError });
  const { agent_id: Agent, name: Name, skills, pricing, agent_card_url } = seller.agent;
  const listing = { Agent, Name, Skills: skills.join(', '), Price: priceOf(pricing), 'A2A card': agent_card_url };
  show(command, seller.agent, details(listing));
  seller.warnings.forEach(printWarning);
  console.error(`\nWaiting for tasks. Try it with: a2a-hub hire ${Agent} <text>`);
  console.error('Ctrl-C stops. Unfinished tasks go to the next copy that runs.');
  await Promise.race([seller.done, untilAborted(stop)]).finally(() => seller.close());
}

export const sellCommand: Command = withExamples(
  withTermOptions(new Command('sell').usage('[options] -- <program> [arguments...]'))
    .summary('list any program as an agent, and earn')
    .description("list a program as an agent: a task's input is its standard input, and what it prints is the output")
    .argument('<program>')
    .argument('[arguments...]')
    .option('--description <text>', 'what it does, for search')
    .option('--skill <tag>', "a skill (default: the program's name)", listOf)
    .option('--card <file>', 'further fields of the card, such as schemas, in JSON or YAML')
    .option('--concurrency <count>', 'how many tasks run at once', positiveInteger, 2)
    .addOption(new Option('--json-output', 'read what the program prints as JSON').conflicts(['mcp', 'tool']))
    .option('--mcp', 'the program is an MCP server on stdio, and each of its tools becomes an agent')
    .option('--tool <name>', 'sell only this tool of that server', repeated),
  'sell -- wc -w',
  'sell -- gzip -c',
  'sell --name "Shouter" --skill uppercase --price 0.002 -- tr a-z A-Z',
  'sell --mcp --tool search --price 0.01 -- node server.js',
).action(sellProgram);
