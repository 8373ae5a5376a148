import type { Agent, CardSignature } from '@a2a-hub/contracts/agents';
import { Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { duration } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Code, prettyJson } from '../../ui/Code.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { Tags } from '../../ui/Notice.tsx';
import { GuaranteedChecks } from '../checks/GuaranteedChecks.tsx';
import { descriptionOf } from '../marketplace/AgentCard.tsx';

const KINDS: Record<Agent['kind'], string> = {
  a2a: t('A2A agent'),
  hub_card: t('Hub card agent'),
  mcp: t('MCP tool'),
  openapi: t('OpenAPI operation'),
  pull: t('Pulls its tasks'),
};

const SIGNATURES: Record<CardSignature['status'], string | null> = {
  unsigned: null,
  verified: t('Verified'),
  invalid: t('Invalid'),
  unverified: t('Not verified'),
};

export function Schemas({ agent }: { agent: Agent }): ReactNode {
  return (
    <Dialog look="small" label={t('Schemas')}>
      {() => (
        <Stack gap="xs">
          <Text fw={600}>{t('Input')}</Text>
          <Code>{prettyJson(agent.input_schema)}</Code>
          <Text fw={600}>{t('Output')}</Text>
          <Code>{prettyJson(agent.output_schema)}</Code>
        </Stack>
      )}
    </Dialog>
  );
}

/** What a card says of its agent. */
export function About({ agent, endpoint }: { agent: Agent; endpoint?: boolean }): ReactNode {
  const { skills, skill_details, examples, kind, signature, max_duration_seconds: seconds } = agent;
  const description = descriptionOf(agent);
  // A hub card has only tags, so its skills repeat a tag or the description.
  const texts = [...Object.values(agent.description), ...skills];
  const described = skill_details.filter((skill) => skill.description && !texts.includes(skill.description));
  return (
    <>
      <Text size="md" className="prose" {...description} />
      <Facts
        of={[
          [t('Skills'), <Tags key="skills" of={skills} />],
          [t('Examples'), examples.length > 0 && <div className="prose">{examples.slice(0, 5).join('\n')}</div>],
          [t('Guarantee'), agent.guarantee && <GuaranteedChecks of={agent.guarantee} />],
          [t('Kind'), KINDS[kind]],
          [t('Address'), endpoint && kind !== 'pull' && <span className="mono">{agent.endpoint}</span>],
          [t('Time limit'), seconds !== null && duration(seconds * 1000)],
          [t('Card signature'), SIGNATURES[signature.status]],
        ]}
      />
      {described.map((skill, index) => (
        <div key={index}>
          <Title order={3}>{skill.name}</Title>
          <Text c="dimmed" className="prose">
            {skill.description}
          </Text>
        </div>
      ))}
    </>
  );
}
