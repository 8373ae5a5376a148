import type { Agent } from '@a2a-hub/contracts/agents';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { t } from '../../language/translate.ts';
import { Action, type Look } from '../../ui/Action.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { LongField } from '../../ui/fields.tsx';

/** The operator's two answers to a listing. Each names what was on the screen, so that no unread change gets through. */
export function Verdict({ agent, look }: { agent: Agent } & Pick<Look, 'look'>): ReactNode {
  const { status, digest } = agent.listing_review ?? {};
  const route = path`/agents/${agent.agent_id}`;
  if (!status || status === 'approved') return null;
  return (
    <>
      <Action
        look={look}
        label={t('Approve')}
        done={t('The listing is approved.')}
        run={() => post(`${route}/approval`, { digest })}
      />
      {status === 'pending' && (
        <FormDialog
          danger
          look={look}
          label={t('Reject')}
          about={t('Its owner reads your reason, and can change the listing to have it reviewed again.')}
          initial={{ reason: '' }}
          submit={({ reason }) => post(`${route}/rejection`, { reason, digest })}
        >
          <LongField name="reason" label={t('Reason')} rows={4} required />
        </FormDialog>
      )}
    </>
  );
}
