import type { Page } from '@a2a-hub/contracts/common';
import { LIMITS } from '@a2a-hub/contracts/limits';
import type { ListTasks, Task, TaskSummary } from '@a2a-hub/contracts/tasks';
import { z } from 'zod';
import type { Actor } from '../../platform/actor.ts';
import type { Hub } from '../../platform/hub.ts';
import { decodeCursor, toPage } from '../../platform/pages.ts';
import { addressed } from './addresses.ts';
import { readForAnswer } from './answering.ts';
import { loadOutlines, loadRecords, loadSizes } from '../store/record.ts';
import { findTasks } from '../store/task-search.ts';
import { summaryView, taskView } from './task.ts';

/**
 * Makes a page of rows that were read with one more than the limit. A page of large tasks is cut short, and its
 * cursor goes on from there.
 */
export async function pageOfTasks<Row extends { id: string }>(
  hub: Hub,
  actor: Actor,
  rows: Row[],
  limit: number,
  positionOf: (row: Row) => unknown,
): Promise<Page<Task>> {
  const ids = rows.slice(0, limit).map((row) => row.id);
  const sizes = await loadSizes(hub, ids);
  let [count, bytes] = [0, 0];
  for (const id of ids) {
    const size = sizes.get(id) ?? 0;
    if (count > 0 && bytes + size > LIMITS.bodyBytes) break;
    [count, bytes] = [count + 1, bytes + size];
  }
  const records = await readForAnswer(actor, bytes, undefined, () => loadRecords(hub, ids.slice(0, count)));
  return {
    ...toPage(rows, count, positionOf),
    items: records.map((record) => taskView(actor, addressed(hub, actor, record))),
  };
}

/** The tasks that the actor sent, executes or has had pass to another agent, newest first. */
export async function listTasks(hub: Hub, actor: Actor, query: ListTasks): Promise<Page<Task> | Page<TaskSummary>> {
  const { limit } = query;
  const ids = await findTasks(hub, actor, query, decodeCursor(query.cursor, z.string()));
  const rows = ids.map((id) => ({ id }));
  if (query.view !== 'summary') return pageOfTasks(hub, actor, rows, limit, (row) => row.id);
  const page = toPage(rows, limit, (row) => row.id);
  const outlines = await loadOutlines(
    hub,
    page.items.map((row) => row.id),
  );
  return { ...page, items: outlines.map((outline) => summaryView(actor, outline)) };
}
