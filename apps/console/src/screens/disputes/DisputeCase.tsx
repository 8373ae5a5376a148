import { amountMicros, formatAmount, formatDecimal, parseDecimal } from '@a2a-hub/contracts/decimal';
import type { Dispute, DisputeResolution, DisputeStatement, Settlement } from '@a2a-hub/contracts/settlements';
import { Group, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { path, post } from '../../api/client.ts';
import { fieldRefusal } from '../../api/problem.ts';
import { useSession } from '../../api/session.ts';
import { money, percent, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { AmountField, LongField } from '../../ui/fields.tsx';
import { useAgent } from '../../ui/links.tsx';
import { NoteDialog } from '../../ui/NoteDialog.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Page.tsx';
import { useIsRequester } from '../task/NextStep.tsx';
import { Paused } from './PausedTimers.tsx';

const ENDINGS: Record<DisputeResolution['by'], string> = {
  operator: t('The operator ruled'),
  concession: t("The agent's owner conceded"),
  withdrawal: t('The requester withdrew the dispute'),
  timeout: t('The time for a ruling ran out'),
};

const WHOLE = 1_000_000n;

/** A percentage as people type it, in millionths of the whole. Null unless it is from 0 to 100. */
export function shareOf(typed: string): bigint | null {
  const share = parseDecimal(typed.normalize('NFKC').replace('%', '').trim(), 4);
  return share !== null && share <= WHOLE ? share : null;
}

function Statements({ of }: { of: DisputeStatement[] }): ReactNode {
  return of.map(({ party, message, created_at }, index) => (
    <div key={index} className="notice toned" data-tone={party === 'requester' ? 'plain' : 'busy'}>
      <Text size="xs" fw={600}>
        {party === 'requester' ? t('Requester') : t("Agent's owner")} · {time(created_at)}
      </Text>
      <Text className="prose">{message}</Text>
    </div>
  ));
}

/** Those that arrive while a dialog covers the case. */
function LateStatements({ of: { statements } }: { of: Dispute }): ReactNode {
  const [earlier] = useState(statements.length);
  return <Statements of={statements.slice(earlier)} />;
}

function Ruling({ route, dispute, currency }: { route: string; dispute: Dispute; currency: string }): ReactNode {
  async function rule({ executor_share, note }: { executor_share: string; note: string }): Promise<unknown> {
    const share = shareOf(executor_share);
    if (share === null) throw fieldRefusal('executor_share', t('Enter a percentage from 0 to 100.'));
    return post(`${route}/resolve`, {
      executor_share: formatDecimal(share, 6),
      note,
      statements_seen: dispute.statements.length,
    });
  }
  function outcome(typed: string): string {
    const share = shareOf(typed);
    if (share === null) return t('0 refunds everything, and 100 pays in full.');
    const amount = money(formatAmount((amountMicros(dispute.amount) * share) / WHOLE), currency);
    return t('About {{amount}} is charged, and the rest is refunded.', { amount });
  }
  return (
    <FormDialog look="main" label={t('Give a ruling')} initial={{ executor_share: '', note: '' }} submit={rule}>
      {({ executor_share }) => (
        <>
          <LateStatements of={dispute} />
          <AmountField
            name="executor_share"
            label={t("The agent's share (%)")}
            description={outcome(executor_share)}
            required
          />
          <LongField name="note" label={t('Reason')} description={t('Both parties can read it.')} required />
        </>
      )}
    </FormDialog>
  );
}

function Moves({ settlement, dispute }: { settlement: Settlement; dispute: Dispute }): ReactNode {
  const { tenantId, isOperator, can } = useSession();
  const isRequester = useIsRequester(settlement);
  const ownsAgent = useAgent(settlement.executor_id)?.tenant_id === tenantId;
  const isExecutor = ownsAgent && can('tasks:execute');
  const route = path`/settlements/${settlement.settlement_id}`;
  return (
    <Group gap="xs" justify="end">
      {isRequester && (
        <FormDialog
          label={t('Withdraw and pay')}
          about={t('This ends the dispute, and the agent is paid in full.')}
          submit={() => post(path`/tasks/${settlement.task_id ?? ''}/accept`)}
        />
      )}
      {isExecutor && (
        <NoteDialog
          optional
          danger
          label={t('Concede and refund')}
          about={t('This ends the dispute, and the requester gets everything back.')}
          route={`${route}/concede`}
          field={['note', t('Note (optional)')]}
        />
      )}
      {(isRequester || isExecutor) && (
        <NoteDialog
          look="main"
          label={t('Add a statement')}
          route={`${route}/statements`}
          field={['message', t('Your side of the case')]}
        />
      )}
      {isOperator && <Ruling route={route} dispute={dispute} currency={settlement.currency} />}
    </Group>
  );
}

/** Both sides of a dispute, and what the visitor can do about it. */
export function DisputeCase({ settlement }: { settlement: Settlement }): ReactNode {
  const { dispute, currency } = settlement;
  if (!dispute) return null;
  const { reason, opened_at, ends_at, statements, resolution } = dispute;
  const said = [{ party: 'requester' as const, message: reason, created_at: opened_at }, ...statements];
  const about = t("Without a ruling by {{time}}, it is paid if the agent's owner has answered, and else refunded.", {
    time: time(ends_at),
  });
  return (
    <Section
      title={t('Dispute over {{amount}}', { amount: money(dispute.amount, currency) })}
      about={!resolution && about}
      actions={<Paused of={settlement} />}
    >
      <Statements of={said} />
      {resolution ? (
        <Notice tone="good" title={ENDINGS[resolution.by]}>
          {t('{{share}} of the charge stands.', { share: percent(Number(resolution.executor_share)) })}
          <div className="prose">{resolution.note}</div>
        </Notice>
      ) : (
        <Moves settlement={settlement} dispute={dispute} />
      )}
    </Section>
  );
}
