import type { Page } from '@a2a-hub/contracts/common';
import type { Review } from '@a2a-hub/contracts/reviews';
import type { Task } from '@a2a-hub/contracts/tasks';
import { Input, Rating } from '@mantine/core';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { LongField } from '../../ui/fields.tsx';
import { Form, useEnclosingForm } from '../../ui/Form.tsx';
import { Section } from '../../ui/Page.tsx';
import { ReviewItem, starsLabel } from '../reviews/ReviewList.tsx';
import { useIsRequester } from './NextStep.tsx';

function RatingField(): ReactNode {
  const form = useEnclosingForm();
  const rating = String(form.values.rating);
  return (
    <Input.Wrapper label={t('Rating')} labelElement="div" error={form.errors.rating}>
      <input hidden readOnly required name="rating" data-api-path="rating" value={rating} />
      <Rating
        size="lg"
        value={Number(rating)}
        getSymbolLabel={starsLabel}
        onChange={(stars) => form.setFieldValue('rating', String(stars))}
      />
    </Input.Wrapper>
  );
}

function wasWorkedOn({ status, artifacts, messages, attempts, check }: Task): boolean {
  const failedUnseen = attempts.some(({ error }) => error?.code === 'check_failed');
  if (check && failedUnseen && status !== 'completed') return false;
  return (
    status === 'completed' ||
    status === 'failed' ||
    artifacts.length > 0 ||
    (status === 'canceled' && messages.length > 1)
  );
}

export function TaskReview({ task }: { task: Task }): ReactNode {
  const { task_id } = task;
  const { isOperator, can } = useSession();
  const isRequester = useIsRequester(task);
  const enabled = task.completed_at !== null && (isOperator || can('read', 'tasks:send'));
  const reviews = useApi<Page<Review>>('/reviews', { task_id }, { enabled }).data?.items;
  if (!reviews || (!reviews[0] && !(isRequester && wasWorkedOn(task)))) return null;
  return (
    <Section title={t('Review')}>
      {reviews[0] ? (
        <ReviewItem review={reviews[0]} />
      ) : (
        <Form
          initial={{ rating: '', comment: '' }}
          submit={(body) => post(path`/tasks/${task_id}/reviews`, body)}
          label={t('Post the review')}
        >
          <RatingField />
          <LongField name="comment" label={t('Comment (optional, and public)')} rows={2} />
        </Form>
      )}
    </Section>
  );
}
