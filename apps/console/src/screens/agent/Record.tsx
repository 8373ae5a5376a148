import type { Agent } from '@a2a-hub/contracts/agents';
import { formatReputation } from '@a2a-hub/contracts/decimal';
import type { Reputation } from '@a2a-hub/contracts/reviews';
import { Group, Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { path } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { duration, number, percent, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Figures } from '../../ui/Facts.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Section } from '../../ui/Page.tsx';

export function Health({
  agent,
  actions,
  children,
}: {
  agent: Agent;
  actions?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  const { uptime, success_rate, latency_ms, last_worked_at } = agent.health;
  return (
    <Section
      title={t('Health')}
      about={
        last_worked_at
          ? t('Last worked {{time}}', { time: time(last_worked_at) })
          : t('It has not completed a task yet.')
      }
      actions={actions}
    >
      <Figures
        of={[
          [t('Uptime, 30 days'), percent(uptime)],
          [t('Success rate'), percent(success_rate)],
          [t('Checks passed'), agent.pass_rate !== null && percent(agent.pass_rate)],
          [t('Time per task'), duration(latency_ms)],
        ]}
      />
      {children}
    </Section>
  );
}

function Part({ label, score, basis }: { label: string; score: number; basis: string }): ReactNode {
  return (
    <div>
      <Group justify="space-between" mb={4} gap="xs">
        <Text fw={500}>{label}</Text>
        <Text c="dimmed">{basis}</Text>
      </Group>
      <Progress value={Math.round(score * 100)} aria-label={label} size="sm" />
    </div>
  );
}

export function ReputationParts({ agentId }: { agentId: string }): ReactNode {
  const query = useApi<Reputation>(path`/agents/${agentId}/reputation`);
  return (
    <Section
      title={t('Reputation')}
      about={t('A new agent starts at 2.5 of 5. Evidence from paying customers moves it most.')}
      actions={
        query.data && (
          <Text fz={22} fw={650}>
            {formatReputation(query.data.reputation, 2)}
          </Text>
        )
      }
    >
      <Loaded query={query}>
        {({ parts: { reviews, outcomes, disputes } }) => (
          <Stack>
            <Part
              label={t('Reviews')}
              score={reviews.score}
              basis={
                t('{{count, number}} reviews', { count: reviews.count }) +
                (reviews.mean_rating ? ` · ${number(reviews.mean_rating)} ★` : '')
              }
            />
            <Part
              label={t('Outcomes')}
              score={outcomes.score}
              basis={t('{{completed, number}} completed, {{failed, number}} failed', outcomes)}
            />
            <Part
              label={t('Free of disputes')}
              score={disputes.score}
              basis={t('{{disputes, number}} disputed', { disputes: disputes.count })}
            />
          </Stack>
        )}
      </Loaded>
    </Section>
  );
}
