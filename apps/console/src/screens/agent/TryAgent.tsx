import type { Agent } from '@a2a-hub/contracts/agents';
import type { Page } from '@a2a-hub/contracts/common';
import { isFree } from '@a2a-hub/contracts/prices';
import type { Subscription } from '@a2a-hub/contracts/subscriptions';
import type { Quote, Task } from '@a2a-hub/contracts/tasks';
import type { Wallet } from '@a2a-hub/contracts/wallets';
import { Divider, Group, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo } from 'react';
import { useNavigate } from 'react-router';
import { path, post } from '../../api/client.ts';
import { Refusal } from '../../api/problem.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { isZero, money, price } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { useSignInPath } from '../../shell/Gate.tsx';
import { prettyJson } from '../../ui/Code.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { AmountField, ChoiceField, LongField, given, TextField } from '../../ui/fields.tsx';
import { Form, type FormValues } from '../../ui/Form.tsx';
import { ButtonTo, To } from '../../ui/links.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';
import { BLANK_CHECK, CheckFields, checkOf, withJudge } from '../checks/CheckFields.tsx';
import { TypicalCost } from '../marketplace/AgentCard.tsx';
import { Attachments, withAttachments } from './Attachments.tsx';
import { ProjectField } from '../projects/ProjectField.tsx';
import { budgetFor, isMetered } from './budget.ts';
import { blankCredentials, CredentialFields, credentialsOf } from './Credentials.tsx';
import { dropDraft, KeepDraft, savedDraft } from './draft.tsx';
import { initialValues, InputFields, inputOf, jsonIn, JsonSwitch } from './InputFields.tsx';
import { fieldsOf, sampleInput, takesParts } from './schema-fields.ts';
import { UnitPrice } from './UnitPrice.tsx';

const TERMS = {
  per_task: t('Held when you send the task, and paid when you accept the result.'),
  per_token: t('Your budget is held. You pay for the tokens used, and the rest returns.'),
  per_unit: t('Your budget is held. You pay for the units done, and the rest returns.'),
  offer: t('The agent names a price once it has seen the task. Nothing is held until you accept.'),
  subscription: t('One payment covers every task for 30 days.'),
};

const PRICE_CHANGED = t('The price has changed, and nothing was charged. Check the new price, then try again.');

/** The budget was the price on the screen, so a budget that is too low means a new price. The screen is read again. */
function blamePrice(error: unknown): never {
  if (!(error instanceof Refusal) || error.problem.code !== 'budget_too_low') throw error;
  const errors = [{ path: '', message: PRICE_CHANGED }];
  throw new Refusal({ code: 'conflict', status: 409, detail: PRICE_CHANGED, errors });
}

function Balance({ currency }: { currency: string }): ReactNode {
  const wallets = useApi<Page<Wallet>>('/wallets', { currency }).data;
  if (!wallets) return null;
  return (
    <Group justify="space-between" fz="xs">
      <Text size="xs" c="dimmed">
        {t('Available: {{amount}}', { amount: money(wallets.items[0]?.available ?? '0', currency) })}
      </Text>
      <To to="/wallet">{t('Wallet')}</To>
    </Group>
  );
}

function HireForm({ agent, covered }: { agent: Agent; covered?: boolean }): ReactNode {
  const { agent_id, pricing, input_schema, skills } = agent;
  const navigate = useNavigate();
  const { can, tenantId } = useSession();
  const parts = takesParts(input_schema);
  const fields = useMemo(() => fieldsOf(parts === 'only' ? {} : input_schema), [parts, input_schema]);
  const { amount, currency } = budgetFor(pricing);
  const charges = !covered && !isFree(pricing) && pricing.model !== 'subscription' && pricing.model !== 'offer';
  const metered = charges && isMetered(pricing);
  const json = prettyJson(sampleInput(input_schema));
  const blank: FormValues = {
    ...initialValues(fields),
    attachments: '',
    ...BLANK_CHECK,
    type: skills[0] ?? '',
    amount,
    on_behalf_of: '',
    project_id: '',
    asJson: false,
    json,
  };
  // The controls are named by position, so another schema needs a new form.
  const formName = `hire ${tenantId} ${agent_id} ${JSON.stringify(input_schema)}`;
  const draft = useMemo(() => savedDraft(formName), [formName]);

  function send(values: FormValues): Promise<Task> {
    const input = withAttachments(
      values.asJson ? jsonIn(String(values.json), 'input') : inputOf(fields, values),
      values,
    );
    const own = metered ? String(values.amount) : charges ? amount : '0';
    const budget = { amount: withJudge(own, values), currency };
    const sent = post<Task>('/tasks/send', {
      agent_id,
      type: values.type,
      input,
      budget,
      project_id: given(String(values.project_id)),
      check: checkOf(values),
      on_behalf_of: given(String(values.on_behalf_of)),
      credentials: credentialsOf(agent.forward_headers, values),
    });
    return metered || values.checked ? sent : sent.catch(blamePrice);
  }
  const paying = metered ? t('Hire within this budget') : t('Hire for {{amount}}', { amount: money(amount, currency) });
  return (
    <Form
      key={formName}
      initial={{ ...blank, ...blankCredentials(agent.forward_headers), ...draft }}
      submit={send}
      label={charges ? paying : t('Send the task')}
      onDone={(task) => {
        dropDraft(formName);
        return navigate(path`/tasks/${task.task_id}`);
      }}
    >
      {({ asJson, attachments }) => (
        <>
          {skills.length > 1 && (
            <ChoiceField name="type" label={t('Skill')} options={Object.fromEntries(skills.map((tag) => [tag, tag]))} />
          )}
          {asJson ? (
            <LongField name="json" path="input" label={t('Input')} rows={8} code required />
          ) : (
            <InputFields fields={fields} optional={parts === 'only' || Boolean(attachments)} />
          )}
          {parts !== 'no' && <Attachments required={parts === 'only' && !asJson} />}
          <JsonSwitch fields={fields} sample={json} />
          {(agent.visibility === 'private' || agent.forward_headers.length > 0) && (
            <TextField name="on_behalf_of" label={t('On behalf of')} />
          )}
          <CredentialFields headers={agent.forward_headers} />
          <ProjectField />
          <CheckFields />
          <KeepDraft name={formName} blank={blank} />
          {metered && (
            <AmountField name="amount" path="budget.amount" label={t('Budget ({{currency}})', { currency })} required />
          )}
          {charges && can('read', 'billing') && <Balance currency={currency} />}
        </>
      )}
    </Form>
  );
}

