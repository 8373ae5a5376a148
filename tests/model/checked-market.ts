// The model of checked tasks, for one buyer with one project. Amounts are cents. Each command returns the HTTP status
// that the hub should answer with.
import { sum } from './wallets.ts';

export const CENTS = { agent: 100, judge: 10 };

export type Part = 'schema' | 'judge';

export interface CheckedOrder {
  /** What the buyer asks for, and what the seller guarantees. */
  parts: Part[];
  guaranteed: Part[];
  redos: number;
  review: boolean;
  budget: number;
}

const judgesShare = ({ parts, redos }: CheckedOrder) => (parts.includes('judge') ? CENTS.judge * (redos + 1) : 0);

export class CheckedTask {
  stage: 'working' | 'judging' | 'completed' | 'failed' | 'canceled' = 'working';
  money = 'held';
  check = 'pending';
  /** The number of the try whose output the buyer can read. */
  shownTry: number | null = null;
  tries = 0;
  /** What its agent and its judges hold or were paid. */
  amount = CENTS.agent;
  judgesPaid = 0;
  /** What the project still keeps for judges that are not hired yet. */
  reserve: number;
  dueDay: number;
  order: CheckedOrder;
  private market: CheckedMarket;

  constructor(market: CheckedMarket, order: CheckedOrder) {
    [this.market, this.order, this.reserve, this.dueDay] = [market, order, judgesShare(order), market.day + 2];
  }

  get running() {
    return this.money === 'held';
  }

  get cost() {
    return this.amount + this.judgesPaid + (this.stage === 'judging' ? CENTS.judge : 0);
  }

  private close(money: 'settled' | 'refunded') {
    Object.assign(this, { money, amount: money === 'settled' ? this.amount : 0, dueDay: Infinity });
  }

  private end(stage: 'completed' | 'failed' | 'canceled', check: string, shown: boolean) {
    Object.assign(this, { stage, check, reserve: 0, shownTry: shown ? this.tries : null });
    if (!shown) this.close('refunded');
    else if (check === 'passed' && !this.order.review) this.close('settled');
    else if (check === 'failed') Object.assign(this, { money: 'disputed', dueDay: this.market.day + 14 });
    else Object.assign(this, { money: 'awaiting_acceptance', dueDay: this.market.day + 3 });
  }

  private failBy(part: Part) {
    if (!this.order.guaranteed.includes(part)) this.end('completed', 'failed', true);
    else if (this.tries > this.order.redos) this.end('failed', 'failed', false);
    else this.stage = 'working';
  }

  deliver(fitsSchema: boolean) {
    if (this.stage !== 'working') return 409;
    const { parts } = this.order;
    this.tries++;
    if (parts.includes('schema') && !fitsSchema) this.failBy('schema');
    else if (!parts.includes('judge')) this.end('completed', 'passed', true);
    else if (this.market.available < CENTS.judge) this.end('completed', 'unavailable', true);
    else Object.assign(this, { stage: 'judging', reserve: this.reserve - CENTS.judge });
    return 200;
  }

  rule(answer: 'pass' | 'fail' | 'unclear' | 'error') {
    if (answer !== 'error') this.judgesPaid += CENTS.judge;
    if (answer === 'fail') this.failBy('judge');
    else this.end('completed', answer === 'pass' ? 'passed' : 'unavailable', true);
    return 200;
  }

  giveUp() {
    if (this.stage !== 'working') return 409;
    this.end('failed', 'skipped', false);
    return 200;
  }

  cancel() {
    if (!this.running) return this.stage === 'canceled' ? 200 : 409;
    this.end('canceled', 'skipped', this.stage === 'judging' && !this.order.guaranteed.includes('judge'));
    return 200;
  }

  accept() {
    if (this.running || this.money === 'refunded') return 409;
    this.close('settled');
    return 200;
  }

  timeOut() {
    if (this.stage === 'judging') this.end('completed', 'unavailable', true);
    else if (this.running) this.giveUp();
    else this.close(this.money === 'disputed' ? 'refunded' : 'settled');
  }
}

export class CheckedMarket {
  day = 0;
  credit = 0;
  budget = 0;
  tasks: CheckedTask[] = [];

  get available() {
    return this.credit - sum(this.tasks.map(({ cost }) => cost));
  }

  get remaining() {
    return this.budget - sum(this.tasks.map(({ cost, reserve }) => cost + reserve));
  }

  send(order: CheckedOrder) {
    const most = CENTS.agent + judgesShare(order);
    if (order.budget < most) return 422;
    if (this.available < CENTS.agent || this.remaining < most) return 402;
    this.tasks.push(new CheckedTask(this, order));
    return 201;
  }

  wait(days: number) {
    this.day += days;
    for (const task of this.tasks) if (task.dueDay <= this.day) task.timeOut();
  }
}
