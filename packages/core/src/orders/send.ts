import { hopsOf } from '@a2a-hub/a2a/market';
import type { Credentials } from '@a2a-hub/contracts/caller';
import { type MessageContent, type Metadata, toParts } from '@a2a-hub/contracts/content';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { say } from '@a2a-hub/contracts/reasons';
import type { MarketTerms, SendTask, Task } from '@a2a-hub/contracts/tasks';
import { canSee, getListing, type Listing, visibleListing } from '../agents/index.ts';
import { takeHeadStart } from '../dispatch/index.ts';
import { type Actor, requireHirer } from '../platform/actor.ts';
import { DAY_MS, later } from '../platform/clock.ts';
import { HubError, invalidField } from '../platform/errors.ts';
import { vetUrl } from '../platform/http.ts';
import type { Hub } from '../platform/hub.ts';
import { requireStorable } from '../platform/json.ts';
import { scopeIds } from '../platform/scope.ts';
import { requireRoom, withTrialRaces } from '../pricing/index.ts';
import {
  addressed,
  attachInput,
  commit,
  type EarlierTurn,
  earlierTurns,
  firstSend,
  getTask,
  hasAny,
  keepCredentials,
  momentReservations,
  type Offer,
  openTask,
  recordAfter,
  resendKey,
  reserveResendKey,
  taskView,
  termsFingerprint,
} from '../tasks/index.ts';
import { applyMandate, type Mandate, mandatedTerms } from './mandated.ts';
import {
  candidatesFor,
  deadlineOf,
  queueUntil,
  type Need,
  mostCostOf,
  needOf,
  noOffer,
  offerFrom,
  openPurse,
  requireRoomBesideJudge,
  rulesOutAgent,
} from '../hiring/index.ts';
import { relayedOrder } from './relayed.ts';

/** A request for work, from any of the hub's interfaces. */
export interface Order extends MarketTerms {
  /** With a `messageId`, sending the same message on the same terms again within 24 hours gives the same task. */
  message: MessageContent;
  /** Without it the hub picks the agent: by `type`, or else by the words of the message. */
  agent_id?: string | undefined;
  context_id?: string | undefined;
  callback_url?: string | undefined;
  metadata?: Metadata | undefined;
  credentials?: Credentials | undefined;
  extensions?: string[] | undefined;
  /** A2A's `acceptedOutputModes`. */
  output_modes?: string[] | undefined;
  /** This much has been approved for the task already, as a part of something larger. */
  approvedMicros?: bigint | undefined;
  /** The row of a batch that it is for. With `ask`, the task waits for the approval of the batch. */
  batch?: { id: string; row: number; ask?: Offer['ask'] } | undefined;
}

interface Resend {
  key: string;
  fingerprint: string;
}

interface Hire {
  actor: Actor;
  order: Order;
  need: Need;
  mandate: Mandate | null;
  resend: Resend | null;
  turns: EarlierTurn[];
}

export function checkOrder(hub: Hub, order: Order): Order {
  const { message, deadline, metadata, callback_url, context_id, extensions, type, on_behalf_of } = order;
  requireStorable({ messageId: message.messageId, metadata, context_id, extensions, type, on_behalf_of });
  if (order.agent_id === undefined && hasAny(order.credentials)) {
    throw invalidField('credentials', say('credentials_need_agent'));
  }
  if (metadata && Buffer.byteLength(JSON.stringify(metadata)) > LIMITS.metadataBytes) {
    const detail = `Metadata holds at most ${LIMITS.metadataBytes / 1024} KiB. Move the rest into the input.`;
    throw invalidField('metadata', detail, 'too_large');
  }
  const now = hub.clock.now();
  if (deadline && (deadline <= now || deadline > later(now, LIMITS.deadlineDays * DAY_MS))) {
    throw invalidField('deadline', say('deadline_out_of_range', { days: LIMITS.deadlineDays }));
  }
  return callback_url === undefined ? order : { ...order, callback_url: vetUrl(hub, callback_url, 'callback_url') };
}

