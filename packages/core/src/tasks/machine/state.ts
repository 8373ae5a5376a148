import type { CheckStatus } from '@a2a-hub/contracts/checks';
import type { Metadata } from '@a2a-hub/contracts/content';
import type { MandateRecord } from '@a2a-hub/contracts/mandates';
import type { Pricing } from '@a2a-hub/contracts/money';
import type { TaskOffer } from '@a2a-hub/contracts/offers';
import type { UnitPrice } from '@a2a-hub/contracts/prices';
import type { Said } from '@a2a-hub/contracts/reasons';
import type { Dispute, Party, SettlementStatus, TokenUsage, UnitUsage } from '@a2a-hub/contracts/settlements';
import type { Attempt, MarketTerms, Task, TaskError, TaskStatus } from '@a2a-hub/contracts/tasks';
import type { SpendCap, SpendRefusal } from '../../pricing/index.ts';

/** What a requester asks of any agent that gets its task. */
export type Standards = Pick<MarketTerms, 'min_reputation' | 'verified_only'>;

/** What the hub went by when it chose the agent, so that it can choose again. */
export interface Matching {
  /** Null when it matched the words of the request. */
  skill: string | null;
  prefer?: MarketTerms['prefer'];
  standards?: Standards | undefined;
  /** The agents of the task's ancestors, and those that have had it. */
  exclude: string[];
}

/** Spending that a person was asked to approve. Amounts are millionths, as text. */
export interface ApprovalRow {
  status: 'pending' | 'approved' | 'declined' | 'canceled';
  micros: string;
  /** When it is asked for a batch: the number of rows, each of which may cost an equal share. */
  rows?: number | undefined;
  /** When it is asked for the open offer: the key that accepted that, if any. */
  accepted?: { key_id: string | null } | undefined;
  /** The requester gave no deadline, so the agent's time starts at the approval. */
  restarts?: boolean | undefined;
  /** The limits of the task's mandate, which count from the approval on. */
  caps?: (Omit<SpendCap, 'capMicros' | 'refusal'> & { cap: string | null; refusal: SpendRefusal })[] | undefined;
}

/** Where a task's check stands. Its amounts are in millionths. */
export interface CheckState {
  status: Exclude<CheckStatus, 'skipped'>;
  /** Of the latest verdict. */
  reason: Said | null;
  /** That verdict failed a try under the guarantee, so its reason is not for the requester. */
  concealed: boolean;
  judge_id: string | null;
  redos: number;
  /** The parts of the check that the present agent guarantees. */
  covers: { schema: boolean; judge: boolean };
  tries: number;
  /** The present agent's tries that failed. */
  failures: number;
  /** A delivery that awaits its verdict: where its closing is stored, its output's hash, and who is judging it. */
  held: { seq: number; sha256: string; judge_task_id: string | null } | null;
  judge_task_ids: string[];
  /** The part of the requester's budget that is not in `budget_micros`. */
  aside_micros: number;
  per_try_micros: number;
  /** What `counter_keys` count for the tries that no judge has been hired for. */
  reserved_micros: number;
  counter_keys: string[];
  spent_micros: number;
}

export interface StoredOffer extends TaskOffer {
  /** The amount and the deadline as the agent gave them, by which the same offer is known when it comes again. */
  asked: string;
  /** The number of the attempt that made it. */
  attempt: number;
}

