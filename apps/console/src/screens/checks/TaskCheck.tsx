import type { CheckStatus } from '@a2a-hub/contracts/checks';
import type { Task } from '@a2a-hub/contracts/tasks';
import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { money } from '../../language/format.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { Code, prettyJson } from '../../ui/Code.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { AgentLink, TaskLink } from '../../ui/links.tsx';
import { Notice, Tag, type Tone } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';

const STATUSES: Record<CheckStatus, [string, Tone]> = {
  pending: [t('Pending'), 'busy'],
  passed: [t('Passed the check'), 'good'],
  failed: [t('Failed the check'), 'bad'],
  unavailable: [t('Could not be checked'), 'warn'],
  skipped: [t('Not checked'), 'plain'],
};

/** Stands in place of the content of a judge's task. */
export function Sealed(): ReactNode {
  return (
    <Notice tone="plain">{t('This task judges under a guarantee, so its input and output are not shown.')}</Notice>
  );
}

export function TaskCheck({ task: { check, budget } }: { task: Task }): ReactNode {
  if (!check) return null;
  const { reason, why, agent_id: judge, criteria, schema, cost, judge_task_ids: rulings = [] } = check;
  const [label, tone] = STATUSES[check.status];
  const about = check.guaranteed
    ? t("Under the agent's guarantee, output that fails is neither shown nor paid for.")
    : t('No guarantee covers this check, so output that fails is delivered and disputed.');
  return (
    <Section title={t('Check of the output')} about={about} actions={<Tag tone={tone}>{label}</Tag>}>
      <Facts
        of={[
          [t('Reason'), reason && <span className="prose">{worded({ message: reason, why })}</span>],
          [t('Tries checked'), check.tries],
          [t('Judge'), judge && <AgentLink id={judge} />],
          [
            t('What the judge is to look for'),
            criteria != null && (
              <span className="prose">{typeof criteria === 'string' ? criteria : prettyJson(criteria)}</span>
            ),
          ],
          [t("The judge's charges"), judge && cost && money(cost, budget.currency)],
          [
            t("The judge's tasks"),
            rulings.length > 0 && (
              <Group gap="xs">
                {rulings.map((id) => (
                  <TaskLink key={id} id={id} />
                ))}
              </Group>
            ),
          ],
        ]}
      />
      {schema !== undefined && <Code>{prettyJson(schema)}</Code>}
    </Section>
  );
}
