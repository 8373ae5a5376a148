import { formatAmount } from '@a2a-hub/contracts/decimal';
import { say } from '@a2a-hub/contracts/reasons';
import type { Listing } from '../agents/index.ts';
import { HubError } from '../platform/errors.ts';
import type { CheckFunding } from '../tasks/index.ts';

/** A check, before the agent is chosen. */
export interface CheckPlan extends Omit<CheckFunding, 'covers'> {
  hasSchema: boolean;
  judgeOwnerId: string | null;
}

/** A guarantee covers no judge that a party owns: the requester's would show it the output, and the seller's would pass anything. */
export function checkFor(plan: CheckPlan, requesterId: string, { tenantId, version }: Listing): CheckFunding {
  const { guarantee } = version;
  const isNamed = plan.judgeId !== null && guarantee?.judges.includes(plan.judgeId) === true;
  const isImpartial = plan.judgeOwnerId !== requesterId && plan.judgeOwnerId !== tenantId;
  return { ...plan, covers: { schema: plan.hasSchema && guarantee?.schema === true, judge: isNamed && isImpartial } };
}

export function judgeTakesBudget(plan: CheckPlan, currency: string, members: { required?: string } = {}): HubError {
  const { reserveMicros, agentBudgetMicros, redos } = plan;
  const [amount, budget] = [formatAmount(reserveMicros), formatAmount(reserveMicros + agentBudgetMicros)];
  const said = say('judge_takes_budget', { amount, currency, tries: redos + 1, budget });
  return new HubError('budget_too_low', said, { ...members, currency, errors: [{ path: 'budget', ...said }] });
}
