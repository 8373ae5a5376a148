export { background } from './background.ts';
export { chargesPerUse, costOf, feeOn, holdFor, meter } from './charges.ts';
export { refusalError, requireRoom, type SpendCap, type SpendRefusal } from './caps.ts';
export { approvalNeeded, capsOnHold, fundingFor, type Payer } from './funding.ts';
export {
  isClosed,
  projectClosed,
  projectCounter,
  projectIdFor,
  type ProjectRow,
  projectRows,
  requireOpenProject,
} from './project-budgets.ts';
export { type AcceptedMandate, acceptMandate } from './mandates/accept.ts';
export { signCheckout } from './mandates/checkout.ts';
export { listMandateKeys, registerMandateKey, removeMandateKey } from './mandates/keys.ts';
export { signMandateReceipt } from './mandates/receipts.ts';
export { signStatement } from './signing.ts';
export { changeSubscription, getSubscription, listSubscriptions, subscribe } from './subscriptions/commands.ts';
export { PERIOD_DAYS, PERIOD_END_JOB } from './subscriptions/periods.ts';
export { subscriptionView } from './subscriptions/view.ts';
export { trialKey, trialsLeft, TrialTaken, withTrialRaces } from './trials.ts';
