/** What every transition has to know of a task's check. `verdicts.ts` has the check's own transitions. */
import type { JsonSchema } from '@a2a-hub/contracts/agents';
import { say } from '@a2a-hub/contracts/reasons';
import type { TaskError } from '@a2a-hub/contracts/tasks';
import { refusalError, type SpendCap } from '../../pricing/index.ts';
import { type Draft, invalidState } from './draft.ts';
import type { CheckState, TaskRow, TaskState } from './state.ts';

export interface StoredCheckTerms {
  schema?: JsonSchema | undefined;
  criteria?: unknown;
}

/** A check, on the terms on which one agent would be put to it. */
export interface CheckFunding extends Pick<CheckState, 'covers' | 'redos'> {
  terms: string;
  judgeId: string | null;
  perTryMicros: bigint;
  /** The most that the judge can cost over this agent's tries. */
  reserveMicros: bigint;
  /** The limits that the judge's charges count against. */
  caps: SpendCap[];
  /** What the judge leaves of the budget. */
  agentBudgetMicros: bigint;
}

export function checkTermsOf({ check_terms }: Pick<TaskRow, 'check_terms'>): StoredCheckTerms {
  return check_terms === null ? {} : (JSON.parse(check_terms) as StoredCheckTerms);
}

export function isGuaranteed(check: Pick<CheckState, 'covers'> | null | undefined): boolean {
  return check != null && (check.covers.schema || check.covers.judge);
}

/** The agent has delivered, and the task waits for the verdict. */
export function awaitsVerdict({ task }: Pick<TaskState, 'task'>): boolean {
  return task.check_state?.held != null;
}

export function refuseWhileChecked(state: TaskState): void {
  if (awaitsVerdict(state)) throw invalidState(say('being_checked'));
}

/** The requester's whole budget: the agent's part and the judge's. */
export function wholeBudgetMicros({ budget_micros, check_state }: TaskRow): bigint {
  return check_state ? budget_micros + BigInt(check_state.aside_micros) : budget_micros;
}

export function changeCheck({ task }: Draft, changes: Partial<CheckState>): void {
  task.check_state = { ...task.check_state!, ...changes };
}

/** Gives this much of the judge's reserve, or all of it, back to the limits that counted it. */
export function releaseReserve(draft: Draft, mostMicros = Infinity): void {
  const { reserved_micros, counter_keys } = draft.task.check_state!;
  const micros = Math.min(reserved_micros, mostMicros);
  if (micros === 0) return;
  draft.counters.push(...counter_keys.map((key) => ({ key, delta: BigInt(-micros) })));
  changeCheck(draft, { reserved_micros: reserved_micros - micros });
}

/** Begins the check for the draft's agent, and counts the most that its judge can cost against the requester's limits. */
export function fundCheck(draft: Draft, funding: CheckFunding): void {
  const { task } = draft;
  const { covers, redos, reserveMicros, caps } = funding;
  const earlier = task.check_state;
  const asideMicros = earlier ? wholeBudgetMicros(task) - funding.agentBudgetMicros : reserveMicros;
  if (earlier) releaseReserve(draft);
  task.budget_micros = funding.agentBudgetMicros;
  task.check_terms = funding.terms;
  task.check_state = {
    status: 'pending',
    reason: null,
    concealed: false,
    judge_id: funding.judgeId,
    redos,
    covers,
    tries: earlier?.tries ?? 0,
    failures: 0,
    held: null,
    judge_task_ids: earlier?.judge_task_ids ?? [],
    aside_micros: Number(asideMicros),
    per_try_micros: Number(funding.perTryMicros),
    reserved_micros: Number(reserveMicros),
    counter_keys: caps.map(({ key }) => key),
    spent_micros: earlier?.spent_micros ?? 0,
  };
  for (const { key, capMicros, refusal } of caps) {
    draft.counters.push({ key, delta: reserveMicros, cap: capMicros });
    draft.refusals.set(key, () => refusalError(refusal()));
  }
}

/** For a task that ends: no judge will be hired any more. */
export function closeCheck(draft: Draft): void {
  releaseReserve(draft);
  changeCheck(draft, { held: null });
}

/**
 * The error as it is stored. A sealed judge, and an agent that was told why its try failed, can quote what the requester
 * may not see, so only the hub's own words are kept of theirs.
 */
export function shownError({ task }: TaskState, error: TaskError): TaskError {
  if (task.judging !== 'sealed' && !task.check_state?.concealed) return error;
  const quotesNobody = error.why && Object.values(error.why.values).every((value) => typeof value === 'number');
  return quotesNobody ? error : { code: error.code, ...say('words_withheld') };
}
