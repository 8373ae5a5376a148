// The model's tasks and subscriptions. Each command returns the HTTP status that the hub should answer with.
import { Deal, feeOn, sum, type Tenant, unitsCost } from './wallets.ts';

export interface Order {
  buyer: Tenant;
  seller: Tenant;
  pricing: keyof Tenant['prices'];
  budget: number;
  instant: boolean;
  acceptOffers: boolean;
  days: number;
  bytes: number;
  parent?: Task;
}

export class Task {
  status = 'submitted';
  money = 'held';
  /** When the present state ends by itself. */
  dueDay: number;
  inputBytes: number;
  outputBytes = 0;
  answered = false;
  trial = false;
  /** The amount of the offer that awaits its answer. */
  offer: number | null = null;
  private offered = false;
  private agreed = false;
  order: Order;
  deal: Deal;
  private rate: number;
  private market: Market;

  constructor(market: Market, order: Order, hold: number) {
    [this.market, this.order, this.inputBytes] = [market, order, order.bytes];
    this.rate = order.seller.prices[order.pricing];
    this.dueDay = Math.min(market.day + order.days, order.parent?.dueDay ?? Infinity);
    this.deal = new Deal(order.buyer, order.seller, hold, market.day);
  }

  get running() {
    return this.money === 'held';
  }

  private when(allowed: boolean, change: () => unknown) {
    if (allowed) change();
    return allowed ? 200 : 409;
  }

  private close(money: 'settled' | 'refunded', charge = 0) {
    this.deal.pay(charge, this.market.day);
    Object.assign(this, { money, dueDay: Infinity, offer: null });
  }

  /** `reported` is the tokens or the units that the agent says it used. */
  private charge(reported?: number) {
    const { budget, instant } = this.order;
    const pricing = this.agreed || this.trial ? 'per_task' : this.order.pricing;
    const bytes = this.inputBytes + this.outputBytes;
    const tokens = reported ?? Math.ceil(bytes / 4);
    const metered = pricing === 'per_token' || pricing === 'per_unit';
    const cost = pricing === 'per_unit' ? unitsCost(this.rate, reported ?? 0) : Math.ceil(tokens * this.rate);
    const charge = metered ? Math.min(budget, cost) : this.deal.amount;
    const doubtful =
      this.status === 'canceled' || (metered && charge === budget) || (pricing === 'per_token' && tokens > bytes);
    if (charge === 0 || (instant && !doubtful)) return this.close('settled', charge);
    this.deal.holdOnly(charge);
    Object.assign(this, { money: 'awaiting_acceptance', dueDay: this.market.day + 3, offer: null });
  }

  progress(bytes: number) {
    return this.when(this.running, () =>
      Object.assign(this, {
        status: this.offer === null ? 'working' : this.status,
        outputBytes: this.outputBytes + bytes,
      }),
    );
  }

  ask() {
    return this.when(this.running, () => Object.assign(this, { status: 'input_required', offer: null }));
  }

  makeOffer(amount: number) {
    const { pricing, acceptOffers, budget } = this.order;
    return this.when(this.running, () => {
      const unasked = !this.offered && (this.trial || (pricing === 'offer' && acceptOffers && amount <= budget));
      Object.assign(this, { status: 'input_required', offer: amount, offered: true });
      if (unasked) this.acceptOffer();
    });
  }

  acceptOffer() {
    const { buyer, parent } = this.order;
    const { offer, deal, market } = this;
    if (offer === null) return 409;
    if (!this.trial) {
      if (!buyer.canSpend(offer, market.day, deal)) return 402;
      if (parent && !market.canPassOn(parent, offer - deal.amount)) return 402;
      deal.holdAnew(offer, market.day);
      this.agreed = true;
    }
    Object.assign(this, { status: 'working', offer: null });
    return 200;
  }

  declineOffer() {
    return this.when(this.offer !== null, () => {
      if (this.order.pricing === 'offer' && !this.agreed && !this.trial) this.fail('canceled');
      else Object.assign(this, { status: 'working', offer: null });
    });
  }

  answer(bytes: number) {
    const asked = this.status === 'input_required' && this.offer === null;
    return this.when(asked, () => Object.assign(this, { status: 'working', inputBytes: this.inputBytes + bytes }));
  }

  complete(bytes: number, used?: number) {
    if (this.status === 'completed' && bytes === this.outputBytes) return 200;
    return this.when(this.running, () => {
      Object.assign(this, { status: 'completed', outputBytes: bytes });
      this.charge(used);
    });
  }

  fail(status = 'failed') {
    return this.when(this.running, () => {
      this.status = status;
      this.close('refunded');
    });
  }

  cancel() {
    if (this.status === 'canceled') return 200;
    return this.when(this.running, () => {
      this.status = 'canceled';
      if (this.outputBytes > 0) this.charge();
      else this.close('refunded');
    });
  }

  accept() {
    if (this.money === 'settled') return 200;
    return this.when(!this.running && this.money !== 'refunded', () => this.close('settled', this.deal.amount));
  }

  dispute() {
    const open = { money: 'disputed', dueDay: this.market.day + 14 };
    return this.when(this.money === 'awaiting_acceptance', () => Object.assign(this, open));
  }

