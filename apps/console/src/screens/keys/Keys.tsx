import type { ApiKey, NewApiKey } from '@a2a-hub/contracts/keys';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { path, post, remove } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { money, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { ChoiceField } from '../../ui/fields.tsx';
import { Tag, Tags } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';
import { KeyDialog, revealKey } from './KeyDialog.tsx';

const OVERLAPS = { 0: t('At once'), 3600: t('In an hour'), 86_400: t('In a day'), 604_800: t('In a week') };

export function OverlapField(): ReactNode {
  return <ChoiceField name="overlap_seconds" label={t('The old secret stops working')} options={OVERLAPS} />;
}

function limitsOf({ limits, project_id }: ApiKey): ReactNode {
  const { currency, per_task, per_day, per_month, approve_above, allowed_agents, allowed_skills } = limits;
  const lines = [
    per_task && t('{{amount}} / task', { amount: money(per_task, currency) }),
    per_day && t('{{amount}} / day', { amount: money(per_day, currency) }),
    per_month && t('{{amount}} / month', { amount: money(per_month, currency) }),
    approve_above && t('Approval above {{amount}}', { amount: money(approve_above, currency) }),
    project_id && t('One project only'),
    (allowed_agents ?? allowed_skills) && t('Chosen agents or skills only'),
  ].filter(Boolean);
  return <div className="prose">{lines.join('\n') || t('No limit')}</div>;
}

function KeyActions({ apiKey }: { apiKey: ApiKey }): ReactNode {
  const { me, isOperator } = useSession();
  const route = path`/keys/${apiKey.key_id}`;
  // Rotating this key would end the session before its new secret had been copied.
  const inUse = me?.key?.key_id === apiKey.key_id;
  return (
    <>
      {inUse && <Tag tone="busy">{t('This session')}</Tag>}
      {!isOperator && <KeyDialog apiKey={apiKey} />}
      {!isOperator && !inUse && !apiKey.client && (
        <FormDialog
          look="small"
          label={t('Replace the secret')}
          initial={{ overlap_seconds: '0' }}
          submit={(values) => post<NewApiKey>(`${route}/rotate`, { overlap_seconds: Number(values.overlap_seconds) })}
          reveal={revealKey}
        >
          <OverlapField />
        </FormDialog>
      )}
      <FormDialog
        danger
        look="small"
        label={t('Revoke')}
        about={t('Whatever uses “{{name}}” stops working at once. This cannot be undone.', { name: apiKey.name })}
        submit={() => remove(route)}
      />
    </>
  );
}

export function KeyRows({ route }: { route: string }): ReactNode {
  const name = (key: ApiKey): ReactNode => (
    <div>
      {key.name}
      <Text size="xs" c="dimmed">
        {key.client ? t('App at {{host}}', { host: key.client.returns_to }) : `…${key.hint}`} · {time(key.created_at)}
      </Text>
    </div>
  );
  return (
    <ApiRows<ApiKey>
      route={route}
      empty={t('No keys yet.')}
      rowKey={(key) => key.key_id}
      columns={[
        [t('Name'), name, 'text'],
        [
          t('Permissions'),
          ({ scopes }) => <Tags of={scopes.includes('admin') ? [t('Full access')] : scopes} />,
          'text',
        ],
        [t('Spending limits'), limitsOf],
        actionsColumn((key) => <KeyActions apiKey={key} />),
      ]}
    />
  );
}

export default function Keys(): ReactNode {
  return (
    <Page
      title={t('API keys')}
      about={t('Give each program its own key, with only the permissions and the money that it needs.')}
      actions={useSession().can('admin') && <KeyDialog />}
    >
      <Section>
        <KeyRows route="/keys" />
      </Section>
    </Page>
  );
}
