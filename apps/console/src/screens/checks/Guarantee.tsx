import type { Agent, ChangedAgent } from '@a2a-hub/contracts/agents';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { patch, path } from '../../api/client.ts';
import { fieldRefusal } from '../../api/problem.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { CheckField, given } from '../../ui/fields.tsx';
import { Section } from '../../ui/Page.tsx';
import { AgentsField } from '../keys/AgentsField.tsx';
import { revealWarnings } from '../listing/changes.tsx';
import { GuaranteedChecks } from './GuaranteedChecks.tsx';

function EditGuarantee({ agent: { agent_id, guarantee } }: { agent: Agent }): ReactNode {
  const initial = { schema: guarantee?.schema ?? false, judges: guarantee?.judges ?? [], typed: '' };
  async function save({ typed, ...changed }: typeof initial): Promise<ChangedAgent> {
    if (given(typed)) throw fieldRefusal('', t('Pick the judge from the list, or clear what you typed.'));
    return patch(path`/agents/${agent_id}`, { guarantee: changed });
  }
  return (
    <FormDialog
      look="small"
      label={t('Change the guarantee')}
      confirm={t('Save')}
      done={t('Saved.')}
      initial={initial}
      submit={save}
      reveal={revealWarnings}
    >
      <CheckField name="schema" label={t("Any requester's JSON Schema")} />
      <AgentsField name="judges" searchName="typed" label={t('Judges that you trust')} />
    </FormDialog>
  );
}

/** For the listing's owner. */
export function Guarantee({ agent, editable }: { agent: Agent; editable: boolean }): ReactNode {
  return (
    <Section
      title={t('Guarantee')}
      about={t(
        'Your agent redoes output that fails one of these checks. If it still fails, it is neither shown nor paid for.',
      )}
      actions={editable && <EditGuarantee agent={agent} />}
    >
      {agent.guarantee ? <GuaranteedChecks of={agent.guarantee} /> : <Text c="dimmed">{t('No guarantee')}</Text>}
    </Section>
  );
}
