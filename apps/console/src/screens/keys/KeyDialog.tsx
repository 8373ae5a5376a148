import type { ApiKey, NewApiKey } from '@a2a-hub/contracts/keys';
import type { Scope } from '@a2a-hub/contracts/scopes';
import { Divider } from '@mantine/core';
import type { ReactNode } from 'react';
import { patch, path, post } from '../../api/client.ts';
import { fieldRefusal } from '../../api/problem.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { Secret } from '../../ui/Code.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { AmountField, ChecksField, FieldRow, given, itemsOf, MoneyFields, TextField } from '../../ui/fields.tsx';
import { AgentsField } from './AgentsField.tsx';

export const SCOPES: Record<Scope, string> = {
  read: t('Read agents, tasks and money'),
  'tasks:send': t('Hire agents'),
  'tasks:execute': t('Work on incoming tasks'),
  'agents:write': t('Publish and change agents'),
  billing: t('Top up, withdraw and approve spending'),
  admin: t('Manage keys, members and webhooks (full access)'),
};

export function revealKey({ api_key }: { api_key: string }): ReactNode {
  return <Secret label={t('API key')}>{api_key}</Secret>;
}

function listOrNull(items: string[]): string[] | null {
  return items.length > 0 ? items : null;
}

/** Creates a key, or changes the one that is given. */
export function KeyDialog({ apiKey }: { apiKey?: ApiKey }): ReactNode {
  const { hub } = useSession();
  const { limits, default_budget: budget } = apiKey ?? {};
  const initial = {
    name: apiKey?.name ?? '',
    scopes: (apiKey?.scopes ?? ['read', 'tasks:send']) as string[],
    amount: budget?.amount ?? '1.00',
    currency: budget?.currency ?? hub.currency,
    limitsCurrency: limits?.currency ?? hub.currency,
    per_task: limits?.per_task ?? '',
    per_day: limits?.per_day ?? '',
    per_month: limits?.per_month ?? '',
    approve_above: limits?.approve_above ?? '',
    skills: limits?.allowed_skills?.join(', ') ?? '',
    agents: limits?.allowed_agents ?? [],
    agentSearch: '',
  };
  async function save(values: typeof initial): Promise<NewApiKey> {
    if (values.scopes.length === 0) throw fieldRefusal('scopes', t('Choose at least one.'));
    if (given(values.agentSearch))
      throw fieldRefusal('agents', t('Pick the agent from the list, or clear the search.'));
    // What was not touched is not sent: a key with full access keeps it, and another window's change stays.
    const ifChanged = <Value,>(value: Value, ...names: (keyof typeof initial)[]): Value | undefined =>
      !apiKey || names.some((name) => String(values[name]) !== String(initial[name])) ? value : undefined;
    const body = {
      name: ifChanged(values.name, 'name'),
      scopes: ifChanged(values.scopes, 'scopes'),
      default_budget: ifChanged({ amount: values.amount, currency: values.currency }, 'amount', 'currency'),
      limits: {
        currency: ifChanged(values.limitsCurrency, 'limitsCurrency'),
        per_task: ifChanged(given(values.per_task) ?? null, 'per_task'),
        per_day: ifChanged(given(values.per_day) ?? null, 'per_day'),
        per_month: ifChanged(given(values.per_month) ?? null, 'per_month'),
        approve_above: ifChanged(given(values.approve_above) ?? null, 'approve_above'),
        allowed_skills: ifChanged(listOrNull(itemsOf(values.skills)), 'skills'),
        allowed_agents: ifChanged(listOrNull(values.agents), 'agents'),
      },
    };
    return apiKey ? patch(path`/keys/${apiKey.key_id}`, body) : post('/keys', body);
  }
  const dialog = apiKey
    ? ({ look: 'small', label: t('Edit'), confirm: t('Save') } as const)
    : ({ look: 'main', label: t('Create a key'), confirm: t('Create'), reveal: revealKey } as const);
  return (
    <FormDialog {...dialog} initial={initial} submit={save}>
      <TextField name="name" label={t('Name')} required />
      <ChecksField name="scopes" label={t('Permissions')} options={SCOPES} />
      <MoneyFields within="default_budget" label={t('Default budget of a task')} />
      <Divider label={t('Spending limits (empty means none)')} labelPosition="left" />
      <FieldRow>
        <AmountField name="per_task" path="limits.per_task" label={t('For one task')} />
        <AmountField name="per_day" path="limits.per_day" label={t('For a day')} />
      </FieldRow>
      <FieldRow>
        <AmountField name="per_month" path="limits.per_month" label={t('For a month')} />
        <TextField name="limitsCurrency" path="limits.currency" label={t('Currency of the limits')} required />
      </FieldRow>
      <AmountField name="approve_above" path="limits.approve_above" label={t('Ask for approval above')} />
      <TextField
        name="skills"
        path="limits.allowed_skills"
        label={t('Only these skills')}
        placeholder={t('Separated by commas')}
      />
      <AgentsField name="agents" searchName="agentSearch" label={t('Only these agents')} />
    </FormDialog>
  );
}