export interface TaskRow {
  readonly id: string;
  version: number;
  readonly requester_id: string;
  readonly key_id: string | null;
  actor: string;
  /** The agent of the latest attempt, and its tenant. */
  executor_id: string;
  executor_tenant_id: string;
  type: string;
  context_id: string;
  status: TaskStatus;
  status_at: Date;
  status_message_seq: number | null;
  /** What its agent may cost. A judge's part of the requester's budget is in `check_state`. */
  budget_micros: bigint;
  currency: string;
  acceptance: Task['acceptance'];
  /** Null when the requester named the agent, and then the task never moves to another. */
  matching: Matching | null;
  parent_task_id: string | null;
  parent_assignment: number | null;
  project_id: string | null;
  batch_id: string | null;
  batch_row: number | null;
  /** The latest one. */
  approval: ApprovalRow | null;
  deadline: Date;
  /** Set where the agent's `max_duration_seconds` gave the deadline: the latest that waiting in the queue can move it to. */
  queue_until: Date | null;
  accept_offers: boolean | null;
  /** The executor's latest. */
  offer: StoredOffer | null;
  callback_url: string | null;
  metadata: Metadata | null;
  extensions: string[];
  on_behalf_of: string | null;
  /** The requester's headers, sealed for the present agent. Null once the task has ended or has left that agent. */
  credentials: string | null;
  /** The requester's `acceptedOutputModes`, if it named any. */
  output_modes: string[] | null;
  last_attempt: number;
  last_seq: number;
  /** What the requester said, as tokens are estimated from it. */
  input_bytes: number;
  /** Everything stored after the request. */
  content_bytes: number;
  /** The requester has seen output or a question. */
  heard: boolean;
  /** The task has waited for its requester. */
  asked: boolean;
  lone_message: boolean;
  acceptance_note: string | null;
  /** The schema and the criteria of its check, as JSON. */
  check_terms: string | null;
  check_state: CheckState | null;
  /** Set on a judge's task, whose parent is the task that it checks. A sealed one shows its requester no content. */
  judging: 'open' | 'sealed' | null;
  error: TaskError | null;
  created_at: Date;
  completed_at: Date | null;
  erased_at: Date | null;
  /** The span that made the task, while traces are on. */
  traceparent: string | null;
  /** While the task is at this version and until that time, only a change that ends it may commit. */
  ending_version: number | null;
  ending_until: Date | null;
}

/** One try by one agent, on the terms that it was matched on. */
export interface AttemptRow {
  task_id: string;
  number: number;
  /** Rises when the task passes to another agent or another copy of a pull agent. Callback tokens name it. */
  assignment: number;
  requester_id: string;
  agent_id: string;
  agent_tenant_id: string;
  agent_version_id: string;
  price_model: Pricing['model'];
  rate: string;
  /** The rest of a `per_unit` price. */
  unit_price: Omit<UnitPrice, 'rate'> | null;
  currency: string;
  fee_bps: number;
  max_concurrency: number | null;
  pull: boolean;
  status: Attempt['status'];
  /** The id of the request, as sent to the agent. */
  message_id: string;
  upstream_task_id: string | null;
  upstream_context_id: string | null;
  /** The requester's answer that the agent has yet to receive. */
  answer_seq: number | null;
  /** When the hub next calls the agent. Null while it waits for the agent or the requester. */
  due_at: Date | null;
  /** Passing faults in a row with this agent. */
  retries: number;
  lease_id: string | null;
  lease_until: Date | null;
  has_output: boolean;
  /** True when the listing shows no output before delivery. */
  withholds_output: boolean | null;
  error: TaskError | null;
  created_at: Date;
  started_at: Date | null;
  ended_at: Date | null;
}

/** The money of one task. */
export interface SettlementRow {
  id: string;
  task_id: string;
  /** The subscription under which the task is free. */
  subscription_id: string | null;
  /** The two tenants. */
  payer_id: string;
  payee_id: string;
  key_id: string | null;
  agent_id: string;
  status: SettlementStatus;
  currency: string;
  /** Until the settlement ends, exactly this much is held. */
  amount_micros: bigint;
  fee_micros: bigint;
  fee_bps: number;
  /** The latest hold. Null when nothing was ever held. */
  hold_id: string | null;
  /** The counters that `amount_micros` is part of. */
  counter_keys: string[];
  usage: TokenUsage | UnitUsage | null;
  /** The price of the latest offer that was accepted. It replaces the attempt's. */
  agreed_micros: bigint | null;
  /** A free task is `used` once output was shown, and `returned` if it ended before that. */
  trial: 'reserved' | 'used' | 'returned' | null;
  /** What was returned after it had settled. */
  refunded_micros: bigint | null;
  dispute: Dispute | null;
  mandate: MandateRecord | null;
  input_sha256: string | null;
  output_sha256: string | null;
  accept_by: Date | null;
  /** The party whose suspension pauses the running timer. */
  locked_out: Party | null;
  created_at: Date;
  settled_at: Date | null;
}

/** Everything that a command decides on. */
export interface TaskState {
  task: TaskRow;
  /** The latest one. */
  attempt: AttemptRow;
  settlement: SettlementRow;
}

/** A piece of a task's output, under the number of the event that added it. `content` is its JSON. */
export interface ChunkRow {
  seq: number;
  attempt: number;
  content: string;
}

export interface MessageRow extends ChunkRow {
  role: 'user' | 'agent';
}
