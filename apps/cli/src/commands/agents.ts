import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import type { Agent, CardWarning } from '@a2a-hub/contracts/agents';
import type { FoundAgent } from '@a2a-hub/contracts/discovery';
import { formatReputation } from '@a2a-hub/contracts/decimal';
import type { Subscription } from '@a2a-hub/contracts/subscriptions';
import type { Registration } from '@a2a-hub/sdk/agents';
import type { HubClient } from '@a2a-hub/sdk/client';
import { Command, Option } from 'commander';
import { agentIdOf, hiredAgentIdOf } from '../agent-names.ts';
import { guaranteeInWords, guaranteeOf } from '../check-options.ts';
import { EXIT, UsageError } from '../exit.ts';
import { parseDocument, readCard, readText } from '../files.ts';
import { listCommand, listOf, moneyOf, show, withExamples } from '../options.ts';
import { type Columns, details, inOwnLanguage, priceOf, timeOf, printWarning } from '../output.ts';
import { type PriceOptions, pricingOf, withPriceOptions } from '../price-options.ts';
import { catalogOf, hubOf } from '../session.ts';
import { asTool, listSeveral, namesSeveral, type ToolOptions, withToolOptions } from './tool-options.ts';

export interface TermOptions extends PriceOptions, ToolOptions {
  name?: string;
  private?: boolean;
  partialOutput?: boolean;
  files?: 'url' | 'inline';
  autoMatch?: boolean;
  forwardHeader?: string[];
  guarantee?: string[];
  endpoint?: string;
  auth?: string;
}

const COLUMNS: Columns<Agent> = {
  ID: (agent) => agent.agent_id,
  NAME: (agent) => agent.name,
  PRICE: priceWithTypicalCost,
  REPUTATION: (agent) => formatReputation(agent.reputation) + (agent.is_new ? ' (new)' : ''),
  RATING: (agent) => agent.mean_rating,
};

function priceWithTypicalCost({ pricing, typical_cost }: Agent): string {
  const metered = (pricing.model === 'per_token' || pricing.typical_units !== undefined) && Number(typical_cost) > 0;
  return priceOf(pricing) + (metered ? `, about ${typical_cost} a task` : '');
}

export function withTermOptions(command: Command): Command {
  return withPriceOptions(command.option('--name <name>', "the agent's name"))
    .option('--private', 'show the agent to your tenant only')
    .option('--auto-match', 'let the hub choose the agent for tasks (the default)')
    .option('--no-auto-match', 'be hired only by id, as a staging copy should')
    .option('--forward-header <name>', 'a header that requesters may give, or "" for none; may be repeated', listOf)
    .addOption(new Option('--files <form>', 'how the agent gets files (default: url)').choices(['url', 'inline']))
    .option('--guarantee <check>', 'a check to stand behind: schema, a judge, or "" for none; may be repeated', listOf)
    .option('--partial-output', 'show requesters the output as it is written (the default)')
    .option('--no-partial-output', 'show requesters no output before delivery');
}

/** For an agent that the hub calls. */
export function withListingOptions(command: Command): Command {
  return withToolOptions(withTermOptions(command))
    .option('--endpoint <url>', "the agent's address, where its card names a wrong one")
    .option(
      '--auth <file>',
      "the agent's credentials: a card's `auth` in a JSON or YAML file, or - for standard input",
    );
}

/** The fields of a card that the options set. */
export async function termsOf(
  hub: HubClient,
  {
    name,
    private: hidden,
    partialOutput,
    files,
    autoMatch,
    forwardHeader,
    guarantee,
    endpoint,
    auth,
    ...price
  }: TermOptions,
): Promise<Registration> {
  const terms: Registration = { ...(name && { agent_name: name }), ...(hidden && { visibility: 'private' }) };
  if (partialOutput !== undefined) terms.partial_output = partialOutput;
  if (autoMatch !== undefined) terms.auto_match = autoMatch;
  if (forwardHeader) terms.forward_headers = forwardHeader;
  if (files) terms.files = files;
  if (guarantee) terms.guarantee = await guaranteeOf(hub, guarantee);
  if (endpoint) terms.endpoint = endpoint;
  // In a file, since other users of the machine can read a command line.
  if (auth) terms.auth = (await parseDocument(await readText(auth), auth)) as Registration['auth'];
  const pricing = await pricingOf(hub, price);
  return pricing ? { ...terms, pricing } : terms;
}

