import type { DeliveryAttempt, WebhookDelivery, WebhookDeliveryDetail } from '@a2a-hub/contracts/webhooks';
import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { duration, NONE, time } from '../../language/format.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { Code, prettyJson } from '../../ui/Code.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { ChoiceFilter, Filters, useFilters } from '../../ui/Filters.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows, Rows } from '../../ui/Rows.tsx';
import { Status, statusOptions } from '../../ui/Status.tsx';

export function answerTo(attempt: DeliveryAttempt | undefined): string {
  if (!attempt) return NONE;
  return attempt.status_code === null
    ? worded({ message: attempt.error ?? '', why: attempt.why })
    : `HTTP ${attempt.status_code}`;
}

function Delivery({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useApi<WebhookDeliveryDetail>(path`/deliveries/${id}`)}>
      {({ url, attempts, next_attempt_at, payload }) => (
        <Stack>
          <Facts
            of={[
              ['ID', id],
              [t('Address'), url],
              [t('Next attempt'), next_attempt_at && time(next_attempt_at)],
            ]}
          />
          <Rows
            rows={attempts.map((attempt, index) => ({ ...attempt, index }))}
            rowKey={({ index }) => index}
            columns={[
              [t('Time'), ({ at }) => time(at, 'medium')],
              [t('Response'), answerTo, 'text'],
              [t('Took'), ({ duration_ms }) => duration(duration_ms), 'number'],
            ]}
          />
          <Code>{prettyJson(payload)}</Code>
        </Stack>
      )}
    </Loaded>
  );
}

export function Deliveries({ webhookId, actions }: { webhookId?: string; actions?: ReactNode }): ReactNode {
  const { can, isOperator } = useSession();
  return (
    <Section title={t('Deliveries')} actions={actions}>
      <Filters>
        <ChoiceFilter name="status" label={t('Status')} options={statusOptions('pending', 'delivered', 'failed')} />
      </Filters>
      <ApiRows<WebhookDelivery>
        live
        route="/deliveries"
        query={{ webhook_id: webhookId }}
        filters={useFilters('status')}
        empty={t('No deliveries.')}
        rowKey={(row) => row.delivery_id}
        columns={[
          [t('Event'), (row) => <span className="mono">{row.type}</span>],
          [t('Status'), (row) => <Status of={row.status} />],
          [t('Response'), (row) => answerTo(row.attempts.at(-1)), 'text'],
          [t('Tries'), (row) => row.attempts.length, 'number'],
          [t('Time'), (row) => time(row.created_at), 'number'],
          actionsColumn(({ delivery_id: id, type }) => (
            <>
              <Dialog look="small" label={t('Details')} title={type}>
                {() => <Delivery id={id} />}
              </Dialog>
              {(isOperator || can('admin')) && (
                <Action
                  look="small"
                  label={t('Replay')}
                  done={t('Queued for delivery.')}
                  run={() => post(path`/deliveries/${id}/replay`)}
                />
              )}
            </>
          )),
        ]}
      />
    </Section>
  );
}
