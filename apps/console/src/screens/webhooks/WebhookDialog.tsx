import { EVENT_TYPES } from '@a2a-hub/contracts/events';
import { type CreatedWebhook, OPERATOR_EVENTS, type Webhook } from '@a2a-hub/contracts/webhooks';
import { MultiSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { patch, path, post } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { Secret } from '../../ui/Code.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/fields.tsx';
import { changesOnly, useEnclosingForm } from '../../ui/Form.tsx';

const FILTERS = [...new Set(EVENT_TYPES.flatMap((type) => [type.replace(/\..*/, '.*'), type]))];

export function revealSecret({ secret }: { secret: string }): ReactNode {
  return <Secret label={t('Signing secret')}>{secret}</Secret>;
}

function EventsField(): ReactNode {
  const form = useEnclosingForm();
  return (
    <MultiSelect
      searchable
      label={t('Events')}
      description={t('Leave it empty for all events.')}
      data={['*', ...FILTERS]}
      {...form.getInputProps('events')}
    />
  );
}

/** Adds a webhook, or changes the one that is given. */
export function WebhookDialog({ webhook }: { webhook?: Webhook }): ReactNode {
  const usual = useSession().isOperator ? OPERATOR_EVENTS : [];
  const initial = {
    url: webhook?.url ?? '',
    description: webhook?.description ?? '',
    events: webhook?.events ?? usual,
  };
  const save = (body: typeof initial): Promise<CreatedWebhook> =>
    webhook ? patch(path`/webhooks/${webhook.webhook_id}`, changesOnly(initial, body)) : post('/webhooks', body);
  const dialog = webhook
    ? { label: t('Edit'), confirm: t('Save') }
    : ({ look: 'main', label: t('Add a webhook'), confirm: t('Create'), reveal: revealSecret } as const);
  return (
    <FormDialog {...dialog} initial={initial} submit={save}>
      <TextField name="url" inputMode="url" label={t('Address')} placeholder="https://example.com/hooks" required />
      <TextField name="description" label={t('Note (optional)')} />
      <EventsField />
    </FormDialog>
  );
}
