import type { ErrorCode } from '@a2a-hub/contracts/errors';
import { Button, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Refusal } from '../api/problem.ts';
import { worded } from '../language/reasons.ts';
import { t } from '../language/translate.ts';
import { Notice } from './Notice.tsx';

const AWAY = t('The hub is busy or away. Try again shortly.');
const REFUSED = t('The hub refused this.');
const WRONG_FIELDS = t('Some of what was entered is not valid.');

/** What each refusal means, in the visitor's language. The finer reason follows it. */
const HEADLINES: Record<ErrorCode, string> = {
  unauthenticated: t('You are not signed in, or your session has ended.'),
  insufficient_funds: t('The wallet does not have enough money.'),
  spend_limit_reached: t('This would pass a spending limit.'),
  subscription_required: t('This agent needs a subscription.'),
  forbidden: t('You do not have permission for this.'),
  insufficient_scope: t('You do not have permission for this.'),
  tenant_suspended: t('This tenant is suspended.'),
  not_found: t('This does not exist, or you may not see it.'),
  conflict: t('This conflicts with the present state.'),
  invalid_state: t('This conflicts with the present state.'),
  offer_open: t('An offer awaits your answer'),
  dispute_open: t('The charge has been disputed meanwhile, so nothing was paid.'),
  charge_changed: t('Output has arrived meanwhile, so canceling is no longer free. The task goes on.'),
  statement_unseen: t('A party has added a statement. Read it, and rule again.'),
  session_changed: t('Another window has signed in as someone else. Reload this one.'),
  name_taken: t('That name is taken.'),
  already_reviewed: t('This task has been reviewed already.'),
  agent_unavailable: t('This agent is not taking tasks now.'),
  not_configured: t('This hub is not set up for that.'),
  content_erased: t('The content has been erased.'),
  too_large: t('That is too large.'),
  validation_failed: WRONG_FIELDS,
  input_invalid: WRONG_FIELDS,
  budget_too_low: t('The budget does not cover the price.'),
  address_not_allowed: t('The hub may not call that address.'),
  card_unreachable: t('The card could not be fetched.'),
  card_invalid: t('The card could not be understood.'),
  choice_required: t('Choose a tool or an operation.'),
  ownership_not_proven: t('The proof of ownership was not found.'),
  limit_reached: t('A limit has been reached.'),
  rate_limited: t('Too many requests. Wait a moment.'),
  internal_error: t('The hub failed. Try again.'),
  provider_unavailable: AWAY,
  database_unavailable: AWAY,
  overloaded: AWAY,
  nested_too_deeply: WRONG_FIELDS,
  agent_id_expected: t('Pick the agent from the list, or clear the search.'),
  no_matching_agent: t('No agent can take this task.'),
  // Only a program can bring these about.
  invalid_json: REFUSED,
  bad_request: REFUSED,
  mandate_refused: REFUSED,
  method_not_allowed: REFUSED,
  lease_lost: REFUSED,
  unsupported_media_type: REFUSED,
  range_not_satisfiable: REFUSED,
  idempotency_key_reused: REFUSED,
  output_invalid: REFUSED,
  output_empty: REFUSED,
  loop_detected: REFUSED,
};

export function headlineOf(error: Error): string {
  if (!(error instanceof Refusal)) return t('The hub cannot be reached. Check your connection.');
  return HEADLINES[error.problem.code] ?? REFUSED;
}

/** A detail without a reason is for a program: it names a header or a route, which is no help to a person. */
export function detailOf(error: Error): string | undefined {
  if (!(error instanceof Refusal)) return undefined;
  const { detail, why, errors } = error.problem;
  return why ? worded({ message: detail, why }) : errors?.map(worded).join(' ');
}

export function Problem({ error, retry }: { error: Error; retry?: () => unknown }): ReactNode {
  const problem = error instanceof Refusal ? error.problem : undefined;
  const again = retry && (
    <Button variant="default" size="xs" onClick={() => void retry()}>
      {t('Try again')}
    </Button>
  );
  // In another tab, so that a form on this one keeps what was typed.
  const signIn = problem?.code === 'unauthenticated' && (
    <Button component="a" href="/sign-in" target="_blank" size="xs">
      {t('Sign in')}
    </Button>
  );
  return (
    <Notice
      tone="bad"
      title={headlineOf(error)}
      actions={
        (again ?? signIn) && (
          <>
            {signIn}
            {again}
          </>
        )
      }
    >
      {detailOf(error)}
      {problem?.code === 'internal_error' && <Text className="mono">{problem.request_id}</Text>}
    </Notice>
  );
}
