import type { Agent } from '@a2a-hub/contracts/agents';
import { isPendingApproval } from '@a2a-hub/contracts/approvals';
import { textOf } from '@a2a-hub/contracts/content';
import type { FoundAgent } from '@a2a-hub/contracts/discovery';
import type { Settlement } from '@a2a-hub/contracts/settlements';
import { hasEnded, needsRequester, type Task } from '@a2a-hub/contracts/tasks';

/** An assistant pays for every word that it reads, so these views hold only what it needs for its next step. */
export function agentSummary(agent: Agent): object {
  const { agent_id, name, description, skills, pricing, input_schema } = agent;
  const typical_cost = pricing.model === 'offer' ? null : agent.typical_cost;
  const { reputation, is_new, review_count, mean_rating } = agent;
  const wanted = agent.forward_headers.length > 0 ? agent.forward_headers : undefined;
  const standing = { reputation, is_new, review_count, mean_rating };
  return {
    agent_id,
    name,
    description,
    skills: skills.slice(0, 10),
    pricing,
    typical_cost,
    input_schema,
    forward_headers: wanted,
    ...standing,
    guarantee: agent.guarantee ?? undefined,
    pass_rate: agent.pass_rate ?? undefined,
  };
}

export function foundSummary(agent: FoundAgent): object {
  const { quality, confidence } = agent.match;
  return { ...agentSummary(agent), ...(quality && { match: { quality, confidence } }) };
}

export function searchAdvice(found: FoundAgent[]): string | undefined {
  if (found.length === 0 || found.some(({ match }) => match.quality === null || match.quality === 'good'))
    return undefined;
  return 'None of these is a good match. Read their descriptions, and ask the user before hiring one.';
}

function nextStep({ approval, status, settlement, accept_by, offer }: Task): string | undefined {
  if (isPendingApproval({ approval }))
    return 'A person has to approve its cost. Tell the user, then call get_task to wait.';
  if (offer?.status === 'open')
    return 'The agent has made an offer. Ask the user, then call accept_offer or decline_offer.';
  if (needsRequester(status)) return 'The agent is waiting. Reply with answer_task, or stop with cancel_task.';
  if (!hasEnded(status)) return 'The agent is still working. Call get_task to wait on; do not hire again.';
  if (settlement?.status !== 'awaiting_acceptance') return undefined;
  return `Check the output, then call accept_task or dispute_task. It is paid by itself at ${accept_by}.`;
}

function settlementSummary({ status, amount, currency, unit_usage, trial, refunded_amount }: Settlement): object {
  const refunded = Number(refunded_amount) > 0 && { refunded_amount };
  return { status, amount, currency, ...(unit_usage && { unit_usage }), ...(trial && { trial }), ...refunded };
}

export function taskSummary(task: Task): object {
  const { task_id, context_id, status, executor_id, output, error, status_message, settlement } = task;
  return {
    task_id,
    context_id,
    status,
    agent_id: executor_id,
    output,
    ...(task.project_id && { project_id: task.project_id }),
    ...(task.approval && { approval: task.approval }),
    ...(task.offer && { offer: task.offer }),
    ...(needsRequester(status) &&
      task.offer?.status !== 'open' &&
      !isPendingApproval(task) && { question: textOf(status_message?.parts ?? []) }),
    ...(error && { error }),
    ...(task.check && { check: { status: task.check.status, reason: task.check.reason, cost: task.check.cost } }),
    settlement: settlement && settlementSummary(settlement),
    next: nextStep(task),
  };
}