/** Nobody is asked to approve what a limit would refuse anyway. */
async function withAsk(hub: Hub, { order, mandate }: Hire, offer: Offer): Promise<Offer> {
  const { batch } = order;
  const ask = batch?.ask ?? offer.ask;
  if (!ask) return offer;
  await requireRoom(hub, [...offer.caps, ...(mandate?.caps ?? [])], mostCostOf(offer));
  return { ...offer, ask: { ...ask, restarts: order.deadline === undefined, caps: mandate?.caps } };
}

/** Commits the task with its hold. The task is answered as it was made, before any worker took it. */
async function takeOffer(hub: Hub, hire: Hire, given: Offer): Promise<Task> {
  const { actor, order, need, mandate } = hire;
  const offer = given.ask || order.batch ? await withAsk(hub, hire, given) : given;
  const { listing } = offer;
  const now = hub.clock.now();
  const exclude = need.parent?.ancestorAgents ?? [];
  const fields = {
    requester_id: need.payer.tenantId,
    type: need.skill ?? listing.version.skillTags[0] ?? '',
    budget_micros: need.budget.micros,
    currency: need.budget.currency,
    acceptance: order.acceptance ?? (order.check ? 'instant' : 'review'),
    matching:
      order.agent_id === undefined
        ? { skill: need.skill, prefer: need.prefer, standards: need.standards, exclude }
        : null,
    parent_task_id: need.parent?.task.id ?? null,
    parent_assignment: need.parent?.attempt.assignment ?? null,
    project_id: need.payer.projectId,
    batch_id: order.batch?.id ?? null,
    batch_row: order.batch?.row ?? null,
    approval: order.approvedMicros ? ({ status: 'approved', micros: order.approvedMicros.toString() } as const) : null,
    deadline: deadlineOf(need, offer, order.deadline, now),
    queue_until: queueUntil(need, offer, order.deadline, now),
    accept_offers: order.accept_offers || null,
    callback_url: order.callback_url ?? null,
    metadata: order.metadata ?? null,
    on_behalf_of: order.on_behalf_of ?? null,
    extensions: order.extensions ?? [],
    output_modes: order.output_modes?.length ? order.output_modes : null,
  };
  const request = { fields, contextId: order.context_id, message: order.message, mandate: mandate?.record ?? null };
  const draft = openTask(actor, now, request, mandate ? { ...offer, caps: [...offer.caps, ...mandate.caps] } : offer);
  const turn = hire.turns.find((earlier) => earlier.agent_id === listing.id && earlier.upstream_context_id);
  draft.attempt.upstream_context_id = turn?.upstream_context_id ?? null;
  if (hasAny(order.credentials)) keepCredentials(hub, draft, listing.version.forwardHeaders, order.credentials);
  if (mandate) applyMandate(draft, mandate);
  if (hire.resend) reserveResendKey(draft, hire.resend.key, hire.resend.fingerprint);
  if (hub.tracing) draft.task.traceparent = hub.tracing.beginTask(draft.task.id);

  const record = recordAfter(null, draft);
  const view = taskView(actor, addressed(hub, actor, record));
  draft.reservations.push(...momentReservations(hub, actor, record));
  const headStart = offer.ask ? null : takeHeadStart(hub, draft);
  const state = await commit(hub, draft).catch((error: unknown) => {
    headStart?.abandon();
    throw error;
  });
  headStart?.begin(state, order.message);
  hub.log.debug({ task_id: view.task_id, agent_id: listing.id, ...scopeIds() }, 'accepted a task');
  return view;
}

