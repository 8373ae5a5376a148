const CORE = 'packages/core/src/';

/** The tables that only one part of the core may name, with the beginnings of the paths that may. */
const OWNERS: Record<string, string[]> = {
  tasks: ['tasks/store/'],
  past_attempts: ['tasks/store/'],
  task_log: ['tasks/store/'],
  // Views of the store's, made for the books.
  settlements: ['tasks/store/', 'books/'],
  task_checks: ['books/'],
  period_settlements: ['tasks/store/', 'pricing/subscriptions/'],
  event_outbox: ['events/'],
  reservations: ['platform/reservations.ts'],
};

/** `eventOutbox` for `event_outbox`, and `reservation` for `reservations`. */
function modelOf(table: string): string {
  return table.replace(/s$/, '').replace(/_(\w)/g, (_match, letter: string) => letter.toUpperCase());
}

function names(source: string, table: string): boolean {
  const inSql = `\\b(FROM|JOIN|INTO|UPDATE|TABLE|USING|TRUNCATE)\\s+(\\w+(\\s+\\w+){0,2},\\s+)?${table}\\b|NULL::${table}\\b`;
  return new RegExp(`${inSql}|\\b(db|tx)\\.${modelOf(table)}\\.`).test(source);
}

/** The tables that a source file names and does not own. `file` is its path from the repository's root. */
export function foreignTables(file: string, source: string): string[] {
  return Object.entries(OWNERS)
    .filter(([table, owners]) => !owners.some((owner) => file.startsWith(CORE + owner)) && names(source, table))
    .map(([table, [owner]]) => `${file} names the table ${table}: call a function of ${owner} instead`);
}
