/** Everything that the check knows, written down by the clients and agents as they go. Amounts are millionths. */

export const FEE_BPS = 250n;
export const STARTING_CREDIT = 10_000_000_000n;
export const TOKENS_USED = 7;
export const PAGES_USED = 5;
/** How many tasks `taster` does for each buyer for nothing. */
export const FREE_TASKS = 3;

/** What each listed agent costs for one of the run's tasks. */
export const PRICES = {
  steady: 30_001n,
  metered: BigInt(TOKENS_USED) * 1_300n,
  broker: 90_000n,
  flaky: 10_000n,
  standby: 20_000n,
  streamer: 50_000n,
  club: 0n,
  pages: 3n * 9_001n + 2n * 4_000n,
  bidder: 70_001n,
  taster: 15_000n,
  judge: 3_001n,
  vouched: 40_000n,
};
export type AgentName = keyof typeof PRICES;
export const SUBSCRIPTION_PRICE = 5_000_000n;

export interface Party {
  name: string;
  tenantId: string;
  apiKey: string;
}

/** How the agent behaves. */
export type Act =
  | 'prompt'
  | 'later'
  | 'twice'
  | 'late'
  | 'hang'
  | 'drop'
  | 'busy'
  | 'rubbish'
  | 'ask'
  | 'probe'
  | 'answer on cue'
  | 'call back on cue';

export interface Order {
  name: string;
  buyer: Party;
  /** The agent that was named, or `flaky` when the hub is to match and fail over. */
  agent: AgentName;
  act: Act;
  /** What the buyer does. A dispute is resolved at `share` percent. */
  handling: 'instant' | 'accept' | 'dispute' | 'cancel';
  share: number;
  deadlineSeconds?: number;
  callback: boolean;
  /** The hub is to accept the agent's offer by itself. */
  acceptOffers?: boolean;
  /** The hub told the buyer that the task is a free one. */
  trial?: boolean;
  /** The percentage of the charge that the seller returns once it has settled. */
  refundShare?: number;
  /** For an agent that delivers on cue. */
  cue?: Promise<unknown>;
  /** Its agent delivered well before the deadline, though the hub may not have been able to take it. */
  inTime?: boolean;
  /** Set once the hub has acknowledged the task. */
  taskId?: string;
  /** The ids under which agents were given it. */
  idsSeen: Set<string>;
  /** When each call came to its agent. */
  callsAt: number[];
  /** The outputs that the hub told an agent it had taken. */
  outputsTaken: Set<string>;
  /** The hub told the buyer that it was canceled. */
  canceled: boolean;
}

export function newRecords() {
  return {
    orders: new Map<string, Order>(),
    /** For `<receiver> <task id>`: the type of each delivery, by its id. */
    deliveries: new Map<string, Map<string, string>>(),
    topUps: [] as { party: Party; micros: bigint }[],
    payouts: [] as { party: Party; id: string; micros: bigint }[],
    subscribers: [] as Party[],
    /** The periods of subscriptions whose agents were retired on their first day. */
    refundedPeriods: [] as { party: Party; settlementId: string }[],
    resumptions: [] as { seconds: number; restartedAt: number; slowest: Order }[],
    /** How long a tenant that had no part in a fault waited for its answer meanwhile. */
    waits: [] as { during: string; seconds: number }[],
    /** Tenants whose tasks all fail, so that their wallets end as they began. */
    noisy: [] as Party[],
    /** What was wrong with each project. */
    projects: new Map<string, string[]>(),
    /** The files that the hub acknowledged, by id. */
    files: new Map<string, { apiKey: string; url: string; sha256: string }>(),
    faults: [] as string[],
    /** Answers that no client should ever get. */
    surprises: [] as string[],
  };
}
export type Records = ReturnType<typeof newRecords>;

export function outputFor(name: string) {
  return `done ${name}`;
}

export function refundOf(order: Order, charge: bigint) {
  return (charge * BigInt(order.refundShare ?? 0)) / 100n;
}

export function toAmount(micros: bigint) {
  return `${micros / 1_000_000n}.${String(micros % 1_000_000n).padStart(6, '0')}`;
}

export function toMicros(amount: string) {
  const [whole = '', fraction = ''] = amount.split('.');
  return BigInt(whole + fraction.padEnd(6, '0'));
}
