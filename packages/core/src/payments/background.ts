import { type Background, callingOut } from '../events/index.ts';
import { noticeRepayableDebts, REPAY_DEBT_JOB, repayDebt } from '../ledger/index.ts';
import { SEND_PAYOUT_JOB } from './payout-records.ts';
import { CHECK_TOP_UP_JOB } from './stripe/book-payments.ts';
import { BOOK_COSTS_JOB, bookStripeCosts } from './stripe/costs.ts';
import { sendPayout } from './stripe/send-payout.ts';
import { checkTopUp } from './top-ups.ts';

export const background: Background = {
  jobs: {
    [CHECK_TOP_UP_JOB]: callingOut(checkTopUp),
    [SEND_PAYOUT_JOB]: callingOut(sendPayout),
    [BOOK_COSTS_JOB]: callingOut(bookStripeCosts),
    [REPAY_DEBT_JOB]: repayDebt,
  },
  consumers: [noticeRepayableDebts],
};
