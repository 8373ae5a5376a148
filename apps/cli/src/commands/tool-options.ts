/** The options by which a URL is an MCP server or an OpenAPI document. */
import type { Agent } from '@a2a-hub/contracts/agents';
import { TOOL_KIND_NAMES, TOOL_KINDS } from '@a2a-hub/contracts/tool-kinds';
import type { Registration } from '@a2a-hub/sdk/agents';
import type { HubClient } from '@a2a-hub/sdk/client';
import { type Command, Option } from 'commander';
import { EXIT, UsageError } from '../exit.ts';
import { show } from '../options.ts';
import { oneLine, priceOf, printWarning, table } from '../output.ts';

export interface ToolOptions {
  mcp?: boolean;
  tool?: string[];
  openapi?: boolean;
  operation?: string[];
  all?: boolean;
}

/** A name may hold a comma, so each has an option of its own. */
export function repeated(name: string, earlier: string[] = []): string[] {
  return [...earlier, name];
}

export function withToolOptions(command: Command): Command {
  const ofOpenApi = ['openapi', 'operation'];
  return command
    .addOption(new Option('--mcp', "the URL is an MCP server's").conflicts(ofOpenApi))
    .addOption(new Option('--tool <name>', 'a tool of that server').argParser(repeated).conflicts(ofOpenApi))
    .option('--openapi', "the URL is an OpenAPI document's")
    .option('--operation <name>', 'an operationId in that document, or such as "POST /path"', repeated);
}

export function namesSeveral({ all, tool, operation }: ToolOptions): boolean {
  return all === true || (tool ?? operation ?? []).length > 1;
}

function sourceIn({ card_url: url }: Registration, options: ToolOptions): Registration {
  if (!url) throw new UsageError('Give the URL of the MCP server or of the OpenAPI document.');
  const kind = TOOL_KIND_NAMES.find((name) => options[name] ?? options[TOOL_KINDS[name].one]);
  if (kind) return { [TOOL_KINDS[kind].url]: url };
  throw new UsageError('--all needs --mcp or --openapi.');
}

/** What was read from the argument, as a tool or an operation if the options say so. It is empty for a change with no URL. */
export function asTool(given: Registration, options: ToolOptions): Registration {
  const { mcp, tool, openapi, operation } = options;
  if (!(mcp ?? tool ?? openapi ?? operation)) return given;
  if (namesSeveral(options)) throw new UsageError('Name one tool or operation here.');
  const keepsSource = Object.keys(given).length === 0 && (tool ?? operation);
  return { ...(!keepsSource && sourceIn(given, options)), tool: tool?.[0], operation: operation?.[0] };
}

/** `--name` goes before each one's own. */
export async function listSeveral(
  command: Command,
  hub: HubClient,
  given: Registration,
  { agent_name: name_prefix, ...terms }: Registration,
): Promise<void> {
  const options = command.opts<ToolOptions>();
  const names = { tools: options.tool, operations: options.operation };
  const listed = await hub.agents.registerMany({ ...terms, ...sourceIn(given, options), ...names, name_prefix });
  show(command, listed, listed.agents.length > 0 ? listingsTable(listed.agents) : 'Nothing was listed.');
  for (const agent of listed.agents) agent.warnings.forEach(printWarning);
  for (const { name, message } of listed.refused) console.error(oneLine(`Not listed: ${name}: ${message}`));
  if (listed.refused.length > 0) process.exitCode = EXIT.failed;
}

export function listingsTable(agents: Agent[]): string {
  return table(agents, {
    ID: (agent) => agent.agent_id,
    NAME: (agent) => agent.name,
    PRICE: (agent) => priceOf(agent.pricing),
    VISIBILITY: (agent) => agent.visibility,
  });
}
