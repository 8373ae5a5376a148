import type { RegisteredAgent } from '@a2a-hub/contracts/agents';
import type { ToolChoice } from '@a2a-hub/contracts/errors';
import { LIMITS } from '@a2a-hub/contracts/limits';
import { TOOL_KINDS, type ToolKind } from '@a2a-hub/contracts/tool-kinds';
import type { ListedTools } from '@a2a-hub/contracts/tools';
import { Anchor, Button, Checkbox, Group, Stack, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { path, post } from '../../api/client.ts';
import { fieldRefusal, isFinal } from '../../api/problem.ts';
import { useSession } from '../../api/session.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { ChoiceField, given, TextField } from '../../ui/fields.tsx';
import { Form, useEnclosingForm } from '../../ui/Form.tsx';
import { ButtonTo } from '../../ui/links.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';
import { AuthFields, LendingNotice } from './auth.tsx';
import { AddressField, connectionOf, type Draft, wholeAddress } from './CardStep.tsx';
import { looksFree, PriceFields, priceValues, pricingOf } from './price.tsx';
import { VISIBILITIES, Warnings } from './terms.tsx';

export const TOOL_TEXTS: Record<ToolKind, { choice: string; label: string; example: string }> = {
  mcp: {
    choice: t('An MCP server'),
    label: t('Address of the MCP server'),
    example: 'https://tools.example.com/mcp',
  },
  openapi: {
    choice: t('An OpenAPI document'),
    label: t('Address of the OpenAPI document'),
    example: 'https://api.example.com/openapi.json',
  },
};

interface StepProps {
  kind: ToolKind;
  /** The address is its `card_url`. */
  typed: Draft['typed'];
  onRead: (draft: Draft) => void;
}

/** A document can have thousands. The filter finds the others. */
const CHOICES_SHOWN = LIMITS.toolsPerBatch;

async function readOne(kind: ToolKind, typed: Draft['typed'], name?: string): Promise<Draft> {
  const { url, one } = TOOL_KINDS[kind];
  const source = { [url]: wholeAddress(typed.card_url), [one]: name, agent_name: given(typed.agent_name) };
  const agent = await post<RegisteredAgent>('/agents', { ...source, ...connectionOf(typed) }, { dry_run: true });
  return { typed, source, agent };
}

function ChoiceList({ choices }: { choices: ToolChoice[] }): ReactNode {
  const form = useEnclosingForm();
  const { filter, picked } = form.values as { filter: string; picked: string[] };
  const words = filter.trim().toLowerCase();
  const found = choices.filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(words));
  const shown = found.slice(0, CHOICES_SHOWN);
  const pickShown = (): void =>
    form.setFieldValue('picked', [...new Set([...picked, ...shown.map(({ name }) => name)])]);
  return (
    <>
      {choices.length > 10 && <TextField name="filter" label={t('Filter')} />}
      <Checkbox.Group label={t('What to publish')} {...form.getInputProps('picked')}>
        <Stack gap="xs" my={6} mah={380} style={{ overflowY: 'auto', overflowWrap: 'anywhere' }}>
          {shown.map(({ name, description }) => (
            <Checkbox
              key={name}
              name="picked"
              data-api-path="picked"
              value={name}
              label={name}
              description={description}
            />
          ))}
        </Stack>
      </Checkbox.Group>
      <Group gap="xs">
        <Text size="sm" mr="auto">
          {t('Showing {{shown}} of {{all}}. Chosen: {{chosen}}.', {
            shown: shown.length,
            all: choices.length,
            chosen: picked.length,
          })}
        </Text>
        <Button variant="default" size="xs" onClick={pickShown}>
          {t('Choose all shown')}
        </Button>
      </Group>
    </>
  );
}

