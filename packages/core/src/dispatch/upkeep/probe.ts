/** Asks an agent something that costs it no work, to see that it answers. */
import type { Listing } from '../../agents/listings.ts';
import { agentSecrets } from '../../agents/secrets.ts';
import { addressesOf } from '../../agents/versions.ts';
import { SECOND_MS } from '../../platform/clock.ts';
import { CallFailure } from '../../platform/http.ts';
import type { Hub } from '../../platform/hub.ts';
import { newId } from '../../platform/ids.ts';
import { signatureHeaders } from '../../platform/webhook-signature.ts';
import { AgentRefusal } from '../a2a/binding.ts';
import { exchange, peerOf } from '../a2a/peer.ts';
import { faultReport, isSuccess } from '../agent-fault.ts';
import { callAgent } from '../credentials.ts';
import { testAssignment } from './test-task.ts';

export interface Finding {
  ok: boolean;
  /** Only the owner and the operator read it, so it may name the address. */
  detail: string;
}

const PROBE_TIMEOUT_MS = 10 * SECOND_MS;
const REPLY_BYTES = 64 * 1024;

/** What is wrong with an answer to a method that the agent need not know, or null when it shows life. */
function faultIn(status: number, body: string, tasksFailing: boolean): string | null {
  if (status === 401 || status === 403)
    return "It refuses the hub's credentials or signature. Check `auth` and the signing secret.";
  if (/^\s*\{/.test(body) && body.includes('"jsonrpc"') && status <= 500) {
    return status === 500 && tasksFailing ? 'Its tasks fail too.' : null;
  }
  if (isSuccess({ status })) return /^\s*</.test(body) ? 'That is a web page, and no agent.' : null;
  if (status < 400) return 'The hub does not follow redirects here. Give the final address as `endpoint`.';
  if (status === 404 || status === 405 || status === 410) return 'Nothing takes a POST there. Check the path.';
  // A simple agent may trip over a call that is no task, so its own error counts only while real tasks fail too.
  if (status === 500) return tasksFailing ? 'Its tasks fail too.' : null;
  return status > 501 ? 'The server behind that address is down.' : null;
}

async function ping(hub: Hub, listing: Listing, url: string, tasksFailing: boolean): Promise<Finding> {
  const { auth, signingSecret } = await agentSecrets(hub, listing.id);
  const id = newId('msg');
  const body = JSON.stringify({ jsonrpc: '2.0', id, method: 'agent/ping', params: {} });
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json',
    ...signatureHeaders([signingSecret], id, body),
  };
  const followRedirects = listing.version.connection.kind === 'a2a';
  const reply = await callAgent(hub, auth, url, {
    method: 'POST',
    headers,
    body,
    timeoutMs: PROBE_TIMEOUT_MS,
    followRedirects,
  });
  const fault = faultIn(reply.status, (await reply.read(REPLY_BYTES)).toString(), tasksFailing);
  return { ok: fault === null, detail: `POST ${url} answered with HTTP ${reply.status}. ${fault ?? ''}`.trim() };
}

/** An A2A agent that says it knows no such task is alive. */
async function askForUnknownTask(hub: Hub, listing: Listing): Promise<Finding> {
  const assignment = testAssignment(hub, listing, { input: '' });
  const peer = await peerOf(hub, assignment, AbortSignal.timeout(PROBE_TIMEOUT_MS));
  try {
    for await (const _task of exchange(peer, { operation: 'GetTask', params: { id: assignment.taskId } })) break;
  } catch (error) {
    if (!(error instanceof AgentRefusal) || error.error === 'MethodNotFound') throw error;
  }
  return { ok: true, detail: `${peer.habits.interfaces[0]?.url} answered GetTask.` };
}

async function orFailure(url: string, asking: Promise<Finding>): Promise<Finding> {
  try {
    return await asking;
  } catch (error) {
    return { ok: false, detail: `${url}: ${error instanceof CallFailure ? error.message : faultReport(error).reason}` };
  }
}

export async function probe(hub: Hub, listing: Listing, tasksFailing: boolean): Promise<Finding> {
  const { connection } = listing.version;
  const [address = ''] = addressesOf(connection);
  if (connection.kind !== 'a2a') return orFailure(address, ping(hub, listing, address, tasksFailing));
  const asked = await orFailure(address, askForUnknownTask(hub, listing));
  // An agent that only ever answers with messages may have no GetTask.
  const url = connection.interfaces.find(({ protocolBinding }) => protocolBinding === 'JSONRPC')?.url;
  return asked.ok || !url ? asked : orFailure(url, ping(hub, listing, url, tasksFailing));
}
