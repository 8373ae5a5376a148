import type { Agent } from '@a2a-hub/contracts/agents';
import { formatReputation } from '@a2a-hub/contracts/decimal';
import type { FoundAgent } from '@a2a-hub/contracts/discovery';
import { Group, Stack, Text, Title } from '@mantine/core';
import { BadgeCheck, Star } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { path } from '../../api/client.ts';
import { bestLanguage } from '../../language/choice.ts';
import { isZero, money, price } from '../../language/format.ts';
import { t, wantedLanguages } from '../../language/translate.ts';
import { Tag, Tags } from '../../ui/Notice.tsx';
import { Status } from '../../ui/Status.tsx';
import { MatchTag } from './MatchTag.tsx';

export const PRICING_MODELS = {
  per_task: t('Per task'),
  per_token: t('Per token'),
  per_unit: t('Per unit'),
  offer: t('Priced by offer'),
  subscription: t('Subscription'),
};

/** The description in the visitor's language, or else in English, or else in whichever it has. */
export function descriptionOf({ description }: Agent): { lang: string; children: string } {
  const offered = Object.keys(description);
  const lang = bestLanguage(offered, [...wantedLanguages, 'und', 'en']) ?? offered[0] ?? 'und';
  return { lang, children: description[lang] ?? '' };
}

export function Monogram({ name, size }: { name: string; size?: number }): ReactNode {
  const letters = Array.from(name);
  const hue = letters.reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)!) % 360, 0);
  return (
    <span className="monogram toned" style={{ '--hue': hue, fontSize: size ?? 16 }} aria-hidden>
      {letters[0]?.toUpperCase()}
    </span>
  );
}

/** Stars are what reviewers gave. Reputation is the hub's own score, and says nothing before there is a record. */
export function Standing({ agent }: { agent: Agent }): ReactNode {
  const { is_new, mean_rating, review_count, completed_tasks, reputation, health } = agent;
  const hasRecord = review_count > 0 || health.success_rate !== null || completed_tasks > 0;
  return (
    <Group gap="0 8px" component="span">
      {is_new && <Tag tone="busy">{t('New')}</Tag>}
      {mean_rating !== null && (
        <span>
          <Star
            size={13}
            fill="#e8a317"
            stroke="#e8a317"
            role="img"
            aria-label={t('Mean rating')}
            style={{ verticalAlign: -2 }}
          />{' '}
          {mean_rating.toFixed(1)} ({t('{{count, number}} reviews', { count: review_count })})
        </span>
      )}
      {completed_tasks > 0 && <span>{t('{{count, number}} tasks done', { count: completed_tasks })}</span>}
      {hasRecord && (
        <span title={t('A new agent starts at 2.5 of 5. Evidence from paying customers moves it most.')}>
          {t('Reputation {{score}}', { score: formatReputation(reputation) })}
        </span>
      )}
    </Group>
  );
}

/** A price for one token or unit says little by itself. */
export function TypicalCost({ agent: { pricing, typical_cost } }: { agent: Agent }): ReactNode {
  const { model, currency, minimum, typical_units, free_tasks } = pricing;
  const isMetered = (model === 'per_token' || typical_units !== undefined) && !isZero(typical_cost);
  const notes = [
    isMetered && t('About {{amount}} for a typical task', { amount: money(typical_cost, currency) }),
    minimum && t('At least {{amount}} for a task', { amount: money(minimum, currency) }),
    free_tasks && t('Free tasks to try it: {{tasks}}', { tasks: free_tasks }),
  ];
  return notes.filter(Boolean).map((note) => (
    <Text key={note as string} span display="block" size="xs" fw={400} c="dimmed">
      {note}
    </Text>
  ));
}

export function AgentMarks({ agent, withStatus }: { agent: Agent; withStatus?: boolean }): ReactNode {
  return (
    <>
      {withStatus && <Status of={agent.status} />}
      {agent.visibility === 'private' && <Tag>{t('Private')}</Tag>}
      {agent.guarantee && <Tag tone="good">{t('Guarantee')}</Tag>}
      {agent.verified_domain && (
        <Tag tone="good">
          <BadgeCheck size={12} role="img" aria-label={t('Verified domain')} style={{ verticalAlign: -2 }} />{' '}
          {agent.verified_domain}
        </Tag>
      )}
    </>
  );
}

export function AgentCard({ agent }: { agent: FoundAgent }): ReactNode {
  return (
    <Stack component="article" className="card" gap="sm">
      <Group wrap="nowrap" gap="sm">
        <Monogram name={agent.name} />
        <div>
          <Title order={2} lineClamp={2}>
            <Link className="cover" to={path`/agents/${agent.agent_id}`}>
              {agent.name}
            </Link>
          </Title>
          <Text size="xs" c="dimmed" component="div">
            <Standing agent={agent} />
          </Text>
        </div>
      </Group>
      <Text c="dimmed" lineClamp={3} {...descriptionOf(agent)} />
      <Stack gap="sm" mt="auto">
        <Tags of={agent.skills} most={3} />
        <Group gap="xs">
          <Text fw={600} mr="auto">
            {price(agent.pricing)}
            <TypicalCost agent={agent} />
          </Text>
          <MatchTag match={agent.match} />
          <AgentMarks agent={agent} />
        </Group>
      </Stack>
    </Stack>
  );
}
