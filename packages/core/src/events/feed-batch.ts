import type { Transaction } from '../platform/database.ts';
import { groupByParty } from '../platform/turns.ts';
import type { LoggedEvent } from './log.ts';

export interface FedEvent extends LoggedEvent {
  /** Its commit's place in the feed, which orders it against other things when clocks cannot. */
  position: number;
}

export interface EventRange {
  subject_id: string;
  first_seq: number;
  last_seq: number;
}

/** Gives the events in each range. */
export type EventReader = (tx: Transaction, ranges: EventRange[]) => Promise<LoggedEvent[][]>;

/** The events of one subject that one commit logged, and that have yet to be fed. */
export interface WaitingCommit extends EventRange {
  id: number;
  tenant_id: string;
  audience: string[];
}

/** Says how many copies a consumer will make of each event of a commit, before any is made. */
export type CopyCounter = (tx: Transaction, commits: WaitingCommit[]) => Promise<(commit: WaitingCommit) => number>;

export interface Wanted {
  tenantIds: string[];
  counters: CopyCounter[];
  /** Tasks keep their events in a log of their own. */
  readTaskEvents: EventReader;
  /** Takes no more events than this, strictly from the head of the line. */
  mostEvents?: number | undefined;
}

export interface Batch {
  events: FedEvent[];
  commitsByTenant: Map<string, number>;
  /** The tenants that had more waiting than their share. */
  backlogged: Set<string>;
  /** The tenants whose events a webhook or a push config may want. */
  withReceivers: Set<string>;
}

/** Its tenants share these equally, and each gets at least one event. An event is one unit of work, and a copy more. */
const BATCH = { commits: 1000, work: 2000, bytes: 4_000_000 };
const WORK_PER_COPY = 4;
const COMMITS_PER_TENANT = 500;
const SHORT_STORY_EVENTS = 16;

type Part = WaitingCommit & { copies: number };

const countOf = ({ first_seq, last_seq }: WaitingCommit): number => last_seq - first_seq + 1;

async function headsOfLines(tx: Transaction, tenantIds: string[], limit: number): Promise<WaitingCommit[]> {
  const [{ commits }] = await tx.$queryRaw<[{ commits: string | null }]>`
    SELECT json_agg(head ORDER BY id)::text AS commits FROM unnest(${tenantIds}::text[]) AS tenant, LATERAL (
      SELECT id, tenant_id, subject_id, first_seq, last_seq, audience
      FROM event_outbox WHERE tenant_id = tenant ORDER BY id LIMIT ${limit}) AS head`;
  return JSON.parse(commits ?? '[]') as WaitingCommit[];
}

/** Subjects with little to tell go first, so that one talkative agent does not hold up its requester's other tasks. */
function shortStoriesFirst(line: WaitingCommit[]): WaitingCommit[] {
  const told = new Map<string, number>();
  for (const commit of line) told.set(commit.subject_id, (told.get(commit.subject_id) ?? 0) + countOf(commit));
  const isLong = ({ subject_id }: WaitingCommit): boolean => (told.get(subject_id) ?? 0) > SHORT_STORY_EVENTS;
  return [...line.filter((commit) => !isLong(commit)), ...line.filter(isLong)];
}

/** The start of a line that fits the share. Its last commit may be cut short. */
function withinShare(line: Part[], work: number, mostEvents = Infinity): Part[] {
  const parts: Part[] = [];
  for (const part of line) {
    const cost = 1 + WORK_PER_COPY * part.copies;
    const count = Math.min(countOf(part), mostEvents, Math.max(Math.floor(work / cost), parts.length === 0 ? 1 : 0));
    if (count > 0) parts.push({ ...part, last_seq: part.first_seq + count - 1 });
    if (count < countOf(part)) break;
    work -= count * cost;
    mostEvents -= count;
  }
  return parts;
}

interface Weighed {
  event: LoggedEvent;
  bytes: number;
}

/** An event of another subject than a task can be large, so each tenant's are read only until they reach `bytes`. */
async function readOtherEvents(tx: Transaction, parts: Part[], bytes: number): Promise<Weighed[][]> {
  const found = parts.map((): Weighed[] => []);
  if (parts.length === 0) return found;
  const [{ rows }] = await tx.$queryRaw<[{ rows: string | null }]>`
    SELECT json_agg(weighed ORDER BY place, (event).seq)::text AS rows FROM (
      SELECT place, event, bytes, coalesce(sum(bytes * (1 + copies)) OVER earlier, 0) AS spent
      FROM ROWS FROM (json_to_recordset(${JSON.stringify(parts)}::json) AS (
          tenant_id text, subject_id text, first_seq integer, last_seq integer, copies integer))
        WITH ORDINALITY AS part(tenant_id, subject_id, first_seq, last_seq, copies, place),
      LATERAL (
        SELECT events AS event, seq, octet_length(data::text) AS bytes FROM events
        WHERE subject_id = part.subject_id AND seq BETWEEN part.first_seq AND part.last_seq OFFSET 0) AS logged
      WINDOW earlier AS (PARTITION BY part.tenant_id ORDER BY place, seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS weighed
    WHERE spent < ${bytes}`;
  for (const row of JSON.parse(rows ?? '[]') as (Weighed & { place: number })[]) {
    row.event.created_at = new Date(row.event.created_at);
    found[row.place - 1]!.push(row);
  }
  return found;
}

