import type { Page } from '@a2a-hub/contracts/common';
import { Button, EmptyState, Skeleton, Stack } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Pages } from '../api/queries.ts';
import { t } from '../language/translate.ts';
import { Problem } from './Problem.tsx';

function Loading(): ReactNode {
  return (
    <Stack gap="sm" py="xs" role="status" aria-busy aria-label={t('Loading')}>
      <Skeleton h={18} w="40%" />
      <Skeleton h={18} />
      <Skeleton h={18} w="75%" />
    </Stack>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <EmptyState py="lg" size="sm" icon={<Inbox />} description={title}>
      {children && <EmptyState.Actions>{children}</EmptyState.Actions>}
    </EmptyState>
  );
}

export interface LoadedProps<Data> {
  query: Pick<UseQueryResult<Data>, 'data' | 'error'> & { refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** The loading and error states of a query. When a later read fails, what was read stays, with any form in it. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  return (
    <>
      {error && <Problem error={error} retry={refetch} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

interface ListedProps<Item> {
  pages: Pages<Page<Item>>;
  empty: ReactNode;
  children: (items: Item[]) => ReactNode;
}

/** The loading, error and empty states of a list, and the button for its next page. */
export function Listed<Item>({ pages, empty, children }: ListedProps<Item>): ReactNode {
  return (
    <Loaded query={pages}>
      {(data) => {
        const items = data.pages.flatMap((page) => page.items);
        if (items.length === 0) return typeof empty === 'string' ? <Empty title={empty} /> : empty;
        return (
          <>
            {children(items)}
            {pages.hasNextPage && (
              <Button
                variant="default"
                mx="auto"
                loading={pages.isFetchingNextPage}
                onClick={() => void pages.fetchNextPage()}
              >
                {t('Show more')}
              </Button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
