import { choiceOf, isRepeatable, toolCard } from '@a2a-hub/a2a/tools/card';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import type { Tool } from '@modelcontextprotocol/client';
import type { Contact } from '../../agents/index.ts';
import { invalidField } from '../../platform/errors.ts';
import { CallFailure } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { AgentFault } from '../agent-fault.ts';
import { PROBE_TIMEOUT_MS } from '../ping.ts';
import { namesWished, type Offering, type ToolPlace, type Wish } from '../tool-offering.ts';
import { Session } from './session.ts';

const LISTING = { timeoutMs: PROBE_TIMEOUT_MS, maxBytes: 4 * 2 ** 20 };

function causeOf(error: AgentFault | CallFailure, http: number | undefined): Said {
  if (error instanceof CallFailure || http === undefined || error.why?.code !== 'agent_answered') {
    return error.why?.code === 'credentials_refused' ? say('mcp_needs_credentials') : error;
  }
  return http === 404 || http === 405 ? say('mcp_not_found', { http }) : error;
}

/** Throws a refusal for the server's owner. */
export async function toolsAt(
  hub: Hub,
  url: string,
  auth: Contact['auth'],
): Promise<{ tools: Tool[] } & Pick<Session, 'isCurrent' | 'isKeptByServer'>> {
  const session = new Session(hub, { url, auth, ...LISTING });
  try {
    await session.open();
    return { tools: await session.listTools(), isCurrent: session.isCurrent, isKeptByServer: session.isKeptByServer };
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

/** Most tools that ask do so while their call stays open, which only a session of the older protocol allows. */
async function alsoKeepsSessions(hub: Hub, url: string, auth: Contact['auth']): Promise<boolean> {
  const session = new Session(hub, { url, auth, older: true, ...LISTING });
  try {
    await session.open();
    return session.isKeptByServer;
  } catch (error) {
    if (error instanceof AgentFault || error instanceof CallFailure) return false;
    throw error;
  } finally {
    session.close();
  }
}

function described(url: string, tool: Tool, keepsSessions: boolean): Offering['picked'][number] {
  const { name, annotations, execution } = tool;
  if (execution?.taskSupport === 'required') return { name, refusal: say('tool_needs_tasks') };
  const repeatable = isRepeatable(annotations);
  const card = { ...toolCard(tool), endpoint: url };
  return {
    name,
    described: { card, tool: { kind: 'mcp', endpoint: url, name, repeatable, keepsSessions }, warnings: [] },
  };
}

export async function describeTools(hub: Hub, place: ToolPlace, wish: Wish): Promise<Offering> {
  const { url, tenantId } = place;
  const auth = { ...place.auth, ownerId: tenantId };
  const found = await toolsAt(hub, url, auth);
  const keepsSessions = found.isCurrent ? await alsoKeepsSessions(hub, url, auth) : found.isKeptByServer;
  const tools = new Map(found.tools.map((tool) => [tool.name, tool]));
  const choices = [...tools.values()].map(choiceOf);
  const picked = namesWished(wish, choices).map((name) =>
    tools.has(name) ? described(url, tools.get(name)!, keepsSessions) : { name },
  );
  return { choices, picked };
}
