import type { Credentials } from '@a2a-hub/contracts/caller';
import type { Redo } from '@a2a-hub/contracts/checks';
import type { Artifact, ArtifactChunk, MessageContent, Metadata } from '@a2a-hub/contracts/content';
import type { Money } from '@a2a-hub/contracts/money';
import type { MakeOffer } from '@a2a-hub/contracts/offers';
import type { Said } from '@a2a-hub/contracts/reasons';
import type { Usage } from '@a2a-hub/contracts/tasks';
import type { Contact } from '../agents/index.ts';
import type { Hub } from '../platform/hub.ts';
import type { Verdict } from '@a2a-hub/a2a/ping-reply';
import type { Offering, ToolPlace, Wish } from './tool-offering.ts';

/** One attempt at a task, as its agent is told of it. */
export interface Assignment {
  agentId: string;
  /** The agent's tenant. */
  ownerId: string;
  /** The version of the agent that the attempt was matched on. */
  versionId: string;
  /** Where to call, when that is not the agent's current address. Connectors read it through `contactOf`. */
  contact?: Contact;
  taskId: string;
  /** A connector need not read it: the `auth` of the assignment's contact sends it with each call. */
  requester: { tenantId: string; onBehalfOf: string | null; credentials: Credentials | null };
  /** The task's context, spelled so that no other requester can name it. */
  contextId: string;
  type: string;
  attempt: number;
  redo?: Redo | undefined;
  /** Words of the hub's that `message` had no place for. A connector that can send text beside it does. */
  postscript?: string | undefined;
  /** The request, or for `answer` the requester's latest message. Its id is already the one to send upstream. */
  message: MessageContent & { messageId: string };
  metadata: Metadata | null;
  /** The A2A extensions that the requester asked for. */
  extensions: string[];
  /** The media types that the requester accepts, if it named any. */
  outputModes?: string[] | undefined;
  budget: Money;
  maxPayout: Money;
  /** The most tokens or units that the task can pay for, where there is such a limit. */
  maxUsage?: Usage | undefined;
  /** The task is one of the requester's free ones. */
  trial?: true | undefined;
  deadline: Date;
  /** Signed only for the kinds of agent that call back. */
  callback: () => { url: string; token: string };
  /** The agent's own ids. The context's can be known from an earlier task of the same conversation. */
  upstream: { taskId: string | null; contextId: string | null };
}

/** What a connector learned from the agent. A `reason` is shown to the requester, so it names no address. */
export type Report =
  /** The agent has the task. Once its own task id is known, the task is followed and never sent again. */
  | {
      kind: 'accepted';
      upstreamTaskId?: string;
      upstreamContextId?: string;
      /** The call may have had an effect, so the task passes to no other agent. */
      acted?: boolean;
      /** The number of an answer that the step took while its call stayed open. */
      answerSeq?: number;
    }
  | { kind: 'progress'; message: MessageContent }
  | { kind: 'chunk'; chunk: ArtifactChunk }
  /** All artifacts so far. The hub keeps what it lacks, so a snapshot may repeat earlier chunks. */
  | { kind: 'snapshot'; artifacts: Artifact[] }
  | { kind: 'input_required' | 'auth_required'; message: MessageContent }
  /** `question` is what an A2A agent said with it. */
  | { kind: 'offer'; terms: MakeOffer; question?: MessageContent }
  | {
      kind: 'completed';
      /** The agent's last words, which are its answer when no artifact holds one. */
      message?: MessageContent;
      /** The agent answered with this message alone and made no task. */
      lone?: boolean;
      /** Chunks may have been missed, and the agent kept no artifacts to check them against. */
      cut?: boolean;
      usage?: Usage;
      acceptanceNote?: string;
    }
  /** The attempt is over, and the same agent is not asked again. */
  | { kind: 'failed' | 'rejected'; code: string; reason: Said }
  /** A fault that may pass: the step is tried again with backoff. */
  | { kind: 'unavailable'; reason: Said; retryAfterMs?: number }
  /** Nothing more for now. With `pollAfterMs`, `follow` is called then; without, the agent calls the hub. */
  | { kind: 'waiting'; pollAfterMs?: number };

/** Yields reports in order. The last is a question, an outcome, `unavailable` or `waiting`. It stops on abort. */
export type Step = (hub: Hub, assignment: Assignment, signal: AbortSignal) => AsyncIterable<Report>;

/** What a call that costs the agent no work showed of its health. */
export interface Probe {
  verdict: Verdict;
  /** Only the owner and the operator read it, so it may name the address. */
  detail: Said;
}

/** The calls that make up an attempt. */
export interface Steps {
  send: Step;
  /** Passes on the requester's answer to a question. */
  answer: Step;
  /** Picks up a task that has an upstream id, after a pause, a cut stream or a restart. */
  follow: Step;
  /** Tells the agent to stop. False when that should be tried again. */
  cancel(hub: Hub, assignment: Assignment, signal: AbortSignal): Promise<boolean>;
}

/** One way to reach an agent. A connector reads listings, but writes only an agent's habits and knows nothing of money. */
export interface Connector extends Steps {
  /** Sees whether the agent answers, and never throws. `unknownTask` is one that the agent was never sent. */
  probe(hub: Hub, contact: Contact, unknownTask: Assignment): Promise<Probe>;
}

/** The connector of a kind that is listed one tool or one operation at a time. */
export interface ToolConnector extends Connector {
  /** Reads what a place has to list, or throws a refusal for its owner. Null when it still has the known ETag. */
  describe(hub: Hub, place: ToolPlace, wish: Wish, knownEtag: string | null): Promise<Offering | null>;
}
