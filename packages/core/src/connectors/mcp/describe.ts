import { choiceOf, toolCard } from '@a2a-hub/a2a/tools/card';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import type { Tool } from '@modelcontextprotocol/client';
import type { Contact } from '../../agents/index.ts';
import { invalidField } from '../../platform/errors.ts';
import { CallFailure } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { AgentFault } from '../agent-fault.ts';
import { PROBE_TIMEOUT_MS } from '../ping.ts';
import { namesWished, type Offering, type Wish } from '../tool-offering.ts';
import { Session } from './session.ts';

const LIST_BYTES = 4 * 2 ** 20;

function causeOf(error: AgentFault | CallFailure, http: number | undefined): Said {
  if (error instanceof CallFailure || http === undefined || error.why?.code !== 'agent_answered') {
    return error.why?.code === 'credentials_refused' ? say('mcp_needs_credentials') : error;
  }
  return http === 404 || http === 405 ? say('mcp_not_found', { http }) : error;
}

/** Throws a refusal for the server's owner. */
export async function toolsAt(hub: Hub, url: string, auth: Contact['auth']): Promise<Tool[]> {
  const session = new Session(hub, { url, auth, timeoutMs: PROBE_TIMEOUT_MS, maxBytes: LIST_BYTES });
  try {
    await session.open();
    return await session.listTools();
  } catch (error) {
    if (!(error instanceof AgentFault || error instanceof CallFailure)) throw error;
    const kind = error instanceof CallFailure ? error.kind : error.report.kind === 'failed' && error.report.code;
    const isInvalid = kind === 'too_large' || kind === 'agent_reply_invalid';
    const code = kind === 'address_not_allowed' ? kind : isInvalid ? 'card_invalid' : 'card_unreachable';
    throw invalidField(
      'mcp_url',
      say('mcp_unreadable', { url, cause: causeOf(error, session.wire.refusal?.status) }),
      code,
    );
  } finally {
    session.close();
  }
}

function described(url: string, tool: Tool): Offering['picked'][number] {
  const { name, annotations, execution } = tool;
  if (execution?.taskSupport === 'required') return { name, refusal: say('tool_needs_tasks') };
  const repeatable = annotations?.readOnlyHint === true || annotations?.idempotentHint === true;
  const card = { ...toolCard(tool), endpoint: url };
  return { name, described: { card, tool: { kind: 'mcp', endpoint: url, name, repeatable }, warnings: [] } };
}

export async function describeTools(hub: Hub, url: string, auth: Contact['auth'], wish: Wish): Promise<Offering> {
  const tools = new Map((await toolsAt(hub, url, auth)).map((tool) => [tool.name, tool]));
  const choices = [...tools.values()].map(choiceOf);
  const picked = namesWished(wish, choices).map((name) =>
    tools.has(name) ? described(url, tools.get(name)!) : { name },
  );
  return { choices, picked };
}
