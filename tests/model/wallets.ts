// The model's money, in plain numbers of millionths and whole days. The model shares no code with the hub.
type Pot = 'promotional' | 'paid_in' | 'earned';
type Pots = Record<Pot, number>;

const POTS: Pot[] = ['promotional', 'paid_in', 'earned'];
export const DAY_LIMIT = 15_000_000;

export const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
export const feeOn = (charge: number) => Math.floor(charge / 40);

/** Takes up to `amount` out of the pots in turn, and says what came from each. */
function take(pots: Pots, order: Pot[], amount: number): Pots {
  const taken = { promotional: 0, paid_in: 0, earned: 0 };
  for (const pot of order) {
    taken[pot] = Math.min(pots[pot], amount - sum(Object.values(taken)));
    pots[pot] -= taken[pot];
  }
  return taken;
}

/** Every tenant's price by the unit: the rate for each of the first ten, half of it for the rest, and at least three's worth. */
export const unitsCost = (rate: number, units: number) =>
  Math.ceil(Math.max(3 * rate, Math.min(units, 10) * rate + (Math.max(units - 10, 0) * rate) / 2));

/** A tenant with one wallet, one key with a daily limit, and an agent for each kind of price. */
export class Tenant {
  pots: Pots = { promotional: 0, paid_in: 0, earned: 0 };
  debt = 0;
  earnings: { day: number; amount: number }[] = [];
  purchases: Deal[] = [];
  prices = { per_task: 1_250_001, per_token: 12_345.5, subscription: 7_770_000, per_unit: 200_001, offer: 0 };
  /** How many tasks its agents priced by the unit and by offer each give a buyer for nothing. */
  freeTasks = 1;
  /** Of its agent that is sold by subscription. */
  paused = false;
  /** Those besides itself who can see its subscription agent. Null is everyone. */
  sharedWith: Tenant[] | null = null;

  get available() {
    return this.debt > 0 ? 0 : sum(Object.values(this.pots));
  }

  get held() {
    return sum(this.purchases.filter((deal) => deal.hold).map((deal) => deal.amount));
  }

  /** The amount may take the place of a deal's hold. Money that is held already needs no funds. */
  canSpend(amount: number, day: number, replaced?: Deal) {
    const others = this.purchases.filter((deal) => deal.day === day && deal !== replaced);
    const more = amount - (replaced?.amount ?? 0);
    return more <= this.available && sum(others.map((deal) => deal.amount)) + amount <= DAY_LIMIT;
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

  repayDebt() {
    const owed = this.debt;
    this.debt = 0;
    this.surrender(owed);
  }

  withdrawable(day: number) {
    const recent = sum(this.earnings.filter((each) => day < each.day + 7).map((each) => each.amount));
    return this.debt > 0 ? 0 : Math.max(0, this.pots.earned - recent);
  }
}

/** What the seller gets of a payment as gifts and as cash, and what the hub gets as cash. */
function split(paid: Pots) {
  const charge = sum(Object.values(paid));
  const feeOnGift = charge === 0 ? 0 : Math.floor((feeOn(charge) * paid.promotional) / charge);
  const cashFee = feeOn(charge) - feeOnGift;
  return { gift: paid.promotional - feeOnGift, cash: charge - paid.promotional - cashFee, cashFee };
}

/** The money for one task, or for one period of a subscription. */
export class Deal {
  buyer: Tenant;
  seller: Tenant;
  day: number;
  /** What is held, or what stands of the charge. */
  amount: number;
  refunded = 0;
  /** Null once it has ended. */
  hold: Pots | null;
  cashFee = 0;
  /** What stands of the payment, by the buyer's pots. */
  private paid: Pots = { promotional: 0, paid_in: 0, earned: 0 };
  private earning = { day: 0, amount: 0 };

  constructor(buyer: Tenant, seller: Tenant, amount: number, day: number) {
    [this.buyer, this.seller, this.amount, this.day] = [buyer, seller, amount, day];
    this.hold = take(buyer.pots, POTS, amount);
    buyer.purchases.push(this);
  }

  holdOnly(amount: number) {
    if (amount !== this.amount) this.holdAnew(amount, this.day);
  }

  holdAnew(amount: number, day: number) {
    for (const pot of POTS) this.buyer.pots[pot] += this.hold![pot];
    Object.assign(this, { amount, day, hold: take(this.buyer.pots, POTS, amount) });
  }

  pay(charge: number, day: number) {
    const { buyer, seller } = this;
    this.paid = take(this.hold!, POTS, charge);
    const { gift, cash, cashFee } = split(this.paid);
    for (const pot of POTS) buyer.pots[pot] += this.hold![pot];
    Object.assign(this, { hold: null, amount: charge, cashFee, earning: { day, amount: cash } });
    seller.pots.promotional += gift;
    seller.pots.earned += cash;
    seller.earnings.push(this.earning);
  }

  /** The status that a request for a refund gets. With no amount, it is for all that stands. */
  answerRefund(amount: number | undefined, byOperator: boolean) {
    if (this.hold || this.amount === 0) return 409;
    if (amount !== undefined && amount > this.amount) return 422;
    return this.refund(amount ?? this.amount, byOperator) ? 201 : 402;
  }

  /** Leaves everyone as if less had been paid. False when the seller lacks the money, and may not owe it. */
  private refund(amount: number, mayOwe: boolean) {
    const { buyer, seller } = this;
    const stands = { ...this.paid };
    const back = take(stands, POTS.toReversed(), amount);
    const [before, after] = [split(this.paid), split(stands)];
    const [gift, cash] = [before.gift - after.gift, before.cash - after.cash];
    // A gift that the seller has spent is bought back from the hub with cash.
    const bought = Math.max(0, gift - seller.pots.promotional);
    const due = Math.max(0, cash) + bought;
    if (!mayOwe && due > seller.pots.earned + seller.pots.paid_in) return false;
    seller.debt += due - sum(Object.values(take(seller.pots, ['earned', 'paid_in'], due)));
    seller.pots.promotional -= gift - bought;
    seller.pots.earned -= Math.min(0, cash);
    for (const pot of POTS) buyer.pots[pot] += back[pot];
    this.cashFee += after.cashFee - before.cashFee + bought;
    this.earning.amount = after.cash;
    Object.assign(this, { paid: stands, amount: this.amount - amount, refunded: this.refunded + amount });
    return true;
  }
}
