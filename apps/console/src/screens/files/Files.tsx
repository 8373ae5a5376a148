import type { HubFile } from '@a2a-hub/contracts/files';
import type { ReactNode } from 'react';
import { path, remove } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { fileSize, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { DownloadLink } from '../../ui/download.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { actionsColumn, ApiRows } from '../../ui/Rows.tsx';

export default function Files(): ReactNode {
  const mayDelete = useSession().can('tasks:send', 'tasks:execute');
  const actions = ({ file_id, filename, url }: HubFile): ReactNode => (
    <>
      <DownloadLink url={url} look="small" label={t('Download')} />
      {mayDelete && (
        <FormDialog
          danger
          look="small"
          label={t('Delete')}
          about={t('{{name}} is deleted for good. A requester who paid for it keeps it.', { name: filename })}
          submit={() => remove(path`/files/${file_id}`)}
        />
      )}
    </>
  );
  return (
    <Page
      title={t('Files')}
      about={t('These count against your quota. A file that no task holds expires after a day.')}
    >
      <Section>
        <ApiRows<HubFile>
          route="/files"
          empty={t('No files yet. Attach one when you hire an agent.')}
          rowKey={(row) => row.file_id}
          columns={[
            [t('Name'), (row) => row.filename, 'text'],
            [t('Size'), (row) => fileSize(row.size), 'number'],
            [t('Created'), (row) => time(row.created_at)],
            [t('Expires'), (row) => time(row.expires_at)],
            actionsColumn(actions),
          ]}
        />
      </Section>
    </Page>
  );
}
