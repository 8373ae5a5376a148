import type { StripeCheckup } from '@a2a-hub/contracts/payments';
import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { Loaded } from '../../ui/Loaded.tsx';
import { Tag } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';
import { Rows } from '../../ui/Rows.tsx';

type Finding = StripeCheckup['findings'][number];

const CHECKS: Record<Finding['check'], string> = {
  key: t('Secret key'),
  webhook: t('Webhook endpoint'),
  connect: 'Connect',
  payouts: t('Payout schedule'),
  currencies: t('Settlement currencies'),
  balance: t('Stripe balance'),
  margin: t('Margin'),
};

const VERDICTS: Record<Finding['status'], ReactNode> = {
  ok: <Tag tone="good">{t('Passed')}</Tag>,
  warning: <Tag tone="warn">{t('Worth a look')}</Tag>,
  problem: <Tag tone="bad">{t('Needs mending')}</Tag>,
};

export function StripeAccount(): ReactNode {
  const checkup = useApi<StripeCheckup>('/admin/stripe/checkup', {}, { refetchOnWindowFocus: false });
  const again = (
    <Button variant="default" size="xs" loading={checkup.isFetching} onClick={() => void checkup.refetch()}>
      {t('Ask Stripe again')}
    </Button>
  );
  return (
    <Section title={t('Stripe account')} actions={again}>
      <Loaded query={checkup}>
        {({ findings }) => (
          <Rows
            rows={findings}
            rowKey={(row) => row.check}
            columns={[
              [t('Check'), (row) => CHECKS[row.check]],
              [t('Status'), (row) => VERDICTS[row.status]],
              [t('Details'), (row) => worded({ message: row.detail, why: row.why }), 'text'],
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
