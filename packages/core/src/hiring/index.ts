export { approveTask, declineTask } from './approval.ts';
export { deadlineOf } from './deadlines.ts';
export { type TryFailover, withFailover } from './failover.ts';
export { needOf } from './need.ts';
export { candidatesFor, type Need, noOffer, offerFrom, rulesOutAgent } from './offers.ts';
export { openPurse } from './purse.ts';
export { quoteTask } from './quote.ts';
