import type { Replayed, Webhook, WebhookDelivery, WebhookSecret } from '@a2a-hub/contracts/webhooks';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { patch, path, post, remove } from '../../api/client.ts';
import { LIVE_MS, useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Action, announce } from '../../ui/Action.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { LoadedPage, Page, Section } from '../../ui/Page.tsx';
import { OverlapField } from '../keys/Keys.tsx';
import { answerTo, Deliveries } from './Deliveries.tsx';
import { revealSecret, WebhookDialog } from './WebhookDialog.tsx';
import { webhookEvents, webhookState } from './Webhooks.tsx';

const back = { to: '/webhooks', label: t('Webhooks') };
const DISABLED = {
  owner: t('You turned it off.'),
  gone: t('It answered 410 Gone.'),
  failing: t('Nothing got through for five days.'),
};

function Changes({ webhook, route }: { webhook: Webhook; route: string }): ReactNode {
  const navigate = useNavigate();
  const { enabled } = webhook;
  return (
    <>
      <WebhookDialog webhook={webhook} />
      <Action label={enabled ? t('Disable') : t('Enable')} run={() => patch(route, { enabled: !enabled })} />
      <FormDialog
        label={t('Replace the secret')}
        initial={{ overlap_seconds: '86400' }}
        submit={(values) => post<WebhookSecret>(`${route}/secret`, { overlap_seconds: Number(values.overlap_seconds) })}
        reveal={revealSecret}
      >
        <OverlapField />
      </FormDialog>
      <FormDialog
        danger
        label={t('Delete')}
        about={t('No more events are sent to this address. This cannot be undone.')}
        // Leaves before the screen is read again, which would now be refused.
        submit={() => remove(route).then(() => navigate(back.to, { flushSync: true }))}
      />
    </>
  );
}

async function sendTest(route: string): Promise<void> {
  const { status, attempts } = await post<WebhookDelivery>(`${route}/test`);
  const answer = answerTo(attempts.at(-1));
  if (status === 'delivered') announce(t('The test arrived: {{answer}}', { answer }));
  else announce(t('The test failed: {{answer}}', { answer }), 'bad');
}

async function replayFailed(route: string): Promise<void> {
  const { replayed } = await post<Replayed>(`${route}/replay`);
  if (replayed > 0) announce(t('Queued for delivery: {{replayed, number}}', { replayed }));
  else announce(t('No event has failed, so nothing was sent. Tests are not replayed.'), 'plain');
}

export default function WebhookScreen(): ReactNode {
  const { id } = useParams();
  const route = path`/webhooks/${id}`;
  const { can, isOperator } = useSession();
  const isAdmin = isOperator || can('admin');
  const sending = (
    <>
      <Action look="small" label={t('Send a test')} run={() => sendTest(route)} />
      <Action look="small" label={t('Replay all that failed')} run={() => replayFailed(route)} />
    </>
  );
  return (
    <LoadedPage title={t('Webhook')} back={back} query={useApi<Webhook>(route, {}, { refetchInterval: LIVE_MS })}>
      {(webhook) => (
        <Page
          title={webhook.description || t('Webhook')}
          back={back}
          badges={webhookState(webhook)}
          actions={isAdmin && <Changes webhook={webhook} route={route} />}
        >
          <Section>
            <Facts
              of={[
                [t('Address'), webhook.url],
                [t('Events'), webhookEvents(webhook)],
                [t('Disabled'), webhook.disabled_reason && DISABLED[webhook.disabled_reason]],
                [t('Failing since'), webhook.failing_since && time(webhook.failing_since)],
                [t('Created'), time(webhook.created_at)],
              ]}
            />
          </Section>
          <Deliveries webhookId={id} actions={isAdmin && sending} />
        </Page>
      )}
    </LoadedPage>
  );
}
