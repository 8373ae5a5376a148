import type { Agent } from '@a2a-hub/contracts/agents';
import { Group, Stack, Text, Title } from '@mantine/core';
import { BadgeCheck, Star } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { path } from '../../api/client.ts';
import { bestLanguage } from '../../language/choice.ts';
import { price } from '../../language/format.ts';
import { t, wantedLanguages } from '../../language/translate.ts';
import { Tag, Tags } from '../../ui/Notice.tsx';
import { Status } from '../../ui/Status.tsx';

export const PRICING_MODELS = { per_task: t('Per task'), per_token: t('Per token'), subscription: t('Subscription') };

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

export function Standing({ agent }: { agent: Agent }): ReactNode {
  return (
    <Group gap={4} component="span">
      <Star size={13} fill="#e8a317" stroke="#e8a317" role="img" aria-label={t('Reputation')} />
      {agent.reputation.toFixed(1)} · {t('{{count, number}} tasks done', { count: agent.completed_tasks })}
    </Group>
  );
}

export function AgentMarks({ agent, withStatus }: { agent: Agent; withStatus?: boolean }): ReactNode {
  return (
    <>
      {withStatus && <Status of={agent.status} />}
      {agent.visibility === 'private' && <Tag>{t('Private')}</Tag>}
      {agent.verified_domain && (
        <Tag tone="good">
          <BadgeCheck size={12} role="img" aria-label={t('Verified domain')} style={{ verticalAlign: -2 }} />{' '}
          {agent.verified_domain}
        </Tag>
      )}
    </>
  );
}

export function AgentCard({ agent }: { agent: Agent }): ReactNode {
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
          </Text>
          <AgentMarks agent={agent} />
        </Group>
      </Stack>
    </Stack>
  );
}
