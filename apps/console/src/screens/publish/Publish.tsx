import type { RegisteredAgent } from '@a2a-hub/contracts/agents';
import { TOOL_KIND_NAMES, type ToolKind } from '@a2a-hub/contracts/tool-kinds';
import type { ListedTools } from '@a2a-hub/contracts/tools';
import { Box, Group, Radio, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { path } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { Secret } from '../../ui/Code.tsx';
import { ButtonTo } from '../../ui/links.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { CardStep, type Draft, NO_CARD } from './CardStep.tsx';
import { Warnings } from './terms.tsx';
import { TermsStep } from './TermsStep.tsx';
import { PublishedTools, TOOL_TEXTS, ToolSteps } from './ToolSteps.tsx';

function Published({ agent }: { agent: RegisteredAgent }): ReactNode {
  return (
    <Section title={t('{{name}} is published', { name: agent.name })}>
      <Warnings of={agent.warnings} />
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
  const [kind, setKind] = useState<ToolKind | 'card'>('card');
  const [listed, setListed] = useState<ListedTools>();
  function choose(next: string): void {
    setKind(next as typeof kind);
    setTyped(NO_CARD);
  }
  function back(): void {
    setTyped(draft!.typed);
    setDraft(undefined);
  }
  if (draft && !published) return <TermsStep draft={draft} onBack={back} onPublished={setPublished} />;
  return (
    <Box maw={640}>
      {published ? (
        <Published agent={published} />
      ) : listed ? (
        <PublishedTools listed={listed} />
      ) : (
        <Section>
          <Radio.Group label={t('Start from')} value={kind} onChange={choose}>
            <Group mt={6}>
              <Radio value="card" label={t('An agent')} />
              {TOOL_KIND_NAMES.map((name) => (
                <Radio key={name} value={name} label={TOOL_TEXTS[name].choice} />
              ))}
            </Group>
          </Radio.Group>
          {kind === 'card' ? (
            <CardStep typed={typed} onRead={setDraft} />
          ) : (
            <ToolSteps key={kind} kind={kind} typed={typed} onRead={setDraft} onListed={setListed} />
          )}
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
      about={t(
        'Start from an A2A card, a hub card, an MCP server or an OpenAPI document. Nothing is listed until you publish.',
      )}
    >
      {useSession().can('agents:write') ? (
        <Steps />
      ) : (
        <Notice tone="plain">{t('You do not have permission for this.')}</Notice>
      )}
    </Page>
  );
}