/** One goes on to its own preview and trial. Several are published here, on the same terms. */
function ChoiceStep(
  props: StepProps & { choices: ToolChoice[]; onBack: () => void; onListed: (listed: ListedTools) => void },
): ReactNode {
  const { kind, typed, choices, onRead, onBack, onListed } = props;
  const { currency } = useSession().hub;
  const lends = Boolean(typed.auth && (typed.auth !== 'none' || given(typed.headers)));
  const initial = {
    ...priceValues({ model: 'per_task', rate: '0.00', currency }),
    filter: '',
    picked: [] as string[],
    agent_name: typed.agent_name,
    name_prefix: '',
    visibility: lends ? 'private' : 'public',
  };
  async function submit(values: typeof initial): Promise<void> {
    const { picked, agent_name, name_prefix, visibility } = values;
    if (picked.length === 0) throw fieldRefusal('picked', t('Choose at least one.'));
    if (picked.length === 1) return onRead(await readOne(kind, { ...typed, agent_name }, picked[0]));
    const { url, several } = TOOL_KINDS[kind];
    const terms = { ...connectionOf(typed), pricing: pricingOf(values), visibility, name_prefix: given(name_prefix) };
    onListed(await post('/agents/batch', { [url]: wholeAddress(typed.card_url), [several]: picked, ...terms }));
  }
  const label = ({ picked }: typeof initial): string => (picked.length > 1 ? t('Publish') : t('Continue'));
  return (
    <Form initial={initial} submit={submit} label={label} onCancel={onBack}>
      {({ picked, visibility, ...price }) => (
        <>
          <ChoiceList choices={choices} />
          {picked.length === 1 && <TextField name="agent_name" label={t('Name (optional)')} placeholder={picked[0]} />}
          {picked.length > 1 && (
            <>
              <TextField name="name_prefix" label={t('Words before each name (optional)')} />
              <PriceFields />
              <ChoiceField name="visibility" label={t('Visibility')} options={VISIBILITIES} />
              {lends && visibility === 'public' && <LendingNotice free={looksFree(price)} />}
            </>
          )}
        </>
      )}
    </Form>
  );
}

/** Reads what a server or a document offers, and lets its owner choose. */
export function ToolSteps(props: StepProps & { onListed: (listed: ListedTools) => void }): ReactNode {
  const { kind, onRead } = props;
  const [typed, setTyped] = useState(props.typed);
  const [choices, setChoices] = useState<ToolChoice[]>();
  if (choices) return <ChoiceStep {...props} typed={typed} choices={choices} onBack={() => setChoices(undefined)} />;
  async function read(values: Draft['typed']): Promise<void> {
    try {
      onRead(await readOne(kind, values));
    } catch (error) {
      if (!isFinal(error) || !error.problem.choices) throw error;
      setTyped(values);
      setChoices(error.problem.choices);
    }
  }
  const { url, isCalledAtUrl } = TOOL_KINDS[kind];
  const { label, example } = TOOL_TEXTS[kind];
  return (
    <Form initial={typed} submit={read} label={t('Show what is there')}>
      <TextField name="card_url" path={url} inputMode="url" label={label} placeholder={example} required />
      <TextField name="agent_name" label={t('Name (optional)')} />
      {!isCalledAtUrl && <AddressField />}
      <AuthFields />
    </Form>
  );
}

export function PublishedTools({ listed: { agents, refused } }: { listed: ListedTools }): ReactNode {
  const warnings = new Map(agents.flatMap((agent) => agent.warnings).map((warning) => [warning.message, warning]));
  return (
    <Section title={t('Published: {{number}}', { number: agents.length })}>
      <Stack gap={4}>
        {agents.map(({ agent_id, name }) => (
          <Anchor key={agent_id} component={Link} to={path`/listings/${agent_id}`}>
            {name}
          </Anchor>
        ))}
      </Stack>
      {refused.map((refusal) => (
        <Notice key={refusal.name} tone="warn" title={t('{{name}} was not published', { name: refusal.name })}>
          {worded(refusal)}
        </Notice>
      ))}
      <Warnings of={[...warnings.values()]} />
      <Group>
        <ButtonTo look="main" to="/listings" label={t('My agents')} />
      </Group>
    </Section>
  );
}
