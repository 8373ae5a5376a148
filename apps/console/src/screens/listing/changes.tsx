import type { Agent, ChangedAgent, SigningSecret } from '@a2a-hub/contracts/agents';
import type { ReactNode } from 'react';
import { patch, path, post, remove } from '../../api/client.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { ChoiceField, FieldRow, given, itemsOf, LongField, TextField } from '../../ui/fields.tsx';
import {
  AUTH_VALUES,
  AuthFields,
  authOf,
  PriceFields,
  priceValues,
  pricingOf,
  VISIBILITIES,
  Warnings,
} from '../publish/terms.tsx';
import { revealSecret } from '../webhooks/WebhookDialog.tsx';

const routeOf = (agent: Agent): string => path`/agents/${agent.agent_id}`;
const saving = { look: 'small', confirm: t('Save'), done: t('Saved.') } as const;

/** The dialog stays open only if there is something to read. */
function revealWarnings({ warnings }: ChangedAgent): ReactNode {
  return warnings.length > 0 && <Warnings of={warnings} />;
}

/** Only what was changed becomes the owner's own, so the rest keeps following the card. */
function changesOnly(before: Record<string, unknown>, after: Record<string, unknown>): object {
  return Object.fromEntries(
    Object.entries(after).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])),
  );
}

export function EditPrice({ agent }: { agent: Agent }): ReactNode {
  return (
    <FormDialog
      {...saving}
      label={t('Change the price')}
      about={t('Tasks that are under way keep their price.')}
      initial={priceValues(agent.pricing)}
      submit={(values) => patch(routeOf(agent), { pricing: pricingOf(values) })}
    >
      <PriceFields />
    </FormDialog>
  );
}

export function EditListing({ agent }: { agent: Agent }): ReactNode {
  const { en = '', 'zh-CN': zh = '', und = '', ...others } = agent.description;
  const initial = {
    agent_name: agent.name,
    en,
    zh,
    und,
    skills: agent.skills.join(', '),
    visibility: agent.visibility as string,
    shared_with: agent.shared_with?.join(', ') ?? '',
  };
  const termsOf = (values: typeof initial): Record<string, unknown> => ({
    agent_name: values.agent_name,
    description: { ...others, en: given(values.en), 'zh-CN': given(values.zh), und: given(values.und) },
    skills: itemsOf(values.skills),
    visibility: values.visibility,
    shared_with: itemsOf(values.shared_with),
  });
  return (
    <FormDialog
      {...saving}
      label={t('Edit')}
      initial={initial}
      submit={(values) => patch<ChangedAgent>(routeOf(agent), changesOnly(termsOf(initial), termsOf(values)))}
      reveal={revealWarnings}
    >
      {({ visibility }) => (
        <>
          <TextField name="agent_name" label={t('Name')} required />
          {und && <LongField name="und" path="description.und" label={t('Description')} />}
          <LongField name="en" path="description.en" label={t('Description in English')} />
          <LongField name="zh" path="description.zh-CN" label={t('Description in Chinese')} />
          <TextField name="skills" label={t('Skills')} description={t('Separated by commas')} required />
          <ChoiceField name="visibility" label={t('Visibility')} options={VISIBILITIES} />
          {visibility === 'private' && (
            <TextField
              name="shared_with"
              label={t('Shared with these tenant IDs')}
              description={t('Separated by commas')}
            />
          )}
        </>
      )}
    </FormDialog>
  );
}

export function EditConnection({ agent }: { agent: Agent }): ReactNode {
  const initial = {
    ...AUTH_VALUES,
    endpoint: agent.endpoint,
    max_concurrency: String(agent.max_concurrency ?? ''),
    max_duration_seconds: String(agent.max_duration_seconds ?? ''),
  };
  const termsOf = (values: typeof initial): Record<string, unknown> => ({
    endpoint: values.endpoint,
    auth: authOf(values),
    max_concurrency: given(values.max_concurrency) ?? null,
    max_duration_seconds: given(values.max_duration_seconds) ?? null,
  });
  return (
    <FormDialog
      {...saving}
      label={t('Edit')}
      initial={initial}
      submit={(values) => patch<ChangedAgent>(routeOf(agent), changesOnly(termsOf(initial), termsOf(values)))}
      reveal={revealWarnings}
    >
      {agent.kind !== 'pull' && (
        <>
          <TextField name="endpoint" inputMode="url" label={t('Address')} required />
          <AuthFields unchanged={t('As it is now')} />
        </>
      )}
      <FieldRow>
        <TextField name="max_concurrency" inputMode="numeric" label={t('Tasks at once')} placeholder={t('No limit')} />
        <TextField
          name="max_duration_seconds"
          inputMode="numeric"
          label={t('Time limit in seconds')}
          placeholder="3600"
        />
      </FieldRow>
    </FormDialog>
  );
}

export function ConnectionActions({ agent }: { agent: Agent }): ReactNode {
  const route = routeOf(agent);
  return (
    <>
      {agent.card_url && (
        <Action
          look="small"
          label={t('Read the card again')}
          done={t('The card was read.')}
          run={() => post(`${route}/refresh`)}
        />
      )}
      {agent.kind === 'hub_card' && (
        <FormDialog
          look="small"
          label={t('Replace the secret')}
          about={t('The hub signs with the new secret at once, so give it to your agent right away.')}
          submit={() => post<SigningSecret>(`${route}/signing-secret`)}
          reveal={({ signing_secret }) => revealSecret({ secret: signing_secret })}
        />
      )}
    </>
  );
}

export function OwnerActions({ agent }: { agent: Agent }): ReactNode {
  const paused = agent.status === 'paused';
  return (
    <>
      <Action
        label={paused ? t('Resume') : t('Pause')}
        run={() => patch(routeOf(agent), { status: paused ? 'active' : 'paused' })}
      />
      <FormDialog
        danger
        label={t('Retire')}
        about={t('It takes no more tasks, and its name is freed. This cannot be undone.')}
        submit={() => remove(routeOf(agent))}
      />
    </>
  );
}
