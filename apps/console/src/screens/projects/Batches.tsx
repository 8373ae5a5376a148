import { isPendingApproval } from '@a2a-hub/contracts/approvals';
import type { Batch } from '@a2a-hub/contracts/batches';
import type { Project } from '@a2a-hub/contracts/projects';
import { Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { money, number, time } from '../../language/format.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { ExportCsv } from '../../ui/download.tsx';
import { AgentLink, To } from '../../ui/links.tsx';
import { Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';
import { BatchDialog } from './BatchDialog.tsx';

/** How often a project's figures are read again. */
export const WATCH_MS = 2000;

function Standing({ batch }: { batch: Batch }): ReactNode {
  const { total, completed, failed, skipped, error } = batch;
  const counts = {
    total: number(total),
    completed: number(completed),
    failed: number(failed),
    skipped: number(skipped),
  };
  return (
    <Stack gap={4} miw={160}>
      <Progress
        size="sm"
        aria-label={t('Progress')}
        value={Math.floor((100 * (completed + failed + skipped)) / total)}
      />
      <Text size="xs">{t('{{completed}} of {{total}} completed, {{failed}} failed, {{skipped}} skipped', counts)}</Text>
      {isPendingApproval(batch) && <To to="/approvals">{t('Awaiting approval')}</To>}
      {error && (
        <Text size="xs" c="dimmed">
          {worded(error)}
        </Text>
      )}
    </Stack>
  );
}

function BatchActions({ batch, mayHire }: { batch: Batch; mayHire: boolean }): ReactNode {
  const { batch_id, status, total, completed } = batch;
  const route = path`/batches/${batch_id}`;
  return (
    <>
      <ExportCsv name={batch_id} route={`${route}/results`} query={{}} />
      {mayHire && status === 'ended' && completed < total && (
        <FormDialog
          look="small"
          label={t('Retry')}
          about={t(
            "The rows that did not complete are sent again, at today's price and within the same budget for each.",
          )}
          submit={() => post(`${route}/retry`)}
        />
      )}
      {mayHire && status === 'running' && (
        <FormDialog
          danger
          look="small"
          label={t('Stop')}
          about={t('Its open tasks are canceled, and the other rows are skipped.')}
          submit={() => post(`${route}/cancel`)}
        />
      )}
    </>
  );
}

export function Batches({ project }: { project: Project }): ReactNode {
  const mayHire = useSession().can('tasks:send') && project.status === 'open';
  return (
    <Section title={t('Batches')} actions={mayHire && <BatchDialog project={project} />}>
      <ApiRows<Batch>
        live
        route="/batches"
        query={{ project_id: project.project_id }}
        empty={t('A batch sends a task for each row of a file.')}
        rowKey={(batch) => batch.batch_id}
        columns={[
          [t('Created'), (batch) => time(batch.created_at), 'text'],
          [t('Agent'), ({ agent_id, type }) => (agent_id ? <AgentLink id={agent_id} /> : type), 'text'],
          [t('Progress'), (batch) => <Standing batch={batch} />, 'text'],
          [t('Amount'), ({ amount, max_cost }) => money(amount, max_cost.currency), 'number'],
          actionsColumn((batch) => <BatchActions batch={batch} mayHire={mayHire} />),
        ]}
      />
    </Section>
  );
}
