export { approveTask, declineTask } from './approval.ts';
export { deadlineOf, queueUntil } from './deadlines.ts';
export { acceptOffer, declineOffer, makeOffer, type ReceiveOffer, withOffers } from './bargaining.ts';
export { type TryFailover, withFailover } from './failover.ts';
export { needOf, needOfTask } from './need.ts';
export { candidatesFor, type Need, mostCostOf, noOffer, offerFrom, rulesOutAgent } from './offers.ts';
export { openPurse } from './purse.ts';
export { quoteTask } from './quote.ts';
export { judgeOffer, requireRoomBesideJudge } from './judges.ts';
