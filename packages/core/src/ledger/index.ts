export { creditTenant, debitTenant } from './adjustments.ts';
export { ALLOWANCE_JOB, changeTenant, fillAllowance } from './allowances.ts';
export { noticeRepayableDebts, REPAY_DEBT_JOB, repayDebt, takeOrOwe } from './debts.ts';
export {
  endHold,
  holdIdOf,
  type HoldMove,
  moveHolds,
  placeHold,
  type TransferCause,
  walletIdOf,
  walletsDrawnOn,
} from './holds.ts';
export { minorUnitMicros, toMinorUnitsRoundedUp } from './minor-units.ts';
export { returnCharge } from './refunds.ts';
export { signUpTenant } from './sign-up.ts';
export { inLongSnapshot, inSnapshot } from './snapshot.ts';
export { ALL_TIME, GRAINS, type Span, spanOf, startOf } from './spans.ts';
export { during, duringById, readClosedUntil, rowsToSum, type Summary, type WalletName } from './summaries.ts';
export { cashFeeOf, digitsOf, findTransfer, postTransfer, smaller, type TransferRow } from './transfers.ts';
export { WALLET_SUMS, walletChange } from './wallet-sums.ts';
export {
  billedTenant,
  canHold,
  depositInto,
  insufficientFunds,
  listWallets,
  lockWallet,
  postAndTell,
  tooLittle,
  type WalletRow,
  type Shortfall,
  WalletShort,
} from './wallets.ts';
