import { closeBooks, INVOICE_JOB, issueInvoices, noticeRefunds } from '../books/index.ts';
import type { Background } from '../events/index.ts';
import { ALLOWANCE_JOB, fillAllowance } from '../ledger/index.ts';
import { makePartitions } from '../platform/partitions.ts';
import { RETIME_JOB, retimeTenant } from '../tasks/index.ts';
import { applyRetention, ERASE_JOB, eraseTenant, sweepExpired } from '../privacy/index.ts';
import { observeEvents } from './metrics/activity.ts';

export const background: Background = {
  jobs: { [ERASE_JOB]: eraseTenant, [RETIME_JOB]: retimeTenant, [ALLOWANCE_JOB]: fillAllowance },
  recurring: {
    close_books: closeBooks,
    [INVOICE_JOB]: issueInvoices,
    apply_retention: applyRetention,
    sweep_expired: sweepExpired,
    make_partitions: makePartitions,
  },
  consumers: [noticeRefunds, observeEvents],
};
