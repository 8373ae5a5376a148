import type { Task, TaskEvent } from '@a2a-hub/contracts/tasks';
import { Button, Text, Timeline } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { duration, money, NONE, price, time } from '../../language/format.ts';
import { worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { AgentLink } from '../../ui/links.tsx';
import { Section } from '../../ui/Page.tsx';
import { Rows } from '../../ui/Rows.tsx';
import { Status } from '../../ui/Status.tsx';
import { offerTerms } from './OpenOffer.tsx';

const LATEST_SHOWN = 30;
const NOTE_CHARACTERS = 300;

const EVENTS: Partial<Record<TaskEvent['type'], string>> = {
  'task.submitted': t('Task sent'),
  'task.working': t('The agent started work'),
  'task.progress': t('Progress'),
  'task.artifact': t('Output arrived'),
  'task.input_required': t('The agent asked a question'),
  'task.auth_required': t('The agent asked for authorization'),
  'task.approved': t('Spending approved'),
  'task.input_received': t('The requester answered'),
  'task.attempt_failed': t('An attempt failed'),
  'task.reassigned': t('Passed to another agent'),
  'task.checking': t('The output is being checked'),
  'task.completed': t('Completed'),
  'task.failed': t('Failed'),
  'task.canceled': t('Canceled'),
  'task.rejected': t('Rejected'),
  'settlement.held': t('Money held'),
  'settlement.awaiting_acceptance': t('Awaiting acceptance'),
  'settlement.disputed': t('Dispute opened'),
  'settlement.statement_added': t('Statement added'),
  'settlement.settled': t('Settled'),
  'settlement.refunded': t('Refunded'),
};

const OFFER_EVENTS = {
  open: t('The agent made an offer'),
  accepted: t('Offer accepted'),
  declined: t('Offer declined'),
  lapsed: t('Lapsed'),
};

function titleOf({ type, approval, offer }: TaskEvent): string {
  if (approval?.status === 'pending') return t('Awaiting approval');
  return offer ? OFFER_EVENTS[offer.status] : (EVENTS[type] ?? type);
}

function noteOf({ approval, type, message, error, settlement, offer }: TaskEvent): string | undefined {
  if (approval) return money(approval.amount, approval.currency);
  if (offer) return offerTerms(offer);
  const moved = type === 'settlement.held' || type === 'settlement.settled';
  if (moved && settlement) return money(settlement.amount, settlement.currency);
  return (error ? worded(error) : message)?.slice(0, NOTE_CHARACTERS);
}

export function TaskTimeline({ task }: { task: Task }): ReactNode {
  const [shown, setShown] = useState(LATEST_SHOWN);
  // A stream of pieces is one step.
  const steps = task.events.filter(({ type }, at, all) => type !== 'task.artifact' || all[at - 1]?.type !== type);
  return (
    <Section title={t('Timeline')}>
      {steps.length > shown && (
        <Button variant="default" size="xs" onClick={() => setShown(shown * 4)}>
          {t('Show earlier events')}
        </Button>
      )}
      <Timeline active={steps.length} bulletSize={10} lineWidth={2} className="timeline">
        {steps.slice(-shown).map((event) => (
          <Timeline.Item key={event.id} title={titleOf(event)}>
            <Text>{noteOf(event)}</Text>
            <Text size="xs" c="dimmed">
              {time(event.created_at, 'medium')}
            </Text>
          </Timeline.Item>
        ))}
      </Timeline>
    </Section>
  );
}

export function Attempts({ task }: { task: Task }): ReactNode {
  return (
    <Section title={t('Attempts')}>
      <Rows
        rows={task.attempts}
        rowKey={({ attempt }) => attempt}
        columns={[
          ['#', ({ attempt }) => attempt],
          [t('Agent'), ({ agent_id }) => <AgentLink id={agent_id} />, 'text'],
          [t('Status'), ({ status }) => <Status of={status} />],
          task.attempts.some(({ error }) => error) && [t('Error'), ({ error }) => error && worded(error), 'text'],
          [t('Price'), ({ pricing }) => price(pricing), 'number'],
          [
            t('Took'),
            ({ started_at, ended_at }) =>
              started_at && ended_at ? duration(Date.parse(ended_at) - Date.parse(started_at)) : NONE,
            'number',
          ],
        ]}
      />
    </Section>
  );
}
