import type { RegisteredAgent, Trial } from '@a2a-hub/contracts/agents';
import { isCalledAtUrl } from '@a2a-hub/contracts/tool-kinds';
import { Group, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { post } from '../../api/client.ts';
import { t } from '../../language/translate.ts';
import { CheckField, ChoiceField, given } from '../../ui/fields.tsx';
import { Form } from '../../ui/Form.tsx';
import { Columns, Section } from '../../ui/Page.tsx';
import { About, Schemas } from '../agent/About.tsx';
import { Monogram } from '../marketplace/AgentCard.tsx';
import { AuthFields, LendingNotice, usesCredentials } from './auth.tsx';
import { AddressField, connectionOf, type Draft } from './CardStep.tsx';
import { looksFree, PriceFields, priceValues, pricingOf } from './price.tsx';
import { SearchPreview } from './SearchPreview.tsx';
import { AutoMatchField, PartialOutputField, VISIBILITIES, Warnings } from './terms.tsx';
import { TestTaskFields, testTaskOf, testValues, TrialResult } from './test-task.tsx';

interface TermsStepProps {
  draft: Draft;
  onBack: () => void;
  onPublished: (agent: RegisteredAgent) => void;
}

/** The form speaks of these itself, as its values change. */
const SAID_IN_THE_FORM = ['listed_free', 'listed_private', 'credentials_lent', 'partial_output_shown'];

/** The listing as the hub read it, a trial of the agent, and the terms to publish it on. */
export function TermsStep({ draft: { typed, source, agent }, onBack, onPublished }: TermsStepProps): ReactNode {
  const { name, description, skills, skill_details, examples, pricing, partial_output, auto_match } = agent;
  const initialTerms = {
    ...typed,
    ...priceValues(pricing),
    partial_output,
    auto_match,
    visibility: agent.visibility as string,
  };
  const initialTest = { ...testValues(agent), repeat: Boolean(agent.test_task) };
  const [terms, setTerms] = useState(initialTerms);
  const [test, setTest] = useState(initialTest);
  const [trial, setTrial] = useState<Trial>();
  const called = agent.kind !== 'pull';
  const lends = terms.auth ? terms.auth !== 'none' || given(terms.headers) : usesCredentials(agent.auth);
  const mended = [terms.auth && 'auth', given(terms.endpoint) && 'endpoint'];
  const warnings = agent.warnings.filter(
    ({ code, path }) => !SAID_IN_THE_FORM.includes(code) && !mended.includes(path),
  );

  async function runTrial(values: typeof test): Promise<void> {
    setTrial(undefined);
    const body = { ...source, ...connectionOf(terms), test_task: testTaskOf(values, agent) };
    setTrial((await post<RegisteredAgent>('/agents', body, { trial: true })).trial);
  }
  const publish = (values: typeof terms): Promise<RegisteredAgent> =>
    post('/agents', {
      ...source,
      ...connectionOf(values),
      pricing: pricingOf(values),
      visibility: values.visibility,
      // Left out, it keeps following the card.
      ...(values.partial_output !== partial_output && { partial_output: values.partial_output }),
      ...(values.auto_match !== auto_match && { auto_match: values.auto_match }),
      test_task: test.repeat ? testTaskOf(test, agent) : null,
    });

  const aside = (
    <Section title={t('Set a price')}>
      <Form
        initial={initialTerms}
        submit={publish}
        label={t('Publish')}
        onChange={setTerms}
        onDone={onPublished}
        onCancel={onBack}
      >
        <PriceFields />
        <PartialOutputField agent={agent} />
        <AutoMatchField />
        {called && !isCalledAtUrl(agent.kind) && <AddressField placeholder={agent.endpoint} />}
        {called && <AuthFields />}
        <ChoiceField
          name="visibility"
          label={t('Visibility')}
          options={VISIBILITIES}
          description={t('Only your tenant sees a private agent.')}
        />
        {terms.visibility === 'public' && lends && <LendingNotice free={looksFree(terms)} />}
      </Form>
    </Section>
  );
  return (
    <Columns aside={aside}>
      <Warnings of={warnings} />
      <Section title={t('What the hub understood')} actions={<Schemas agent={agent} />}>
        <Group gap="sm" wrap="nowrap">
          <Monogram name={agent.name} />
          <Text size="lg" fw={650}>
            {agent.name}
          </Text>
        </Group>
        <About agent={{ ...agent, endpoint: given(terms.endpoint) ?? agent.endpoint }} endpoint />
      </Section>
      {called && (
        <Section title={t('Try it first')} about={t('The hub sends one unpaid task, and lists nothing.')}>
          <Form initial={initialTest} submit={runTrial} label={t('Run a trial')} onChange={setTest}>
            <TestTaskFields whenEmpty={t("Leave it empty to use one of the card's examples.")} />
            {given(test.input) && (
              <CheckField name="repeat" label={t('Keep it as the test task of its health checks')} />
            )}
          </Form>
          {trial && <TrialResult trial={trial} />}
        </Section>
      )}
      <SearchPreview listing={{ agent_name: name, description, skills, skill_details, examples }} />
    </Columns>
  );
}