  /** A tenant that hired itself speaks as the requester. */
  defend() {
    return this.when(this.money === 'disputed', () => (this.answered = this.order.buyer !== this.order.seller));
  }

  resolve(percent: number) {
    const charge = Math.ceil((this.deal.amount * percent) / 100);
    return this.when(this.money === 'disputed', () => this.close(charge > 0 ? 'settled' : 'refunded', charge));
  }

  timeOut() {
    if (this.running) this.fail();
    else if (this.money === 'disputed') this.resolve(this.answered ? 100 : 0);
    else this.accept();
  }
}

interface Subscription {
  period: Deal;
  budget: number;
  renews: boolean;
  lostDays: Set<number>;
}

const sees = (buyer: Tenant, seller: Tenant) => buyer === seller || (seller.sharedWith?.includes(buyer) ?? true);

export class Market {
  day = 0;
  tasks: Task[] = [];
  subscriptions: Subscription[] = [];
  tenants: Tenant[];

  constructor(tenants: Tenant[]) {
    this.tenants = tenants;
  }

  get fees() {
    return sum(this.tenants.flatMap(({ purchases }) => purchases.map((deal) => deal.cashFee)));
  }

  costOfChildren(parent: Task) {
    return sum(this.tasks.filter(({ order }) => order.parent === parent).map(({ deal }) => deal.amount));
  }

  canPassOn(parent: Task, more: number) {
    return this.costOfChildren(parent) + more <= parent.deal.amount - feeOn(parent.deal.amount);
  }

  /** A free task that ended with nothing to show is given back. */
  private isTrial({ buyer, seller, pricing }: Order) {
    const taken = this.tasks.filter(({ trial, running, outputBytes }) => trial && (running || outputBytes > 0));
    const same = taken.filter(
      ({ order }) => order.buyer === buyer && order.seller === seller && order.pricing === pricing,
    );
    return (pricing === 'per_unit' || pricing === 'offer') && same.length < seller.freeTasks;
  }

  send(order: Order) {
    const { buyer, seller, pricing, budget, parent } = order;
    if (parent && !parent.running) return 409;
    const trial = this.isTrial(order);
    const holds = { per_task: seller.prices.per_task, per_token: budget, per_unit: budget, subscription: 0, offer: 0 };
    const hold = trial ? 0 : holds[pricing];
    if (pricing === 'subscription') {
      if (!sees(buyer, seller)) return 404;
      if (seller.paused) return 422;
      if (!this.subscription(buyer, seller)) return 402;
    } else if (hold > 0) {
      if (budget < (pricing === 'per_unit' ? unitsCost(seller.prices.per_unit, 1) : hold)) return 422;
      if (!buyer.canSpend(hold, this.day)) return 402;
      if (parent && !this.canPassOn(parent, hold)) return 402;
    }
    this.tasks.push(Object.assign(new Task(this, order, hold), { trial }));
    return 201;
  }

  subscription(buyer: Tenant, seller: Tenant) {
    return this.subscriptions.find(({ period }) => period.buyer === buyer && period.seller === seller);
  }

  subscribe(buyer: Tenant, seller: Tenant, budget: number) {
    const price = seller.prices.subscription;
    if (!sees(buyer, seller)) return 404;
    if (this.subscription(buyer, seller)) return 200;
    if (seller.paused) return 409;
    if (price > budget) return 422;
    if (!buyer.canSpend(price, this.day)) return 402;
    const period = new Deal(buyer, seller, price, this.day);
    this.subscriptions.push({ period, budget, renews: true, lostDays: new Set() });
    return 201;
  }

  private noteLockouts() {
    for (const { period, lostDays } of this.subscriptions) {
      const lockedOut = period.seller.paused || !sees(period.buyer, period.seller);
      if (lockedOut && this.day < period.day + 30) lostDays.add(this.day);
    }
  }

  /** The agent's subscribers are refunded today and every day that is left. */
  retire(seller: Tenant) {
    for (const ended of this.subscriptions.filter(({ period }) => period.seller === seller)) {
      for (let day = this.day; day < ended.period.day + 30; day++) ended.lostDays.add(day);
      this.close(ended);
    }
  }

  private close(ended: Subscription) {
    const { period, lostDays } = ended;
    period.pay(Math.ceil((period.amount * (30 - lostDays.size)) / 30), this.day);
    this.subscriptions.splice(this.subscriptions.indexOf(ended), 1);
  }

  wait(days: number) {
    for (let passed = 0; passed < days; passed++) {
      this.day++;
      this.noteLockouts();
    }
  }

  /** What the hub does by itself. */
  runTimers() {
    this.noteLockouts();
    for (const task of this.tasks) if (task.dueDay <= this.day) task.timeOut();
    const orphans = () => this.tasks.filter(({ running, order }) => running && order.parent?.running === false);
    while (orphans().length > 0) for (const task of orphans()) task.cancel();
    for (const ended of this.subscriptions.filter(({ period }) => this.day >= period.day + 30)) {
      const { period } = ended;
      const place = this.subscriptions.indexOf(ended);
      this.close(ended);
      const renewed = ended.renews && this.subscribe(period.buyer, period.seller, ended.budget) === 201;
      if (renewed) this.subscriptions.splice(place, 0, this.subscriptions.pop()!);
    }
    for (const tenant of this.tenants) tenant.repayDebt();
  }
}
