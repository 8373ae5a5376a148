import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { LongField } from '../../ui/fields.tsx';

export function ReportAgent({ agentId }: { agentId: string }): ReactNode {
  return (
    <FormDialog
      label={t('Report this agent')}
      about={t("The hub's operator reads your report. The agent's owner does not.")}
      confirm={t('Send the report')}
      done={t('The operator has your report.')}
      initial={{ reason: '' }}
      submit={(body) => post(path`/agents/${agentId}/reports`, body)}
    >
      <LongField name="reason" label={t('What is wrong?')} rows={4} required />
    </FormDialog>
  );
}
