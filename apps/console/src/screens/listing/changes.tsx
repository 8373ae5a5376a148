import type { Agent, ChangedAgent, SigningSecret } from '@a2a-hub/contracts/agents';
import { isFree } from '@a2a-hub/contracts/prices';
import { isCalledAtUrl, isToolKind, TOOL_KINDS } from '@a2a-hub/contracts/tool-kinds';
import type { ReactNode } from 'react';
import { patch, path, post, remove } from '../../api/client.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { CheckField, ChoiceField, FieldRow, given, itemsOf, LongField, TextField } from '../../ui/fields.tsx';
import { changesOnly } from '../../ui/Form.tsx';
import { AuthFields, authOf, authValues, LendingNotice, usesCredentials } from '../publish/auth.tsx';
import { wholeAddress } from '../publish/CardStep.tsx';
import { looksFree, PriceFields, priceValues, pricingOf } from '../publish/price.tsx';
import { AutoMatchField, PartialOutputField, VISIBILITIES, Warnings } from '../publish/terms.tsx';
import { TestTaskFields, testTaskOf, testValues } from '../publish/test-task.tsx';
import { TOOL_TEXTS } from '../publish/ToolSteps.tsx';
import { revealSecret } from '../webhooks/WebhookDialog.tsx';
import { SharingFields } from './Sharing.tsx';
import { PauseOrResume, SubscribersNotice } from './Subscribers.tsx';

const routeOf = (agent: Agent): string => path`/agents/${agent.agent_id}`;
const saving = { look: 'small', confirm: t('Save'), done: t('Saved.') } as const;

/** The dialog stays open only if there is something to read. */
export function revealWarnings({ warnings }: ChangedAgent): ReactNode {
  // The form itself has told of subscribers.
  const unread = warnings.filter(({ code }) => code !== 'subscribers_locked_out');
  return unread.length > 0 && <Warnings of={unread} />;
}

/** Only what was changed becomes the owner's own, so the rest keeps following the card. */
function savingChanges<Values>(
  agent: Agent,
  initial: Values,
  termsOf: (values: Values) => Record<string, unknown>,
): { initial: Values; submit: (values: Values) => Promise<ChangedAgent>; reveal: typeof revealWarnings } {
  const submit = (values: Values): Promise<ChangedAgent> =>
    patch(routeOf(agent), changesOnly(termsOf(initial), termsOf(values)));
  return { initial, submit, reveal: revealWarnings };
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
      {(values) => (
        <>
          <PriceFields />
          <SubscribersNotice agent={agent} change="price" />
          {agent.visibility === 'public' && usesCredentials(agent.auth) && <LendingNotice free={looksFree(values)} />}
        </>
      )}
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
    examples: agent.examples.map((example) => example.replace(/\s*\n\s*/g, ' ')).join('\n'),
    visibility: agent.visibility as string,
    shared: agent.shared_with ?? [],
    added: '',
  };
  const termsOf = (values: typeof initial): Record<string, unknown> => ({
    agent_name: values.agent_name,
    description: { ...others, en: given(values.en), 'zh-CN': given(values.zh), und: given(values.und) },
    skills: itemsOf(values.skills),
    examples: values.examples.split('\n').flatMap((line) => given(line) ?? []),
    visibility: values.visibility,
    shared_with: [...values.shared, ...itemsOf(values.added.replace(/\s+(?=ten_)/g, ','))],
  });
  return (
    <FormDialog {...saving} label={t('Edit')} {...savingChanges(agent, initial, termsOf)}>
      {({ visibility }) => (
        <>
          <TextField name="agent_name" label={t('Name')} required />
          {und && <LongField name="und" path="description.und" label={t('Description')} />}
          <LongField name="en" path="description.en" label={t('Description in English')} />
          <LongField name="zh" path="description.zh-CN" label={t('Description in Chinese')} />
          <TextField name="skills" label={t('Skills')} description={t('Separated by commas')} required />
          <LongField
            name="examples"
            label={t('Example requests')}
            description={t('One on each line. They do most for its rank.')}
          />
          <ChoiceField name="visibility" label={t('Visibility')} options={VISIBILITIES} />
          {visibility === 'private' && <SharingFields agent={agent} />}
          {visibility === 'private' && <SubscribersNotice agent={agent} change="private" />}
          {visibility === 'public' && usesCredentials(agent.auth) && <LendingNotice free={isFree(agent.pricing)} />}
        </>
      )}
    </FormDialog>
  );
}

export function EditConnection({ agent }: { agent: Agent }): ReactNode {
  const source = isToolKind(agent.kind) ? { ...TOOL_KINDS[agent.kind], ...TOOL_TEXTS[agent.kind] } : undefined;
  const initial = {
    ...authValues(agent.auth),
    card_url: agent.card_url ?? '',
    partial_output: agent.partial_output,
    inline_files: agent.files === 'inline',
    auto_match: agent.auto_match,
    forward_headers: agent.forward_headers.join(', '),
    endpoint: agent.endpoint,
    max_concurrency: String(agent.max_concurrency ?? ''),
    max_duration_seconds: String(agent.max_duration_seconds ?? ''),
  };
  const termsOf = (values: typeof initial): Record<string, unknown> => ({
    [source?.url ?? 'card_url']: wholeAddress(values.card_url),
    endpoint: wholeAddress(values.endpoint),
    auth: authOf(values, agent.auth),
    partial_output: values.partial_output,
    files: values.inline_files ? 'inline' : 'url',
    auto_match: values.auto_match,
    forward_headers: itemsOf(values.forward_headers),
    max_concurrency: given(values.max_concurrency) ?? null,
    max_duration_seconds: given(values.max_duration_seconds) ?? null,
  });
  return (
    <FormDialog {...saving} label={t('Edit')} {...savingChanges(agent, initial, termsOf)}>
      {agent.card_url && (
        <TextField
          name="card_url"
          inputMode="url"
          path={source?.url}
          label={source?.label ?? t('Address of the card')}
          description={t('When the agent moves, change this one.')}
          required
        />
      )}
      {agent.kind !== 'pull' && (
        <>
          {!isCalledAtUrl(agent.kind) && <TextField name="endpoint" inputMode="url" label={t('Address')} required />}
          <AuthFields stored={agent.auth} />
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
      <TextField
        name="forward_headers"
        label={t('Headers that requesters give')}
        description={t("Separated by commas. The hub passes them on, for example a user's token.")}
      />
      <PartialOutputField agent={agent} />
      <CheckField name="inline_files" label={t('Send the bytes of small files, in place of their addresses')} />
      <AutoMatchField />
    </FormDialog>
  );
}

export function EditTestTask({ agent }: { agent: Agent }): ReactNode {
  return (
    <FormDialog
      {...saving}
      label={t('Test task')}
      about={t('The hub sends it, unpaid, every six hours and with each check that you ask for.')}
      {...savingChanges(agent, testValues(agent), (values) => ({ test_task: testTaskOf(values, agent) }))}
    >
      <TestTaskFields whenEmpty={t('Leave it empty for no test task.')} />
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
          label={(agent.tool ?? agent.operation) ? t('Read it again') : t('Read the card again')}
          done={(agent.tool ?? agent.operation) ? t('It was read.') : t('The card was read.')}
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
  return (
    <>
      <PauseOrResume agent={agent} />
      <FormDialog
        danger
        label={t('Retire')}
        about={t('It takes no more tasks, and its name is freed. This cannot be undone.')}
        submit={() => remove(routeOf(agent))}
      >
        <SubscribersNotice agent={agent} change="retire" />
      </FormDialog>
    </>
  );
}
