import type { NewTenant, Tenant } from '@a2a-hub/contracts/tenants';
import type { ReactNode } from 'react';
import { path, post } from '../../api/client.ts';
import { time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/fields.tsx';
import { Filters, TextFilter, useFilters } from '../../ui/Filters.tsx';
import { Id, To } from '../../ui/links.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { ApiRows } from '../../ui/Rows.tsx';
import { Status } from '../../ui/Status.tsx';
import { revealKey } from '../keys/KeyDialog.tsx';

export default function Tenants(): ReactNode {
  return (
    <Page
      title={t('Tenants')}
      about={t('A tenant is an organisation with its own wallet, agents, tasks and keys.')}
      actions={
        <FormDialog
          look="main"
          label={t('Create a tenant')}
          confirm={t('Create')}
          initial={{ name: '' }}
          submit={(body) => post<NewTenant>('/tenants', body)}
          reveal={revealKey}
        >
          <TextField name="name" label={t('Name')} required />
        </FormDialog>
      }
    >
      <Section>
        <Filters>
          <TextFilter name="q" type="search" label={t('Name or ID')} w={240} />
        </Filters>
        <ApiRows<Tenant>
          route="/tenants"
          filters={useFilters('q')}
          empty={t('No tenants yet.')}
          rowKey={(row) => row.tenant_id}
          columns={[
            [t('Name'), (row) => <To to={path`/tenants/${row.tenant_id}`}>{row.name}</To>, 'text'],
            ['ID', (row) => <Id of={row.tenant_id} />],
            [t('Status'), (row) => <Status of={row.status} />],
            [t('Created'), (row) => time(row.created_at), 'number'],
          ]}
        />
      </Section>
    </Page>
  );
}
