import { t } from './translate.ts';

/** The statuses of tasks, attempts, settlements, agents, payments and deliveries. */
export const STATUSES = {
  submitted: [t('Submitted'), 'busy'],
  queued: [t('Queued'), 'busy'],
  working: [t('Working'), 'busy'],
  running: [t('Working'), 'busy'],
  input_required: [t('Needs an answer'), 'warn'],
  auth_required: [t('Needs authorization'), 'warn'],
  completed: [t('Completed'), 'good'],
  failed: [t('Failed'), 'bad'],
  canceled: [t('Canceled'), 'plain'],
  rejected: [t('Rejected'), 'bad'],
  held: [t('Held'), 'busy'],
  awaiting_acceptance: [t('Awaiting acceptance'), 'warn'],
  disputed: [t('Disputed'), 'bad'],
  settled: [t('Settled'), 'good'],
  refunded: [t('Refunded'), 'plain'],
  active: [t('Active'), 'good'],
  unreachable: [t('Unreachable'), 'bad'],
  pending_review: [t('Awaiting review'), 'warn'],
  upheld: [t('Upheld'), 'bad'],
  dismissed: [t('Dismissed'), 'plain'],
  paused: [t('Paused'), 'warn'],
  suspended: [t('Suspended'), 'bad'],
  closed: [t('Closed'), 'plain'],
  retired: [t('Retired'), 'plain'],
  lapsed: [t('Lapsed'), 'warn'],
  pending: [t('Pending'), 'busy'],
  paid: [t('Paid'), 'good'],
  expired: [t('Expired'), 'plain'],
  reversed: [t('Reversed'), 'warn'],
  delivered: [t('Delivered'), 'good'],
  disabled: [t('Disabled'), 'plain'],
} as const;

export type StatusName = keyof typeof STATUSES;
