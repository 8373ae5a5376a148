// An account of the hub's rules for money, in plain numbers and whole days. It shares no code with the hub.
type Pot = 'promotional' | 'paid_in' | 'earned';
type Pots = Record<Pot, number>;

const POTS: Pot[] = ['promotional', 'paid_in', 'earned'];
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** Takes up to `amount` out of the pots in turn, and says what came from each. */
function take(pots: Pots, order: Pot[], amount: number): Pots {
  const taken = { promotional: 0, paid_in: 0, earned: 0 };
  for (const pot of order) {
    taken[pot] = Math.min(pots[pot], amount - sum(Object.values(taken)));
    pots[pot] -= taken[pot];
  }
  return taken;
}

/** A tenant with one wallet, and one agent that is sold by subscription. Amounts are millionths. */
export class ModelTenant {
  pots: Pots = { promotional: 0, paid_in: 0, earned: 0 };
  debt = 0;
  earnings: { day: number; amount: number }[] = [];
  paused = false;
  price: number;

  constructor(price: number) {
    this.price = price;
  }

  get available() {
    return this.debt > 0 ? 0 : sum(Object.values(this.pots));
  }

  /** Cash repays debt first. Up to `asEarned` of the rest counts as earnings. */
  receive(amount: number, asEarned = 0) {
    const left = Math.max(0, amount - this.debt);
    this.debt -= amount - left;
    this.pots.earned += Math.min(left, asEarned);
    this.pots.paid_in += left - Math.min(left, asEarned);
  }

  /** Cash that the tenant must give up, or else owe. Returns how much of it was earnings. */
  surrender(amount: number) {
    const taken = take(this.pots, ['paid_in', 'earned'], amount);
    this.debt += amount - taken.paid_in - taken.earned;
    return taken.earned;
  }

  withdrawable(day: number) {
    const recent = sum(this.earnings.filter((each) => day < each.day + 7).map((each) => each.amount));
    return this.debt > 0 ? 0 : Math.max(0, this.pots.earned - recent);
  }
}

export interface ModelSubscription {
  buyer: ModelTenant;
  seller: ModelTenant;
  budget: number;
  renews: boolean;
  startDay: number;
  hold: Pots;
  lostDays: Set<number>;
}

export class BillingModel {
  day = 0;
  fees = 0;
  running: ModelSubscription[] = [];
  tenants: ModelTenant[];

  constructor(prices: number[]) {
    this.tenants = prices.map((price) => new ModelTenant(price));
  }

  find(buyer: ModelTenant, seller: ModelTenant) {
    return this.running.find((each) => each.buyer === buyer && each.seller === seller);
  }

  held(tenant: ModelTenant) {
    return sum(this.running.filter(({ buyer }) => buyer === tenant).flatMap(({ hold }) => Object.values(hold)));
  }

  /** The status that the hub should answer with. */
  subscribe(buyer: ModelTenant, seller: ModelTenant, budget: number) {
    if (this.find(buyer, seller)) return 200;
    if (seller.paused) return 409;
    if (seller.price > budget) return 422;
    if (seller.price > buyer.available) return 402;
    const hold = take(buyer.pots, POTS, seller.price);
    this.running.push({ buyer, seller, budget, renews: true, startDay: this.day, hold, lostDays: new Set() });
    return 201;
  }

  /** Notes today as lost for the subscribers of every paused agent. */
  notePauses() {
    for (const each of this.running)
      if (each.seller.paused && this.day < each.startDay + 30) each.lostDays.add(this.day);
  }

  wait(days: number) {
    for (let passed = 0; passed < days; passed++) {
      this.day++;
      this.notePauses();
    }
    for (const ended of this.running.filter(({ startDay }) => this.day >= startDay + 30)) {
      this.settle(ended);
      this.running.splice(this.running.indexOf(ended), 1);
      if (ended.renews) this.subscribe(ended.buyer, ended.seller, ended.budget);
    }
    for (const tenant of this.tenants) {
      const owed = tenant.debt;
      tenant.debt = 0;
      tenant.surrender(owed);
    }
  }

  private settle({ buyer, seller, hold, lostDays }: ModelSubscription) {
    const price = sum(Object.values(hold));
    const charge = Math.ceil((price * (30 - lostDays.size)) / 30);
    const fee = Math.floor(charge / 40);
    const gift = take(hold, POTS, charge).promotional;
    const feeOnGift = charge === 0 ? 0 : Math.floor((fee * gift) / charge);
    for (const pot of POTS) buyer.pots[pot] += hold[pot];
    const amount = charge - gift - (fee - feeOnGift);
    seller.pots.promotional += gift - feeOnGift;
    seller.pots.earned += amount;
    seller.earnings.push({ day: this.day, amount });
    this.fees += fee - feeOnGift;
  }
}
