import type { Page } from '@a2a-hub/contracts/common';
import { Group, Table, VisuallyHidden } from '@mantine/core';
import type { MouseEvent, ReactNode } from 'react';
import type { Query } from '../api/client.ts';
import { usePages } from '../api/queries.ts';
import { t } from '../language/translate.ts';
import { Listed } from './Loaded.tsx';

/** A heading, the cell of a row, and how it is set: `text` wraps, and the other two stand at the right. */
export type Column<Row> = [heading: string, cell: (row: Row) => ReactNode, kind?: 'text' | 'number' | 'actions'];

export function actionsColumn<Row>(buttons: (row: Row) => ReactNode): Column<Row> {
  const cell = (row: Row): ReactNode => (
    <Group gap={6} justify="end" wrap="nowrap">
      {buttons(row)}
    </Group>
  );
  return [t('Actions'), cell, 'actions'];
}

interface TableProps<Row> {
  /** False leaves a column out. */
  columns: (Column<Row> | false)[];
  /** Keeps a row's open dialog with its row when the list changes. */
  rowKey: (row: Row) => string | number;
}

/** For the mouse, a whole row is as good as the link in its first cell. */
function followRowLink({ currentTarget: row, target }: MouseEvent<HTMLElement>): void {
  // React also passes up the clicks in a row's dialog, which is not inside the row.
  const onBareRow = row.contains(target as Element) && !(target as Element).closest('a, button');
  if (onBareRow && getSelection()?.isCollapsed) row.querySelector<HTMLElement>('td:first-child a')?.click();
}

export function Rows<Row>({ rows, columns, rowKey }: TableProps<Row> & { rows: Row[] }): ReactNode {
  const shown = columns.filter((column) => column !== false);
  return (
    <div style={{ overflowX: 'auto', position: 'relative' }} tabIndex={0}>
      <Table className="rows" verticalSpacing="xs">
        <Table.Thead>
          <Table.Tr>
            {shown.map(([heading, , kind]) => (
              <Table.Th key={heading} data-kind={kind}>
                {kind === 'actions' ? <VisuallyHidden>{heading}</VisuallyHidden> : heading}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row) => (
            <Table.Tr key={rowKey(row)} onClick={followRowLink}>
              {shown.map(([heading, cell, kind]) => (
                <Table.Td key={heading} data-kind={kind} data-label={kind === 'actions' ? '' : heading}>
                  {cell(row)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

interface ApiRowsProps<Row> extends TableProps<Row> {
  route: string;
  query?: Query;
  /** Reads the list again every few seconds. */
  live?: boolean;
  empty: ReactNode;
  /** The part of the query that the visitor chose. */
  filters?: Query;
}

/** One of the API's lists as a table. */
export function ApiRows<Row>({ route, query, filters = {}, live, empty, ...table }: ApiRowsProps<Row>): ReactNode {
  const pages = usePages<Page<Row>>(route, { ...query, ...filters }, live);
  const filtered = Object.values(filters).some(Boolean);
  return (
    <Listed pages={pages} empty={filtered ? t('Nothing matches these filters.') : empty}>
      {(rows) => <Rows rows={rows} {...table} />}
    </Listed>
  );
}
