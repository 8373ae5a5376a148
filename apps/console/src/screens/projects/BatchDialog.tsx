import type { BatchQuote } from '@a2a-hub/contracts/batches';
import { readFileAddress } from '@a2a-hub/contracts/file-parts';
import type { Project } from '@a2a-hub/contracts/projects';
import { type ReactNode, useState } from 'react';
import { path, post } from '../../api/client.ts';
import { fieldRefusal } from '../../api/problem.ts';
import { money, number } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Dialog } from '../../ui/Dialog.tsx';
import { AmountField, CheckField, FieldRow, given, TextField } from '../../ui/fields.tsx';
import { chosenFiles, FileField } from '../../ui/FileField.tsx';
import { Form } from '../../ui/Form.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { BLANK_CHECK, CheckFields, checkOf, withJudge } from '../checks/CheckFields.tsx';
import { AgentsField } from '../keys/AgentsField.tsx';

const BLANK = {
  agents: [] as string[],
  agentSearch: '',
  rows: '',
  budget: '',
  concurrency: '',
  instant: false as boolean,
  ...BLANK_CHECK,
};

function requestOf(values: typeof BLANK, currency: string): object {
  const [agent_id] = values.agents;
  if (!agent_id) throw fieldRefusal('agents', t('Pick the agent from the list, or clear the search.'));
  const [address = ''] = chosenFiles(values.rows, 'rows');
  const amount = given(values.budget);
  return {
    agent_id,
    file_id: readFileAddress(address)?.fileId,
    budget: amount && { amount: withJudge(amount, values), currency },
    concurrency: given(values.concurrency),
    check: checkOf(values),
    acceptance: values.instant || values.checked ? 'instant' : 'review',
  };
}

function Quoted({ quote, project }: { quote: BatchQuote; project: Project }): ReactNode {
  const { total, max_cost, needs_approval } = quote;
  const isShort = Number(max_cost.amount) > Number(project.remaining);
  return (
    <Notice tone={isShort ? 'warn' : 'good'}>
      {t('Rows: {{rows}}. They can cost at most {{amount}}.', {
        rows: number(total),
        amount: money(max_cost.amount, max_cost.currency),
      })}{' '}
      {isShort && t('That is more than the project has left, so some may be skipped.')}{' '}
      {needs_approval && t('The batch will wait for approval.')}
    </Notice>
  );
}

/** The first click checks the rows and shows their cost, and the second starts them. Any edit goes back to the first. */
function BatchForm({ project, close }: { project: Project; close: () => void }): ReactNode {
  const { project_id, budget } = project;
  const [checked, setChecked] = useState<{ values: string; quote: BatchQuote }>();
  const quoteFor = (values: typeof BLANK): BatchQuote | undefined =>
    checked?.values === JSON.stringify(values) ? checked.quote : undefined;
  async function submit(values: typeof BLANK): Promise<void> {
    const request = requestOf(values, budget.currency);
    if (quoteFor(values)) return post(path`/projects/${project_id}/tasks`, request).then(close);
    setChecked({ values: JSON.stringify(values), quote: await post('/batches/quote', { ...request, project_id }) });
  }
  return (
    <Form
      initial={BLANK}
      submit={submit}
      onCancel={close}
      label={(values) => (quoteFor(values) ? t('Start the batch') : t('Check the rows'))}
    >
      {(values) => (
        <>
          <AgentsField name="agents" searchName="agentSearch" label={t('Agent')} most={1} />
          <FileField
            required
            name="rows"
            path="rows"
            accept=".csv,.tsv,.txt,.jsonl,.ndjson"
            label={t('Rows')}
            description={t('CSV with a header, or JSON Lines.')}
          />
          <FieldRow>
            <AmountField name="budget" label={t('Budget of each task')} />
            <TextField name="concurrency" inputMode="numeric" label={t('Tasks at once')} />
          </FieldRow>
          <CheckFields />
          {!values.checked && <CheckField name="instant" label={t('Pay on delivery, without reviewing first')} />}
          {quoteFor(values) && <Quoted quote={checked!.quote} project={project} />}
        </>
      )}
    </Form>
  );
}

export function BatchDialog({ project }: { project: Project }): ReactNode {
  return (
    <Dialog look="small" label={t('Upload a batch')}>
      {(close) => <BatchForm project={project} close={close} />}
    </Dialog>
  );
}
