/** Turns a draft into what the SQL function `commit_changes` takes. */
import type { ScheduledJob } from '../../events/index.ts';
import { walletsDrawnOn } from '../../ledger/index.ts';
import { rowJson } from '../../platform/json.ts';
import { turnOf } from '../../platform/unpaid.ts';
import { fileLinksOf } from '../machine/attachments.ts';
import type { Draft } from '../machine/draft.ts';
import { TEND_JOB, wakeTime } from '../machine/timers.ts';
import { uuidOf } from './columns.ts';
import { logRowsOf } from './log-rows.ts';
import { changedColumns, pastAttemptRow, wholeRow } from './task-rows.ts';

export interface Change {
  /** The items of each list, as JSON without its brackets. */
  lists: [name: string, items: string][];
  /** The task that it changes, or else the parent of a new one, which cannot end while its child begins. */
  lockedUuid: string | null;
  isNew: boolean;
  events: number;
  jobs: ScheduledJob[];
  /** Whose turn it uses. */
  tenantId: string;
  /** Its task and its reservations. Of two changes that share one, at most one can be written. */
  exclusive: string[];
  /** The wallets that it draws on, and the capped counters that it raises. */
  limited: string[];
}

function jobsOf(draft: Draft): ScheduledJob[] {
  const due = wakeTime(draft);
  if (draft.before && due?.getTime() === wakeTime(draft.before)?.getTime()) return draft.jobs;
  return [
    { kind: TEND_JOB, subject_id: draft.task.id, tenant_id: turnOf(draft.task.requester_id), due_at: due },
    ...draft.jobs,
  ];
}

/** The lists of a draft. The compiler refuses a new one until it is written here. */
type DraftList = { [Name in keyof Draft]-?: Draft[Name] extends unknown[] ? Name : never }[keyof Draft];
/** The log holds these three. */
type Logged = 'events' | 'messages' | 'chunks';

/** Null when the draft changes nothing. */
export function toChange(draft: Draft): Change | null {
  const { task, before, replaced, holds, counters, reservations } = draft;
  const jobs = jobsOf(draft);
  const rows: Record<Exclude<DraftList, Logged> | 'log' | 'files', string[]> = {
    replaced: replaced.map((attempt, index) => pastAttemptRow(attempt, replaced[index + 1] ?? draft.attempt, task)),
    log: logRowsOf(draft),
    files: fileLinksOf(draft).map(rowJson),
    holds: holds.map(rowJson),
    counters: counters.map(rowJson),
    reservations: reservations.map(rowJson),
    jobs: jobs.map(rowJson),
    audit: draft.audit.map(rowJson),
  };
  const lists = Object.entries(rows).flatMap(([name, list]): Change['lists'] =>
    list.length > 0 ? [[name, list.join()]] : [],
  );
  if (before) {
    const columns = changedColumns(draft, before);
    if (columns === '' && lists.length === 0) return null;
    lists.push(['changed_tasks', `{"version":${task.version}${columns}}`]);
  } else lists.push(['new_tasks', wholeRow(draft)]);
  if (task.project_id !== null && (!before || counters.some(({ delta }) => delta > 0n))) {
    lists.push(['projects', rowJson({ id: task.project_id, adds_task: !before })]);
  }
  if (task.batch_id !== null && !before) {
    const row = { batch_id: uuidOf('bat', task.batch_id), index: task.batch_row, task_id: uuidOf('task', task.id) };
    lists.push(['batch_rows', rowJson({ ...row, asks: task.approval?.rows !== undefined })]);
  }

  const lockedId = before ? task.id : task.parent_task_id;
  const change: Change = {
    lists,
    lockedUuid: lockedId && uuidOf('task', lockedId),
    isNew: !before,
    events: draft.events.length,
    jobs,
    tenantId: turnOf(task.requester_id),
    exclusive: [task.id, ...reservations.map(({ key }) => key)],
    limited: [
      ...walletsDrawnOn(holds),
      ...counters.filter(({ delta, cap }) => delta > 0n && typeof cap === 'bigint').map(({ key }) => key),
    ],
  };
  return draft.companion ? withCompanion(change, toChange(draft.companion)!) : change;
}

function withCompanion(change: Change, { lists, events, jobs, exclusive, limited }: Change): Change {
  return {
    ...change,
    lists: [...change.lists, ...lists],
    events: change.events + events,
    jobs: [...change.jobs, ...jobs],
    exclusive: [...change.exclusive, ...exclusive],
    limited: [...change.limited, ...limited],
  };
}
