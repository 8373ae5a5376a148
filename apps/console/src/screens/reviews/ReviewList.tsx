import type { Page } from '@a2a-hub/contracts/common';
import type { Review } from '@a2a-hub/contracts/reviews';
import { Group, Stack, Text } from '@mantine/core';
import { Star } from 'lucide-react';
import type { ReactNode } from 'react';
import { path, post, type Query } from '../../api/client.ts';
import { usePages } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Action } from '../../ui/Action.tsx';
import { AgentLink, TaskLink, useAgent } from '../../ui/links.tsx';
import { Listed } from '../../ui/Loaded.tsx';
import { NoteDialog } from '../../ui/NoteDialog.tsx';
import { Notice, Tag } from '../../ui/Notice.tsx';

export const RATINGS = [1, 2, 3, 4, 5];

export function starsLabel(rating: number): string {
  return t('{{rating}} of 5 stars', { rating });
}

function ReviewActions({ review }: { review: Review }): ReactNode {
  const { tenantId, isOperator, can } = useSession();
  const agent = useAgent(review.agent_id);
  const route = path`/reviews/${review.review_id}`;
  if (isOperator) {
    return review.hidden ? (
      <Action look="small" label={t('Restore')} run={() => post(`${route}/restore`)} />
    ) : (
      <NoteDialog
        look="small"
        label={t('Hide')}
        about={t('A hidden review no longer counts. Both parties can read your reason.')}
        route={`${route}/hide`}
        field={['reason', t('Reason')]}
      />
    );
  }
  if (agent?.tenant_id !== tenantId || !can('agents:write')) return null;
  return (
    <NoteDialog
      look="small"
      label={t('Reply')}
      route={`${route}/reply`}
      field={['comment', t('Your public reply')]}
      initial={review.reply?.comment}
    />
  );
}

export function ReviewItem({ review, named }: { review: Review; named?: boolean }): ReactNode {
  const { rating, comment, reply, hidden, counted, task_id } = review;
  return (
    <Stack component="article" gap={6}>
      <Group gap="sm">
        <Group gap={1} role="img" aria-label={starsLabel(rating)}>
          {RATINGS.map((star) => (
            <Star key={star} size={15} stroke="#e8a317" fill={star <= rating ? '#e8a317' : 'none'} />
          ))}
        </Group>
        {named && <AgentLink id={review.agent_id} />}
        {named && task_id && <TaskLink id={task_id} />}
        {!counted && <Tag>{hidden ? t('Hidden') : t('Not counted')}</Tag>}
        <Text size="xs" c="dimmed" mr="auto">
          {time(review.created_at)}
        </Text>
        <ReviewActions review={review} />
      </Group>
      {comment && <Text className="prose">{comment}</Text>}
      {hidden && (
        <Notice tone="warn" title={t('Hidden by the operator')}>
          {hidden.reason}
        </Notice>
      )}
      {reply && (
        <Notice tone="plain" title={t("The owner's reply")}>
          <Text className="prose">{reply.comment}</Text>
        </Notice>
      )}
    </Stack>
  );
}

/** With `named`, each review says which agent and task it is about. */
export function ReviewList({ route, query, named }: { route: string; query?: Query; named?: boolean }): ReactNode {
  const pages = usePages<Page<Review>>(route, query);
  return (
    <Listed pages={pages} empty={t('No reviews yet.')}>
      {(reviews) => (
        <Stack gap="lg">
          {reviews.map((review) => (
            <ReviewItem key={review.review_id} review={review} named={named} />
          ))}
        </Stack>
      )}
    </Listed>
  );
}
