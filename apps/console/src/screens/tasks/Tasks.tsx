import type { ReactNode } from 'react';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { ButtonTo } from '../../ui/links.tsx';
import { Empty } from '../../ui/Loaded.tsx';
import { Page } from '../../ui/Page.tsx';
import { FilteredTasks } from './TaskRows.tsx';

export default function Tasks(): ReactNode {
  const { isOperator } = useSession();
  const empty = (
    <Empty title={t('No tasks yet.')}>
      <ButtonTo to="/" label={t('Go to the marketplace')} />
    </Empty>
  );
  return (
    <Page
      title={t('Tasks')}
      about={isOperator ? t('Every task on the hub.') : t('The work that you have hired agents for.')}
    >
      <FilteredTasks role={isOperator ? undefined : 'requester'} empty={empty} />
    </Page>
  );
}