async function readParts(
  tx: Transaction,
  parts: Part[],
  bytes: number,
  readTaskEvents: EventReader,
): Promise<Map<Part, Weighed[]>> {
  const isOfTask = ({ subject_id }: Part): boolean => subject_id.startsWith('task_');
  const [ofTasks, ofOthers] = [parts.filter(isOfTask), parts.filter((part) => !isOfTask(part))];
  const weigh = (event: LoggedEvent): Weighed => ({ event, bytes: JSON.stringify(event.data).length });
  const found = [
    ...(await readTaskEvents(tx, ofTasks)).map((events) => events.map(weigh)),
    ...(await readOtherEvents(tx, ofOthers, bytes)),
  ];
  return new Map([...ofTasks, ...ofOthers].map((part, index) => [part, found[index]!]));
}

/** Removes the parts from the outbox, up to so many bytes for each tenant, and returns their events. */
async function takeParts(
  tx: Transaction,
  parts: Part[],
  bytes: number,
  readTaskEvents: EventReader,
): Promise<{ events: FedEvent[]; cut: Set<string> }> {
  const found = await readParts(tx, parts, bytes, readTaskEvents);
  const [events, spent, cut] = [[] as FedEvent[], new Map<string, number>(), new Set<string>()];
  const fed = parts.map((part) => {
    const { id, tenant_id, copies } = part;
    const hasRoom = (): boolean => (spent.get(tenant_id) ?? 0) < bytes;
    let next_seq = part.first_seq;
    for (const { event, bytes: size } of found.get(part)!) {
      if (!hasRoom()) break;
      events.push(Object.assign(event, { position: id }));
      spent.set(tenant_id, (spent.get(tenant_id) ?? 0) + size * (1 + copies));
      next_seq = event.seq + 1;
    }
    // What was not found has been erased.
    if (hasRoom()) next_seq = part.last_seq + 1;
    else if (next_seq <= part.last_seq) cut.add(tenant_id);
    return { tenant_id, id, next_seq };
  });
  await tx.$executeRaw`
    WITH fed AS (SELECT * FROM json_to_recordset(${JSON.stringify(fed)}::json) AS fed(tenant_id text, id bigint, next_seq integer)),
    finished AS (
      DELETE FROM event_outbox o USING fed WHERE (o.tenant_id, o.id) = (fed.tenant_id, fed.id) AND next_seq > o.last_seq)
    UPDATE event_outbox o SET first_seq = next_seq FROM fed
    WHERE (o.tenant_id, o.id) = (fed.tenant_id, fed.id) AND next_seq BETWEEN o.first_seq + 1 AND o.last_seq`;
  return { events: events.sort((a, b) => a.position - b.position), cut };
}

/** Takes each tenant's share of its waiting events out of the outbox. The caller holds the feed's lock. */
export async function takeBatch(tx: Transaction, wanted: Wanted): Promise<Batch> {
  const { tenantIds, counters, readTaskEvents, mostEvents } = wanted;
  const share = (whole: number): number => Math.ceil(whole / tenantIds.length);
  const limit = Math.min(share(BATCH.commits), COMMITS_PER_TENANT, mostEvents ?? Infinity);
  const commits = await headsOfLines(tx, tenantIds, limit);
  const counts: ((commit: WaitingCommit) => number)[] = [];
  for (const counter of counters) counts.push(await counter(tx, commits));
  const withCopies = (commit: WaitingCommit): Part => ({
    copies: counts.reduce((sum, count) => sum + count(commit), 0),
    ...commit,
  });

  const parts: Part[] = [];
  const commitsByTenant = new Map<string, number>();
  const backlogged = new Set<string>();
  for (const [tenantId, waiting] of groupByParty(commits, (commit) => commit.tenant_id)) {
    const line = mostEvents === undefined ? shortStoriesFirst(waiting) : waiting;
    const own = withinShare(line.map(withCopies), share(BATCH.work), mostEvents);
    const isWhole = own.length === line.length && own.at(-1)?.last_seq === line.at(-1)?.last_seq;
    if (!isWhole || line.length === limit) backlogged.add(tenantId);
    commitsByTenant.set(tenantId, own.length);
    parts.push(...own);
  }
  const { events, cut } = await takeParts(tx, parts, share(BATCH.bytes), readTaskEvents);
  for (const tenantId of cut) backlogged.add(tenantId);
  const withReceivers = new Set(parts.filter(({ copies }) => copies > 0).map(({ tenant_id }) => tenant_id));
  return { events, commitsByTenant, backlogged, withReceivers };
}
