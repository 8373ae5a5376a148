export { background } from './background.ts';
export { listAttention } from './list.ts';
