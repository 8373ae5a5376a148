import { isPendingApproval } from '@a2a-hub/contracts/approvals';
import type { Money } from '@a2a-hub/contracts/money';
import type { Task } from '@a2a-hub/contracts/tasks';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { Refusal } from '../../api/problem.ts';
import { useSession } from '../../api/session.ts';
import { money, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Action, announce } from '../../ui/Action.tsx';
import { NoteDialog } from '../../ui/NoteDialog.tsx';
import { Notice } from '../../ui/Notice.tsx';

/** The buttons approve the amount on the screen, and no more. */
export function Decision({ taskId, asked }: { taskId: string; asked: Money }): ReactNode {
  const route = path`/tasks/${taskId}`;
  async function approve(): Promise<void> {
    const asksAgain = await post<Task>(`${route}/approve`, { amount: asked.amount }).then(
      isPendingApproval,
      (error: unknown) => {
        if (error instanceof Refusal && error.problem.code === 'charge_changed') return true;
        throw error;
      },
    );
    if (asksAgain) announce(t('The price has risen, and nothing was approved. Check the new amount.'), 'plain');
    else announce(t('Spending approved'));
  }
  return (
    useSession().can('billing') && (
      <>
        <NoteDialog optional label={t('Decline')} route={`${route}/decline`} field={['reason', t('Reason')]} />
        <Action
          look="main"
          label={t('Approve {{amount}}', { amount: money(asked.amount, asked.currency) })}
          run={approve}
        />
      </>
    )
  );
}

export function AwaitingApproval({ task }: { task: Task }): ReactNode {
  const { amount, currency } = task.approval!;
  return (
    <Notice
      tone="warn"
      title={t('Awaiting approval')}
      actions={<Decision taskId={task.task_id} asked={{ amount, currency }} />}
    >
      {t('It can cost up to {{amount}}, and ends on {{time}} unless that is approved.', {
        amount: money(amount, currency),
        time: time(task.deadline),
      })}
    </Notice>
  );
}
