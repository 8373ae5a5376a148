import { AgentRegistration, type CardWarning, type RegisteredAgent, type Trial } from '@a2a-hub/contracts/agents';
import type { FieldError } from '@a2a-hub/contracts/errors';
import { readPingReply } from '@a2a-hub/a2a/ping-reply';
import { adviceFor, fieldErrorsOf } from '@a2a-hub/core/platform/field-advice';
import type { Registration } from '@a2a-hub/sdk/agents';
import { isRefusal } from '@a2a-hub/sdk/errors';
import { Command } from 'commander';
import { EXIT, UsageError } from '../exit.ts';
import { show, withExamples } from '../options.ts';
import { asText, details, inert, priceOf, warningLine } from '../output.ts';
import { hubOf, keyFor } from '../session.ts';
import { registrationFrom, type TermOptions, termsOf, withListingOptions } from './agents.ts';
import { inputOf } from './tasks.ts';
import { asTool } from './tool-options.ts';

interface Findings {
  errors: FieldError[];
  warnings: CardWarning[];
  agent?: RegisteredAgent;
}

interface CheckOptions extends TermOptions {
  probe: boolean;
  /** True when it is given with no text. */
  trial?: string | true;
  data?: string;
  file?: string;
}

const PROBE_MS = 10_000;

/** What can be told from a file alone. */
async function checkAlone(registration: Registration): Promise<Findings> {
  if (registration.card_url ?? registration.mcp_url ?? registration.openapi_url)
    throw new UsageError('A hub fetches the card at a URL. Run `a2a-hub login` first.');
  const parsed = AgentRegistration.safeParse(registration, { error: adviceFor, reportInput: true });
  const errors = parsed.error?.issues.flatMap(fieldErrorsOf) ?? [];
  const message = 'Only the fields were checked. Run `a2a-hub login` to check the name, schemas and address too.';
  const warnings = [{ code: 'not_signed_in', path: '', message }];
  if (!parsed.data?.card) return { errors, warnings };
  const { readA2aCard } = await import('@a2a-hub/a2a/cards/read');
  const card = readA2aCard(parsed.data.card);
  if (card.interfaces.length === 0) errors.push({ path: 'url', message: 'The card names no address to call.' });
  return { errors, warnings: [...card.warnings, ...warnings] };
}

/** A reply to a ping is short, and anything else at the address may never end. */
async function startOf({ body }: Response): Promise<string> {
  try {
    for await (const chunk of body ?? []) return new TextDecoder().decode(chunk as Uint8Array);
  } catch {
    // Its status has been heard.
  }
  return '';
}

/** Sends a request that is no task and carries no credential, to see that something answers at the address. */
async function probe({ endpoint, kind }: RegisteredAgent): Promise<FieldError[]> {
  // The hub has just read an MCP server's tools, and a POST to a web service could have an effect.
  if (!['hub_card', 'a2a'].includes(kind) || !/^https?:/.test(endpoint)) return [];
  const fault = await fetch(endpoint, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 'check', method: 'agent/ping' }),
    redirect: 'manual',
    signal: AbortSignal.timeout(PROBE_MS),
  }).then(
    async (reply) => {
      const { status } = reply;
      const [verdict] = readPingReply(status, await startOf(reply));
      if (verdict === 'erring')
        return `answers with an internal error (HTTP ${status}). Run --trial to see whether it works`;
      if (status >= 300 && status < 400) return 'redirects, and the hub follows no redirect';
      // The base address of an HTTP+JSON agent is no route of its own.
      const isMissing = kind === 'hub_card' && [404, 405, 410].includes(status);
      return isMissing || status > 501 ? `answers a POST with HTTP ${status}` : undefined;
    },
    (error: Error & { cause?: { code?: string } }) =>
      `cannot be reached from here (${error.cause?.code ?? error.message})`,
  );
  return fault ? [{ path: 'endpoint', message: `${endpoint} ${fault}. Start the agent, or correct its address.` }] : [];
}

function wantsTrial({ trial, data, file }: CheckOptions): boolean {
  return (trial ?? data ?? file) !== undefined;
}

/** An input from the command line replaces the card's test task, whose `expect` was written for another. */
async function testTaskOf({ trial, data, file }: CheckOptions): Promise<Registration> {
  const words = typeof trial === 'string' ? [trial] : [];
  if ((words[0] ?? data ?? file) === undefined) return {};
  return { test_task: { input: (await inputOf(words, { data, file })) ?? null } };
}

async function checkOnHub(command: Command, registration: Registration): Promise<Findings> {
  const hub = hubOf(command);
  const options = command.opts<CheckOptions>();
  const card = { ...registration, ...(await termsOf(hub, options)) };
  try {
    if (wantsTrial(options)) {
      const agent = await hub.agents.trial({ ...card, ...(await testTaskOf(options)) });
      const { error } = agent.trial;
      const errors = error ? [{ path: 'trial', message: `${error.message} ${error.advice}` }] : [];
      return { agent, warnings: agent.warnings, errors };
    }
    const agent = await hub.agents.register(card, { dryRun: true });
    return { agent, warnings: agent.warnings, errors: options.probe ? await probe(agent) : [] };
  } catch (error) {
    if (!isRefusal(error) || error.code === 'choice_required' || ![400, 409, 413, 422].includes(error.status))
      throw error;
    return { warnings: [], errors: error.errors.length > 0 ? error.errors : [{ path: '', message: error.message }] };
  }
}

function trialLines({ ok, input, output, duration_ms }: Trial): string[] {
  const outcome = `${ok ? 'passed' : 'failed'} in ${(duration_ms / 1000).toFixed(1)} s, unpaid`;
  return [
    details({ Trial: outcome, Input: JSON.stringify(input) }),
    '',
    ...(output === undefined ? [] : [inert(asText(output)), '']),
  ];
}

function report({ agent, errors, warnings }: Findings): string {
  const understood = agent && { Name: agent.name, Skills: agent.skills.join(', '), Price: priceOf(agent.pricing) };
  return [
    ...(understood ? [details({ ...understood, Address: agent.kind === 'pull' ? null : agent.endpoint }), ''] : []),
    ...(agent?.trial ? trialLines(agent.trial) : []),
    ...errors.map((error) => `Error    ${warningLine(error)}`),
    ...warnings.map((warning) => `Warning  ${warningLine(warning)}`),
    errors.length > 0 ? 'It is not ready to be listed.' : 'No errors. List it with `a2a-hub agents add`.',
  ].join('\n');
}

export const checkCommand: Command = withExamples(
  withListingOptions(new Command('check').argument('<url-or-file>', "an A2A agent's URL, or a card in JSON or YAML"))
    .description('say what is wrong with a card or an agent, and list nothing')
    .option('--no-probe', "do not call the agent's address from this machine")
    .option('--trial [text]', "send the agent one unpaid task: this text, or the card's test task or example")
    .option('--data <json>', "the trial's input, as JSON")
    .option('--file <file>', "the trial's input, from a file"),
  'check card.yaml',
  'check http://localhost:9999',
  'check http://localhost:9999 --trial "When does the ferry leave?"',
).action(async (source: string, _options, command: Command) => {
  const registration = asTool(await registrationFrom(source), command.opts());
  const onHub = keyFor(command) || wantsTrial(command.opts());
  const findings = await (onHub ? checkOnHub(command, registration) : checkAlone(registration));
  const ok = findings.errors.length === 0;
  show(command, { ok, ...findings }, report(findings));
  if (!ok) process.exitCode = EXIT.failed;
});
