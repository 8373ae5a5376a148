import type { Webhook } from '@a2a-hub/contracts/webhooks';
import type { ReactNode } from 'react';
import { path } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { To } from '../../ui/links.tsx';
import { Tag, Tags } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ApiRows } from '../../ui/Rows.tsx';
import { Status } from '../../ui/Status.tsx';
import { Deliveries } from './Deliveries.tsx';
import { WebhookDialog } from './WebhookDialog.tsx';

export function webhookState({ enabled, failing }: Webhook): ReactNode {
  return enabled && failing ? <Tag tone="bad">{t('Failing')}</Tag> : <Status of={enabled ? 'active' : 'disabled'} />;
}

export function webhookEvents({ events }: Webhook): ReactNode {
  return <Tags of={events.map((type) => (type === '*' ? t('All events') : type))} />;
}

export default function Webhooks(): ReactNode {
  const { can, isOperator } = useSession();
  return (
    <Page
      title={t('Webhooks')}
      about={t('The hub posts signed events to your server, and tries again when it fails.')}
      actions={(isOperator || can('admin')) && <WebhookDialog />}
    >
      <Section>
        <ApiRows<Webhook>
          live
          route="/webhooks"
          empty={t('No webhooks yet.')}
          rowKey={(row) => row.webhook_id}
          columns={[
            [t('Address'), (row) => <To to={path`/webhooks/${row.webhook_id}`}>{row.url}</To>, 'text'],
            [t('Events'), webhookEvents, 'text'],
            [t('Status'), webhookState, 'number'],
          ]}
        />
      </Section>
      <Deliveries />
    </Page>
  );
}
