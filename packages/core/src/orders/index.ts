export { checkOrder, placeOrder, sendTask } from './send.ts';