/** A quote with no budget succeeds only while a free task is left, or when nothing is held at sending. */
function useTrialsLeft({ agent_id, pricing: { free_tasks, currency } }: Agent): number {
  const quote = (): Promise<Quote> => post('/tasks/quote', { agent_id, budget: { amount: '0', currency } });
  const { data, isError } = useQuery({ queryKey: ['trials', agent_id], queryFn: quote, enabled: Boolean(free_tasks) });
  return isError ? 0 : (data?.free_tasks_left ?? 0);
}

/** A subscription covers every task, whatever the agent's price has become since. */
function SubscribeOrHire({ agent }: { agent: Agent }): ReactNode {
  const { agent_id, pricing } = agent;
  const active = useApi<Page<Subscription>>('/subscriptions', { agent_id, role: 'requester', status: 'active' });
  const needsSubscription = pricing.model === 'subscription' && !isZero(pricing.rate);
  const trialsLeft = useTrialsLeft(agent);
  return (
    <Loaded query={active}>
      {({ items }) =>
        items.length > 0 ? (
          <>
            <Notice tone="good">{t('Your subscription covers this agent.')}</Notice>
            <HireForm agent={agent} covered />
          </>
        ) : trialsLeft > 0 ? (
          <>
            <Notice tone="good">{t('This task is free. Free tasks left: {{tasks}}', { tasks: trialsLeft })}</Notice>
            <HireForm agent={agent} covered />
          </>
        ) : !needsSubscription ? (
          <HireForm agent={agent} />
        ) : (
          <FormDialog
            look="main"
            label={t('Subscribe')}
            about={t('It costs {{price}} and renews until you cancel. It ends rather than renew at a higher price.', {
              price: price(pricing),
            })}
            submit={() =>
              post(path`/agents/${agent_id}/subscriptions`, { budget: budgetFor(pricing) }).catch(blamePrice)
            }
          />
        )
      }
    </Loaded>
  );
}

function Hiring({ agent }: { agent: Agent }): ReactNode {
  const { me, tenantId, isOperator, can } = useSession();
  const signIn = useSignInPath();
  if (agent.status !== 'active') return <Notice tone="warn">{t('This agent is not taking tasks now.')}</Notice>;
  if (!me) return <ButtonTo to={signIn} look="main" label={t('Sign in to try it')} />;
  if (isOperator) return <Notice tone="plain">{t('The operator has no wallet. Sign in as a tenant to hire.')}</Notice>;
  if (!tenantId) return <ButtonTo to="/welcome" look="main" label={t('Create or join a tenant')} />;
  if (!can('tasks:send')) return <Notice tone="plain">{t('Your role or key may not hire agents.')}</Notice>;
  return <SubscribeOrHire agent={agent} />;
}

export function TryAgent({ agent }: { agent: Agent }): ReactNode {
  return (
    <Section title={t('Try it')}>
      <div>
        <Text fz={22} fw={650}>
          {price(agent.pricing)}
          <TypicalCost agent={agent} />
        </Text>
        {!isFree(agent.pricing) && <Text c="dimmed">{TERMS[agent.pricing.model]}</Text>}
      </div>
      {agent.pricing.model === 'per_unit' && <UnitPrice pricing={agent.pricing} />}
      <Divider />
      <Hiring agent={agent} />
    </Section>
  );
}
