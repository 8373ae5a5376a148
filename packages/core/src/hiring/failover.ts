import type { TaskError } from '@a2a-hub/contracts/tasks';
import { HubError } from '../platform/errors.ts';
import type { Hub } from '../platform/hub.ts';
import { TrialTaken } from '../pricing/index.ts';
import { type Draft, dueBy, failOver, loadMessage, type Offer, REQUEST_SEQ } from '../tasks/index.ts';
import { withCheckOf } from './judges.ts';
import { needOfTask, wishOf } from './need.ts';
import { candidatesFor, type Need, offerFrom, rulesOutAgent } from './offers.ts';
import { openPurse, type Purse } from './purse.ts';

/** A task is offered to at most this many agents. */
export const MAX_AGENTS_PER_TASK = 5;

type Wish = ReturnType<typeof wishOf>;

async function nextOffer(
  hub: Hub,
  { task, attempt, now }: Draft,
  unfunded: string[],
  purse: Purse,
): Promise<Offer | null> {
  const { matching } = task;
  if (!matching || task.heard || dueBy({ task, attempt }) <= now) return null;
  try {
    const terms = await needOfTask(hub, task);
    const replaced = matching.exclude.length - (terms.parent?.ancestorAgents.length ?? 0);
    if (replaced + 1 >= MAX_AGENTS_PER_TASK) return null;
    // A search by skill needs the request, which can be large, only once it has found someone.
    const readWish = async (): Promise<Wish> =>
      wishOf((await loadMessage(hub, task.id, REQUEST_SEQ))?.parts, matching.skill);
    let wish = matching.skill === null ? await readWish() : undefined;
    const need: Need = await withCheckOf(hub, { ...terms, ...wish }, task);
    const exclude = [...matching.exclude, attempt.agent_id, ...unfunded];
    for await (const listing of candidatesFor(hub, need, { exclude })) {
      wish ??= await readWish();
      const offer = await offerFrom(hub, { ...need, ...wish }, listing).catch((error: unknown) => {
        if (rulesOutAgent(error)) return null;
        throw error;
      });
      if (offer && purse.mayCover(offer)) return offer;
    }
  } catch (error) {
    // The parent or the project has ended, so the task is about to be canceled anyway, or no judge can be paid.
    if (!(error instanceof HubError) || error.status >= 500) throw error;
  }
  return null;
}

/** Moves the task to the next best agent, if the hub chose this one and another fits. False leaves the draft as it is. */
export type TryFailover = (draft: Draft, outcome: 'failed' | 'rejected', error: TaskError) => Promise<boolean>;

/** Runs a change that may fail over. When its commit finds that the next agent cannot be paid, it runs again without it. */
export async function withFailover<Result>(
  hub: Hub,
  change: (tryFailover: TryFailover) => Promise<Result>,
): Promise<Result> {
  const unfunded: string[] = [];
  const purse = openPurse();
  for (;;) {
    let offered: Offer | undefined;
    try {
      return await change(async (draft, outcome, error) => {
        const offer = await nextOffer(hub, draft, unfunded, purse);
        offered = offer ?? undefined;
        if (offer) failOver(draft, outcome, error, offer);
        return offer !== null;
      });
    } catch (error) {
      if (error instanceof TrialTaken) continue;
      if (offered === undefined || !rulesOutAgent(error)) throw error;
      unfunded.push(offered.listing.id);
      purse.noteRefusal(offered, error);
    }
  }
}