/** A conversation stays with the agent that had its last turn, for as long as that agent will do. */
async function* candidatesInTurn(hub: Hub, { need, turns: [last] }: Hire): AsyncGenerator<Listing> {
  const exclude = need.parent?.ancestorAgents ?? [];
  const familiar = last && !exclude.includes(last.agent_id) ? await getListing(hub, last.agent_id) : null;
  if (familiar?.version.autoMatch && canSee(hub, need.viewer, familiar)) yield familiar;
  yield* candidatesFor(hub, need, { exclude, explore: true });
}

async function hireFor(hub: Hub, actor: Actor, given: Order, resend: Resend | null): Promise<Task> {
  const checked = checkOrder(hub, hopsOf(given.metadata) > 0 ? await relayedOrder(hub, given) : given);
  const parts = await attachInput(hub, actor, checked.message.parts, checked.parent_task_id);
  const attached = parts === checked.message.parts ? checked : { ...checked, message: { ...checked.message, parts } };
  const { order, mandate } = await mandatedTerms(hub, actor, attached);
  const need = await needOf(hub, actor, order, order.message.parts);
  if (mandate && need.check?.reserveMicros) throw invalidField('check.agent_id', say('judge_under_mandate'));
  need.approvedMicros = order.approvedMicros;
  const turns = order.context_id === undefined ? [] : await earlierTurns(hub, need.payer, order.context_id);
  const hire = { actor, order, need, mandate, turns, resend };
  if (order.agent_id !== undefined) {
    return takeOffer(hub, hire, await offerFrom(hub, need, await visibleListing(hub, actor, order.agent_id)));
  }
  const refusals: HubError[] = [];
  const purse = openPurse();
  for await (const listing of candidatesInTurn(hub, hire)) {
    let offer: Offer | undefined;
    try {
      offer = await offerFrom(hub, need, listing);
      if (purse.mayCover(offer)) return await takeOffer(hub, hire, offer);
    } catch (error) {
      if (!rulesOutAgent(error)) throw error;
      if (offer) purse.noteRefusal(offer, error);
      refusals.push(error);
    }
  }
  if (refusals.length === 0) await requireRoomBesideJudge(hub, need);
  throw await noOffer(hub, need, refusals);
}

interface Placed {
  task: Task;
  resend: boolean;
}

async function hireOnce(hub: Hub, actor: Actor, order: Order, resend: Resend | null): Promise<Placed> {
  try {
    return { task: await withTrialRaces(() => hireFor(hub, actor, order, resend)), resend: false };
  } catch (error) {
    // A resend is always refused: on its reservation, or sooner, say because the first send used up the mandate.
    const first = resend && error instanceof HubError ? await firstSend(hub, resend.key) : null;
    if (!resend || !first) throw error;
    const { key, fingerprint } = resend;
    if ((first.fingerprint ?? fingerprint) === fingerprint) {
      return { task: await getTask(hub, actor, first.taskId), resend: true };
    }
    return hireOnce(hub, actor, order, { key: `${key}:${fingerprint}`, fingerprint });
  }
}

/** Makes the task and holds its money in one commit. A refusal changes nothing. */
export async function placeOrder(hub: Hub, actor: Actor, order: Order): Promise<Placed> {
  const addressee = [order.agent_id ?? null, order.context_id ?? null];
  const projectId = order.project_id ?? actor.projectId;
  if (projectId !== undefined) addressee.push(projectId);
  const key = resendKey(requireHirer(actor, 'tasks:send'), addressee, order.message);
  return hireOnce(hub, actor, order, key === null ? null : { key, fingerprint: termsFingerprint(order) });
}

export async function sendTask(hub: Hub, actor: Actor, { input, ...terms }: SendTask): Promise<Task> {
  requireHirer(actor, 'tasks:send');
  if (terms.type === undefined && terms.agent_id === undefined && !terms.mandate) {
    throw invalidField('type', 'Give the skill that you need, or name the agent with agent_id.');
  }
  return (await placeOrder(hub, actor, { ...terms, message: { parts: toParts(input) } })).task;
}
