import type { Opening, OpeningStep } from '@a2a-hub/contracts/opening';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { ButtonTo, To } from '../../ui/links.tsx';
import { Tag } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';
import { Rows } from '../../ui/Rows.tsx';

/** Each step's name, and the screen on which it is done, where there is one. */
const STEPS: Record<OpeningStep['step'], [name: string, screen?: string]> = {
  tenant: [t('First tenant'), '/tenants'],
  agent: [t('First agent'), '/listings'],
  credit: [t('First credit'), '/tenants'],
  task: [t('First task')],
  address: [t('Public address')],
  name: [t('Name')],
  logo: [t('Logo')],
  terms: [t('Terms of service')],
  sign_up: [t('Sign-up')],
  mail: [t('Outgoing mail')],
  review: [t('Review of listings'), '/moderation'],
  invoices: [t('Invoices'), '/invoices'],
  payments: [t('Payments'), '/books'],
};

const STATUSES: Record<OpeningStep['status'], ReactNode> = {
  done: <Tag tone="good">{t('Completed')}</Tag>,
  to_do: <Tag tone="warn">{t('To do')}</Tag>,
  advised: <Tag>{t('Advised')}</Tag>,
};

/** Each read asks Stripe, so it is not repeated on every return to the window. */
export function useOpening(): UseQueryResult<Opening> {
  return useApi<Opening>('/admin/opening', {}, { refetchOnWindowFocus: false });
}

function nameOf({ step }: OpeningStep): ReactNode {
  const [name, screen] = STEPS[step];
  return screen ? <To to={screen}>{name}</To> : name;
}

export function Steps({ of }: { of: OpeningStep[] }): ReactNode {
  return (
    <Rows
      rows={of}
      rowKey={(row) => row.step}
      columns={[
        [t('Step'), nameOf],
        [t('Status'), (row) => STATUSES[row.status]],
        [t('Details'), (row) => worded({ message: row.detail, why: row.why }), 'text'],
      ]}
    />
  );
}

/** Shows the operator the first steps until they are taken, and then how much is left before opening. */
export default function NextSteps(): ReactNode {
  const opening = useOpening().data;
  if (!opening) return null;
  const whole = <ButtonTo look="small" to="/opening" label={t('See the whole checklist')} />;
  if (opening.first_steps.some(({ status }) => status === 'to_do')) {
    return (
      <Section title={t('Next steps')} actions={whole}>
        <Steps of={opening.first_steps} />
      </Section>
    );
  }
  const left = opening.before_opening.filter(({ status }) => status === 'to_do').map(({ step }) => STEPS[step][0]);
  return !opening.ready && <Section title={t('Before you open')} about={left.join(' · ')} actions={whole} />;
}
