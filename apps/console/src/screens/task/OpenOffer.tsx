import type { TaskOffer } from '@a2a-hub/contracts/offers';
import type { Task } from '@a2a-hub/contracts/tasks';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { isZero, money, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { Notice } from '../../ui/Notice.tsx';

export function offerTerms({ amount, currency, deadline }: Omit<TaskOffer, 'note'>): string {
  const terms = [
    amount && t('Total price: {{amount}}.', { amount: money(amount, currency) }),
    deadline && t('New deadline: {{time}}.', { time: time(deadline) }),
  ];
  return terms.filter(Boolean).join(' ');
}

export function OpenOffer({ task, offer, mayAnswer }: { task: Task; offer: TaskOffer; mayAnswer: boolean }): ReactNode {
  const { offer_id, amount, currency, note } = offer;
  const { settlement, budget } = task;
  const answer = (verdict: string) => (): Promise<Task> =>
    post(path`/tasks/${task.task_id}/offer/${verdict}`, { offer_id });
  const hasPrice = task.attempts.at(-1)?.pricing.model !== 'offer' || settlement?.agreed || settlement?.trial;
  const isAbove = !isZero(budget.amount) && budget.currency === currency && Number(amount) > Number(budget.amount);
  const label = amount ? t('Accept the offer of {{amount}}', { amount: money(amount, currency) }) : t('Give more time');
  const actions = mayAnswer && (
    <>
      <Action label={t('Decline the offer')} run={answer('decline')} />
      <Action look="main" label={label} run={answer('accept')} />
    </>
  );
  return (
    <Notice tone="warn" title={t('The agent made an offer')} actions={actions}>
      <b>{offerTerms(offer)}</b>{' '}
      {isAbove && `${t('That is more than the budget of {{amount}}.', { amount: money(budget.amount, currency) })} `}
      {hasPrice
        ? t('If it is declined, the task goes on at its old terms.')
        : t('If it is declined, the task ends and costs nothing.')}
      {note && <div className="prose">{t('The agent adds: {{note}}', { note })}</div>}
    </Notice>
  );
}