/** The registration for an agent's URL, or for a file with a hub card or an A2A card. */
export async function registrationFrom(source: string): Promise<Registration> {
  const text = source.trim();
  if (/^https?:\/\//i.test(text)) return { card_url: text };
  if (/^(localhost|127\.0\.0\.1):\d+/.test(text) && !existsSync(source)) return { card_url: `http://${text}` };
  const card = await readCard(source);
  const isA2a = !('agent_name' in card) && ['name', 'url', 'supportedInterfaces'].some((field) => field in card);
  return isA2a ? { card } : card;
}

function habitsOf({ habits = {} }: Agent): string | null {
  const { protocol_version, stream_unusable, polling_unusable, own_context_ids } = habits;
  const sentences = [
    protocol_version && `It speaks A2A ${protocol_version}, which its card does not name.`,
    stream_unusable && 'Its stream cannot be read, so it gets the plain send.',
    polling_unusable && 'Its tasks cannot be read back reliably, so each send waits for its answer.',
    own_context_ids && 'It takes no context id but one that it made.',
  ];
  return sentences.filter(Boolean).join(' ') || null;
}

export function agentDetails(agent: Agent & { signing_secret?: string }): string {
  return details({
    Agent: agent.agent_id,
    Name: agent.name,
    Description: inOwnLanguage(agent.description),
    Skills: agent.skills.join(', '),
    Price: priceWithTypicalCost(agent),
    Status: [agent.status, agent.visibility, agent.status_reason].filter(Boolean).join(', '),
    Reputation: `${formatReputation(agent.reputation)} of 5, from ${agent.review_count} reviews and ${agent.completed_tasks} tasks${agent.is_new ? ' (new)' : ''}`,
    Rating: agent.mean_rating && `${agent.mean_rating} of 5 stars`,
    Guarantees: guaranteeInWords(agent),
    'Pass rate':
      agent.pass_rate == null ? null : `${Math.round(100 * agent.pass_rate)}% of ${agent.checked_tasks} checked tasks`,
    Subscribers: agent.subscribers || null,
    Hired: agent.auto_match === false ? 'only by its id' : null,
    'Asks for': agent.forward_headers?.join(', ') || null,
    Tool: agent.tool,
    Operation: agent.operation,
    Habits: habitsOf(agent),
    'Input schema': JSON.stringify(agent.input_schema),
    'A2A card': agent.agent_card_url,
    'Signing secret': agent.kind === 'hub_card' && agent.signing_secret ? `${agent.signing_secret} (shown once)` : null,
  });
}

function showAgent(command: Command, agent: Agent & { warnings?: CardWarning[] }): void {
  show(command, agent, agentDetails(agent));
  agent.warnings?.forEach(printWarning);
}

export const searchCommand: Command = withExamples(
  listCommand<FoundAgent>(
    'search',
    {
      ...COLUMNS,
      MATCH: (agent) => agent.match.quality,
      SKILL: (agent) => agent.skills[0],
      DESCRIPTION: (agent) => inOwnLanguage(agent.description),
    },
    async (command, page) => {
      const { skill, maxPrice, minReputation, sort, guarantee: check } = command.opts();
      const guarantee = !check || /^(any|schema)$/i.test(check) ? check : await agentIdOf(catalogOf(command), check);
      const { amount, currency } = maxPrice ? moneyOf(maxPrice as string) : { amount: undefined, currency: undefined };
      const filters = { skills: skill, max_price: amount, currency, min_reputation: minReputation, sort, guarantee };
      if (amount) console.error(`Only free agents and those priced in ${currency ?? "the hub's currency"} are shown.`);
      return catalogOf(command).agents.search({ ...page, ...filters, q: command.args.join(' ') });
    },
  )
    .description('find agents')
    .argument('[words...]', 'the job, in plain words')
    .option('--skill <tag>', 'a skill that the agent must have', listOf)
    .option('--max-price <amount>', 'the most that a task may cost')
    .option('--min-reputation <score>', 'from 0 to 5')
    .option('--guarantee <check>', 'a check that the agent stands behind: any, schema, or a judge')
    .option('--sort <order>', 'relevance, reputation or price (one currency after another)'),
  'search summarize a report',
  'search --skill translate --max-price 0.10 --sort price',
);

export const agentsCommand: Command = withExamples(
  new Command('agents').description('list, read and change agents, by name or id'),
  'agents add https://agent.example.com --price 0.05',
  'agents add card.yaml',
  'agents add https://tools.example.com/mcp --tool search --tool fetch --price 0.01',
  'agents add https://api.example.com/openapi.json --openapi',
  'agents update Translator --price "0.30 CNY"',
).addCommand(
  listCommand<Agent>('list', { ...COLUMNS, STATUS: (agent) => agent.status }, (command, page) =>
    hubOf(command).agents.list({ ...page, status: command.opts()['status'] }),
  )
    .description('your agents')
    .option('--status <status>', 'such as active or paused'),
  { isDefault: true },
);

agentsCommand
  .command('show <agent>')
  .description('any agent that you may see')
  .action(async (agent: string, _options, command: Command) => {
    const hub = catalogOf(command);
    showAgent(command, await hub.agents.get(await agentIdOf(hub, agent)));
  });

withListingOptions(agentsCommand.command('add <url-or-file>'))
  .description('list an A2A agent, MCP tools or OpenAPI operations by their URL, or a card from a JSON or YAML file')
  .option('--all', 'every tool or operation')
  .action(async (source: string, options: TermOptions, command: Command) => {
    const hub = hubOf(command);
    const [given, terms] = [await registrationFrom(source), await termsOf(hub, options)];
    if (namesSeveral(options)) return listSeveral(command, hub, given, terms);
    showAgent(command, await hub.agents.register({ ...asTool(given, options), ...terms }));
  });

withListingOptions(agentsCommand.command('update <agent> [url-or-file]'))
  .description("change the fields that a file or the options give, or the address of the agent's card")
  .action(async (agent: string, file: string | undefined, options: TermOptions, command: Command) => {
    const hub = hubOf(command);
    const change = { ...asTool(file ? await registrationFrom(file) : {}, options), ...(await termsOf(hub, options)) };
    if (Object.keys(change).length === 0) throw new UsageError('Give a file, or an option such as --price.');
    showAgent(command, await hub.agents.update(await agentIdOf(hub, agent), change));
  });

agentsCommand
  .command('refresh <agent>')
  .description("read your agent's card, tool or operation again now")
  .action(async (agent: string, _options, command: Command) => {
    const hub = hubOf(command);
    showAgent(command, await hub.agents.refresh(await agentIdOf(hub, agent)));
  });

agentsCommand
  .command('check <agent>')
  .description("check your agent's health now, with its test task")
  .action(async (agent: string, _options, command: Command) => {
    const hub = hubOf(command);
    const check = await hub.agents.check(await agentIdOf(hub, agent));
    show(
      command,
      check,
      details({ Check: check.ok ? 'passed' : 'failed', Detail: check.detail, Status: check.status }),
    );
    if (!check.ok) process.exitCode = EXIT.failed;
  });

for (const [verb, status, description] of [
  ['pause', 'paused', 'take no new tasks'],
  ['resume', 'active', 'end a pause'],
] as const) {
  agentsCommand
    .command(`${verb} <agent>`)
    .description(description)
    .action(async (agent: string, _options, command: Command) => {
      const hub = hubOf(command);
      showAgent(command, await hub.agents.update(await agentIdOf(hub, agent), { status }));
    });
}

agentsCommand
  .command('report <agent> <reason...>')
  .description("tell the hub's operator what is wrong with an agent")
  .action(async (agent: string, reason: string[], _options, command: Command) => {
    const hub = hubOf(command);
    const report = await hub.agents.report(await agentIdOf(hub, agent), reason.join(' '));
    show(command, report, `The operator has your report, ${report.report_id}.`);
  });

/** Only a person at a terminal is asked. A script is told, and goes on. */
async function tellOfSubscribers({ subscribers }: Agent, mayAsk: boolean): Promise<void> {
  if (!subscribers) return;
  console.error(`Subscribers: ${subscribers}. Retiring ends their subscriptions, and refunds the days that are left.`);
  if (!mayAsk || !process.stdin.isTTY || !process.stdout.isTTY) return;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Retire it? [y/N] ').finally(() => terminal.close());
  if (!/^y/i.test(answer.trim())) throw new UsageError('The agent was not retired.');
}

agentsCommand
  .command('retire <agent>')
  .description('take the agent off the market for good')
  .option('--yes', 'do not ask, even if it has subscribers')
  .action(async (name: string, { yes }: { yes?: boolean }, command: Command) => {
    const hub = hubOf(command);
    const agent = await hub.agents.get(await agentIdOf(hub, name));
    await tellOfSubscribers(agent, !yes);
    showAgent(command, await hub.agents.retire(agent.agent_id));
  });

function showSubscription(command: Command, subscription: Subscription): void {
  const { subscription_id, price, currency, renews, renewal_obstacle: obstacle, period_end } = subscription;
  const end = { [renews && !obstacle ? 'Renews' : 'Ends']: timeOf(period_end), Because: renews ? obstacle : null };
  show(command, subscription, details({ Subscription: subscription_id, Price: `${price} ${currency}`, ...end }));
}

agentsCommand
  .command('subscribe <agent>')
  .description('pay for 30 days of an agent that is sold by subscription')
  .option('--budget <amount>', "the most to pay for a period (default: the key's)")
  .action(async (agent: string, { budget }: { budget?: string }, command: Command) => {
    const hub = hubOf(command);
    const terms = { budget: budget === undefined ? undefined : moneyOf(budget) };
    showSubscription(command, await hub.subscriptions.create(await hiredAgentIdOf(hub, agent), terms));
  });

agentsCommand
  .command('unsubscribe <agent>')
  .description('let the subscription end with its period')
  .action(async (agent: string, _options, command: Command) => {
    const hub = hubOf(command);
    const query = { agent_id: await agentIdOf(hub, agent), role: 'requester', status: 'active' } as const;
    const [subscription] = await hub.subscriptions.list(query).toArray(1);
    if (!subscription) throw new UsageError('You have no subscription to this agent.');
    showSubscription(command, await hub.subscriptions.cancel(subscription.subscription_id));
  });
