// The model of one buyer's projects with one agent. Amounts are cents. Each command returns the HTTP status that the
// hub should answer with.
import { sum } from './wallets.ts';

export const THRESHOLD = 200;

export class Hire {
  stage: 'asking' | 'open' | 'completed' | 'failed' | 'canceled' = 'open';
  approval: 'pending' | 'approved' | 'declined' | 'expired' | 'canceled' | undefined;
  /** The price that it asked approval for, and the rows that the question is about. */
  asked = 0;
  rows = 1;
  held = 0;
  spent = 0;
  readonly project: Project;
  readonly review: boolean;

  constructor(project: Project, review: boolean) {
    [this.project, this.review] = [project, review];
  }

  get running() {
    return this.stage === 'asking' || this.stage === 'open';
  }

  end(stage: 'failed' | 'canceled', unanswered: Hire['approval']) {
    if (this.stage === 'asking') this.approval = unanswered;
    [this.stage, this.held] = [stage, 0];
    return 200;
  }

  approve() {
    const { price } = this.project.agent;
    if (this.stage !== 'asking') return this.approval === 'approved' ? 200 : 409;
    if (price > this.asked) this.asked = price;
    else if (price > this.project.remaining) return 402;
    else Object.assign(this, { stage: 'open', approval: 'approved', held: price });
    return 200;
  }

  decline() {
    if (this.stage === 'asking') return this.end('canceled', 'declined');
    return this.approval === 'declined' ? 200 : 409;
  }

  cancel() {
    if (this.running) return this.end('canceled', 'canceled');
    return this.stage === 'canceled' ? 200 : 409;
  }

  complete() {
    this.stage = 'completed';
    if (!this.review) this.accept();
    return 200;
  }

  accept() {
    if (this.stage === 'completed') [this.spent, this.held] = [this.spent + this.held, 0];
  }

  refund(cents: number) {
    this.spent -= cents;
    return 201;
  }
}

/** It has one task open at a time, so that its rows meet the budget in their order. */
export class Batch {
  readonly rows: (Hire | null)[];
  ended = false;
  private approvedPrice = 0;
  private asker: Hire | null = null;
  private rowsOfRun: number;
  private readonly project: Project;

  constructor(project: Project, size: number) {
    [this.project, this.rowsOfRun, this.rows] = [project, size, Array.from({ length: size }, () => null)];
  }

  advance() {
    if (this.ended || this.rows.some((row) => row?.running)) return;
    const { project, asker } = this;
    const next = this.rows.indexOf(null);
    if (asker?.approval === 'approved') this.approvedPrice = asker.asked;
    const isRefused = asker !== null && asker.approval !== 'approved';
    if (isRefused) this.rows[this.rows.indexOf(asker)] = null;
    const { price } = project.agent;
    const asks = price > this.approvedPrice && price * this.rowsOfRun > THRESHOLD;
    this.asker = null;
    this.ended = isRefused || next === -1 || project.hire(false, asks) !== 201;
    if (this.ended) return;
    const task = project.tasks.at(-1)!;
    if (asks) this.asker = Object.assign(task, { rows: this.rows.filter((row) => row === null).length });
    else if (this.approvedPrice > 0) Object.assign(task, { approval: 'approved', asked: this.approvedPrice });
    this.rows[next] = task;
  }

  retry() {
    if (!this.ended) return 409;
    for (const [index, row] of this.rows.entries()) if (row?.stage !== 'completed') this.rows[index] = null;
    this.rowsOfRun = this.rows.filter((row) => row === null).length;
    this.ended = false;
    return 202;
  }
}

export class Project {
  budget = 400;
  closed = false;
  tasks: Hire[] = [];
  batches: Batch[] = [];
  readonly agent: { price: number };

  constructor(agent: { price: number }) {
    this.agent = agent;
  }

  get spent() {
    return sum(this.tasks.map(({ spent }) => spent));
  }

  get held() {
    return sum(this.tasks.map(({ held }) => held));
  }

  get remaining() {
    return this.budget - this.spent - this.held;
  }

  hire(review: boolean, asks = this.agent.price > THRESHOLD) {
    const { price } = this.agent;
    if (this.closed) return 409;
    if (price > this.remaining) return 402;
    const start = asks ? { stage: 'asking', approval: 'pending', asked: price } : { held: price };
    this.tasks.push(Object.assign(new Hire(this, review), start));
    return 201;
  }

  setBudget(cents: number) {
    if (cents < this.spent + this.held) return 422;
    this.budget = cents;
    return 200;
  }

  close() {
    this.closed = true;
    for (const task of this.tasks) task.cancel();
    return 200;
  }

  /** Longer than any task, approval or review lasts. */
  outwait() {
    for (const task of this.tasks) {
      if (task.running) task.end('failed', 'expired');
      else task.accept();
    }
  }
}
