import type { RegisteredAgent } from '@a2a-hub/contracts/agents';
import { Box, Group, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { path, post } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { Secret } from '../../ui/Code.tsx';
import { ChoiceField } from '../../ui/fields.tsx';
import { Form } from '../../ui/Form.tsx';
import { ButtonTo } from '../../ui/links.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Columns, Page, Section } from '../../ui/Page.tsx';
import { About, Schemas } from '../agent/About.tsx';
import { Monogram } from '../marketplace/AgentCard.tsx';
import { CardStep, type Draft, NO_CARD } from './CardStep.tsx';
import {
  AUTH_VALUES,
  AuthFields,
  authOf,
  PriceFields,
  priceValues,
  pricingOf,
  VISIBILITIES,
  Warnings,
} from './terms.tsx';

interface TermsStepProps {
  draft: Draft;
  onBack: () => void;
  onPublished: (agent: RegisteredAgent) => void;
}

function TermsStep({ draft: { source, agent }, onBack, onPublished }: TermsStepProps): ReactNode {
  const initial = { ...priceValues(agent.pricing), ...AUTH_VALUES, visibility: agent.visibility as string };
  const publish = (values: typeof initial): Promise<RegisteredAgent> =>
    post('/agents', { ...source, pricing: pricingOf(values), auth: authOf(values), visibility: values.visibility });
  const terms = (
    <Section title={t('Set a price')}>
      <Form initial={initial} submit={publish} label={t('Publish')} onDone={onPublished} onCancel={onBack}>
        {({ auth, visibility }) => (
          <>
            <PriceFields />
            <AuthFields unchanged={t('As the card says')} />
            <ChoiceField
              name="visibility"
              label={t('Visibility')}
              options={VISIBILITIES}
              description={t('Only your tenant sees a private agent.')}
            />
            {visibility === 'public' && (auth === 'api_key' || auth === 'oauth2') && (
              <Notice tone="warn">{t('The hub will use your credentials for everyone who hires this agent.')}</Notice>
            )}
          </>
        )}
      </Form>
    </Section>
  );
  return (
    <Columns aside={terms}>
      {/* The price is asked for right beside it. */}
      <Warnings of={agent.warnings.filter(({ code }) => code !== 'listed_free')} />
      <Section title={t('What the hub understood')} actions={<Schemas agent={agent} />}>
        <Group gap="sm" wrap="nowrap">
          <Monogram name={agent.name} />
          <Text size="lg" fw={650}>
            {agent.name}
          </Text>
        </Group>
        <About agent={agent} endpoint />
      </Section>
    </Columns>
  );
}

function Published({ agent }: { agent: RegisteredAgent }): ReactNode {
  return (
    <Section title={t('{{name}} is published', { name: agent.name })}>
      {agent.signing_secret && agent.kind === 'hub_card' && (
        <>
          <Text>{t('Your agent can use this secret to verify that a request comes from the hub.')}</Text>
          <Secret label={t('Signing secret')}>{agent.signing_secret}</Secret>
        </>
      )}
      <Group gap="xs">
        <ButtonTo look="main" to={path`/listings/${agent.agent_id}`} label={t('Manage')} />
        <ButtonTo to={path`/agents/${agent.agent_id}`} label={t('See its page')} />
      </Group>
    </Section>
  );
}

function Steps(): ReactNode {
  const [typed, setTyped] = useState(NO_CARD);
  const [draft, setDraft] = useState<Draft>();
  const [published, setPublished] = useState<RegisteredAgent>();
  function back(): void {
    setTyped(draft!.typed);
    setDraft(undefined);
  }
  if (draft && !published) return <TermsStep draft={draft} onBack={back} onPublished={setPublished} />;
  return (
    <Box maw={640}>
      {published ? (
        <Published agent={published} />
      ) : (
        <Section>
          <CardStep typed={typed} onRead={setDraft} />
        </Section>
      )}
    </Box>
  );
}

export default function Publish(): ReactNode {
  return (
    <Page
      title={t('Publish an agent')}
      back={{ to: '/listings', label: t('My agents') }}
      about={t('Start from an A2A card of any version, or a hub card. Nothing is listed until you publish.')}
    >
      {useSession().can('agents:write') ? (
        <Steps />
      ) : (
        <Notice tone="plain">{t('You do not have permission for this.')}</Notice>
      )}
    </Page>
  );
}
