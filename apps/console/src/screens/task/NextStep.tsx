import type { Agent } from '@a2a-hub/contracts/agents';
import { isPendingApproval } from '@a2a-hub/contracts/approvals';
import type { Task } from '@a2a-hub/contracts/tasks';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { money, time } from '../../language/format.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { CheckField, LongField } from '../../ui/fields.tsx';
import { Form, useEnclosingForm } from '../../ui/Form.tsx';
import { NoteDialog } from '../../ui/NoteDialog.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';
import { Attachments, withAttachments } from '../agent/Attachments.tsx';
import { blankCredentials, CredentialFields, credentialsOf } from '../agent/Credentials.tsx';
import { jsonIn } from '../agent/InputFields.tsx';
import { AwaitingApproval } from '../approvals/Decision.tsx';
import { Paused } from '../disputes/PausedTimers.tsx';
import { cancelAsShown, CancelCost } from './CancelCost.tsx';
import { OpenOffer } from './OpenOffer.tsx';
import { Parts } from './Parts.tsx';

export function useIsRequester({ requester_id }: { requester_id: string }): boolean {
  const { tenantId, can } = useSession();
  return requester_id === tenantId && can('tasks:send');
}

export function CancelTask({ task }: { task: Task }): ReactNode {
  const { isOperator } = useSession();
  const mayCancel = useIsRequester(task) || isOperator;
  if (task.completed_at !== null || !mayCancel) return null;
  return (
    <FormDialog danger label={t('Cancel the task')} submit={() => cancelAsShown(task.task_id)}>
      <CancelCost taskId={task.task_id} />
    </FormDialog>
  );
}

/** Files alone are an answer too. */
function AnswerField(): ReactNode {
  return <LongField name="input" label={t('Your answer')} required={!useEnclosingForm().values.attachments} />;
}

function Question({ task }: { task: Task }): ReactNode {
  const headers = useApi<Agent>(path`/agents/${task.executor_id}`).data?.forward_headers ?? [];
  const answer = ({ input, asJson, ...values }: { input: string; asJson: boolean }): Promise<Task> =>
    post(path`/tasks/${task.task_id}/input`, {
      input: withAttachments(input.trim() ? (asJson ? jsonIn(input, 'input') : input) : undefined, values),
      credentials: credentialsOf(headers, values),
    });
  return (
    <Section
      title={task.status === 'auth_required' ? t('The agent asked for authorization') : t('The agent asked a question')}
    >
      <Parts of={task.status_message?.parts ?? []} />
      {useIsRequester(task) && (
        <Form
          key={task.status_message?.messageId}
          initial={{ ...blankCredentials(headers), input: '', attachments: '', asJson: false as boolean }}
          submit={answer}
          label={t('Send the answer')}
        >
          <AnswerField />
          <Attachments />
          <CheckField name="asJson" label={t('Write the input as JSON')} />
          <CredentialFields headers={headers} />
        </Form>
      )}
    </Section>
  );
}

function Acceptance({ task }: { task: Task }): ReactNode {
  const { amount, currency } = task.settlement!;
  const route = path`/tasks/${task.task_id}`;
  const note = task.acceptance_request?.note;
  const actions = useIsRequester(task) && (
    <>
      <NoteDialog
        label={t('Dispute')}
        about={t('The money stays held until the agent concedes or the operator rules.')}
        route={`${route}/dispute`}
        field={['reason', t('What is wrong with the result?')]}
      />
      <Action
        look="main"
        label={t('Accept and pay {{amount}}', { amount: money(amount, currency) })}
        run={() => post(`${route}/accept`, {}, { keep_dispute: true })}
      />
    </>
  );
  return (
    <Notice tone="warn" title={t('The result awaits acceptance')} actions={actions}>
      {t('Unless it is disputed, it is paid on {{time}}.', { time: time(task.accept_by) })}{' '}
      <Paused of={task.settlement!} />
      {note && <div className="prose">{t('The agent adds: {{note}}', { note })}</div>}
    </Notice>
  );
}

/** What the task waits for, or why it came to nothing. */
export function NextStep({ task }: { task: Task }): ReactNode {
  const isRequester = useIsRequester(task);
  if (isPendingApproval(task)) return <AwaitingApproval task={task} />;
  if (task.offer?.status === 'open') return <OpenOffer task={task} offer={task.offer} mayAnswer={isRequester} />;
  if (task.status === 'input_required' || task.status === 'auth_required') return <Question task={task} />;
  if (task.settlement?.status === 'awaiting_acceptance') return <Acceptance task={task} />;
  return (
    task.error && (
      <Notice tone="bad" title={t('The task did not complete')}>
        <div className="prose">{worded(task.error)}</div>
      </Notice>
    )
  );
}
