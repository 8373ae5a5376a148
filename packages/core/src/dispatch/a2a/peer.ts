import type { AgentInterface } from '@a2a-hub/a2a/cards/model';
import { MARKET_EXTENSION } from '@a2a-hub/a2a/market';
import type { StreamEvent } from '@a2a-hub/a2a/wire';
import { LRUCache } from 'lru-cache';
import { getVersion } from '../../agents/listings.ts';
import { agentSecrets } from '../../agents/secrets.ts';
import { CallFailure } from '../../platform/http.ts';
import { type Hub, perHub } from '../../platform/hub.ts';
import { lastingFault } from '../agent-fault.ts';
import type { Assignment } from '../connector.ts';
import { type Binding, type Caller, isRefusal, type Request } from './binding.ts';
import { httpBinding } from './http-binding.ts';

/** What this process has learned of one version of an agent. Forgetting it costs only time. */
interface Habits {
  /** The card's interfaces, with the one that last worked first. */
  interfaces: AgentInterface[];
}

/** An A2A agent, for the length of one step. */
export interface Peer extends Caller {
  streaming: boolean;
  habits: Habits;
}

const habitsOf = perHub(() => new LRUCache<string, Habits>({ max: 10_000 }));

/** A URI that fits in a comma-separated header. */
const EXTENSION_URI = /^[\x21-\x2b\x2d-\x7e]+$/;

function spokenInterfaces(listed: AgentInterface[]): AgentInterface[] {
  const spoken = listed.filter((each) => each.protocolVersion === '1.0' || each.protocolBinding === 'JSONRPC');
  const jsonRpc = spoken.filter((each) => each.protocolBinding === 'JSONRPC');
  const [first] = jsonRpc;
  if (!first || jsonRpc.some((each) => each.protocolVersion !== first.protocolVersion)) return spoken;
  // Some cards name another version than their server speaks, so that one is the last resort.
  return [...spoken, { ...first, protocolVersion: first.protocolVersion === '1.0' ? '0.3' : '1.0' }];
}

export async function peerOf(hub: Hub, assignment: Assignment, signal: AbortSignal): Promise<Peer> {
  const { connection } = await getVersion(hub, assignment.versionId);
  if (connection.kind !== 'a2a') throw new Error(`version ${assignment.versionId} is not of an A2A card`);
  const { auth } = await agentSecrets(hub, assignment.agentId);
  let habits = habitsOf(hub).get(assignment.versionId);
  if (!habits) {
    habits = { interfaces: spokenInterfaces(connection.interfaces) };
    habitsOf(hub).set(assignment.versionId, habits);
  }
  const extensions = [
    ...new Set([...assignment.extensions.filter((uri) => EXTENSION_URI.test(uri)), MARKET_EXTENSION]),
  ];
  return { hub, auth, extensions, signal, streaming: connection.streaming, habits };
}

/** gRPC takes a while to load, and most hubs never need it. */
async function bindingFor({ protocolBinding }: AgentInterface): Promise<Binding> {
  return protocolBinding === 'GRPC' ? (await import('./grpc-binding.ts')).grpcBinding : httpBinding;
}

/** True when the call surely started no work, so that another interface may be tried at once. */
function isWrongDoor(error: unknown): boolean {
  if (error instanceof CallFailure) return error.kind === 'address_not_allowed';
  return isRefusal(error, 'MethodNotFound', 'VersionNotSupported');
}

/** Makes a call on the first of the agent's interfaces that takes it. */
export async function* exchange(peer: Peer, request: Request): AsyncIterable<StreamEvent> {
  const { habits } = peer;
  let firstRefusal: unknown;
  for (const target of habits.interfaces) {
    let answered = false;
    try {
      for await (const event of (await bindingFor(target))(peer, target, request)) {
        if (!answered && habits.interfaces[0] !== target) {
          habits.interfaces = [target, ...habits.interfaces.filter((each) => each !== target)];
        }
        answered = true;
        yield event;
      }
      return;
    } catch (error) {
      if (!answered && error instanceof CallFailure && error.kind === 'unreachable' && !peer.signal.aborted) {
        // The retry starts with another address, if the card has one.
        const isDown = (each: AgentInterface): number => Number(each.url === target.url);
        habits.interfaces = habits.interfaces.toSorted((a, b) => isDown(a) - isDown(b));
      }
      if (answered || !isWrongDoor(error)) throw error;
      firstRefusal ??= error;
    }
  }
  throw firstRefusal ?? lastingFault('agent_error', "The agent's card has no interface that the hub speaks.");
}
