import type { AttentionKind } from '@a2a-hub/contracts/attention';
import { t } from '../../language/translate.ts';

export const KINDS: Record<AttentionKind, string> = {
  dispute_ending: t('Disputes that end soon'),
  dispute: t('Disputes'),
  approval: t('Spending to approve'),
  offer: t('Offers to answer'),
  payout_failed: t('Failed payouts'),
  low_balance: t('Low balances'),
  subscription_lapsing: t('Subscriptions that will lapse'),
  agent_down: t('Agents that are down'),
  listing_review: t('Reviews of listings'),
  report: t('Reports on listings'),
  invitation: t('Invitations to you'),
};
