import type { Agent } from '@a2a-hub/contracts/agents';
import { textOf } from '@a2a-hub/contracts/content';
import { hasEnded, needsRequester, type Task } from '@a2a-hub/contracts/tasks';

/** An assistant pays for every word that it reads, so these views hold only what it needs for its next step. */
export function agentSummary(agent: Agent): object {
  const { agent_id, name, description, skills, pricing, typical_cost, input_schema } = agent;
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
  };
}

function nextStep({ status, settlement, accept_by }: Task): string | undefined {
  if (needsRequester(status)) return 'The agent is waiting. Reply with answer_task, or stop with cancel_task.';
  if (!hasEnded(status)) return 'The agent is still working. Call get_task to wait on; do not hire again.';
  if (settlement?.status !== 'awaiting_acceptance') return undefined;
  return `Check the output, then call accept_task or dispute_task. It is paid by itself at ${accept_by}.`;
}

export function taskSummary(task: Task): object {
  const { task_id, context_id, status, executor_id, output, error, status_message, settlement } = task;
  return {
    task_id,
    context_id,
    status,
    agent_id: executor_id,
    output,
    ...(needsRequester(status) && { question: textOf(status_message?.parts ?? []) }),
    ...(error && { error }),
    settlement: settlement && { status: settlement.status, amount: settlement.amount, currency: settlement.currency },
    next: nextStep(task),
  };
}
