import type { NewApiKey } from '@a2a-hub/contracts/keys';
import type { Tenant } from '@a2a-hub/contracts/tenants';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { path, post } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { CheckField, given, MoneyFields, TextField } from '../../ui/fields.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { LoadedPage, Page, Section } from '../../ui/Page.tsx';
import { Status } from '../../ui/Status.tsx';
import { PausedTimers } from '../disputes/PausedTimers.tsx';
import { Payouts } from '../earnings/Payouts.tsx';
import { BillingProfile } from '../invoices/BillingProfile.tsx';
import { revealKey } from '../keys/KeyDialog.tsx';
import { KeyRows } from '../keys/Keys.tsx';
import { Suspension } from '../listing/Suspension.tsx';
import { ListingRows } from '../listings/Listings.tsx';
import { Contact } from '../mail/Contact.tsx';
import { Invitations, Invite } from '../team/Invite.tsx';
import { Balances } from '../wallet/Balances.tsx';
import { Statement } from '../wallet/Statement.tsx';
import { TopUps } from '../wallet/TopUps.tsx';

const back = { to: '/tenants', label: t('Tenants') };

function Adjustments({ route }: { route: string }): ReactNode {
  const initial = { amount: '', currency: useSession().hub.currency, reason: '' };
  const description = t("It is shown on the tenant's statement.");
  return (
    <>
      <FormDialog danger label={t('Take money')} initial={initial} submit={(body) => post(`${route}/debits`, body)}>
        <MoneyFields />
        <TextField name="reason" label={t('Reason')} description={description} required />
      </FormDialog>
      <FormDialog
        look="main"
        label={t('Add credit')}
        initial={{ ...initial, promotional: false }}
        submit={(body) => post(`${route}/credits`, { ...body, reason: given(body.reason) })}
      >
        <MoneyFields />
        <TextField name="reason" label={t('Note (optional)')} description={description} />
        <CheckField name="promotional" label={t('Promotional: it can be spent, but never withdrawn')} />
      </FormDialog>
    </>
  );
}

export default function TenantScreen(): ReactNode {
  const { id } = useParams();
  const { hub, hasAccounts } = useSession();
  const route = path`/tenants/${id}`;
  const issueKey = (
    <FormDialog
      look="small"
      label={t('Issue a key')}
      about={t('The new key has full access to this tenant.')}
      submit={() => post<NewApiKey>(`${route}/keys`)}
      reveal={revealKey}
    />
  );
  const recordPayout = (
    <FormDialog
      look="small"
      label={t('Record a payout')}
      about={t('For earnings that you have paid outside the hub, such as by bank transfer.')}
      initial={{ amount: '', currency: hub.currency, reference: '' }}
      submit={(body) => post(`${route}/payouts`, body)}
    >
      <MoneyFields />
      <TextField name="reference" label={t('Reference')} required />
    </FormDialog>
  );
  return (
    <LoadedPage title={t('Tenant')} back={back} query={useApi<Tenant>(route)}>
      {({ name, status, suspension_reason: reason }) => (
        <Page
          title={name}
          back={back}
          about={<span className="mono">{id}</span>}
          badges={<Status of={status} />}
          actions={
            <>
              {hasAccounts && <Invite tenantId={id} />}
              <Suspension
                route={route}
                suspended={status === 'suspended'}
                about={t(
                  'Its keys and people lose access, and its agents leave the marketplace. They can read your reason.',
                )}
              />
              <Adjustments route={route} />
            </>
          }
        >
          {reason && <Notice tone="bad">{t('Reason: {{reason}}', { reason })}</Notice>}
          {status === 'suspended' && <PausedTimers tenantId={id} />}
          <Balances tenantId={id} />
          <BillingProfile tenantId={id!} />
          <Contact tenantId={id!} />
          <Section title={t('Agents')}>
            <ListingRows query={{ tenant_id: id, limit: 10 }} />
          </Section>
          <Section title={t('API keys')} actions={issueKey}>
            <KeyRows route={`${route}/keys`} />
          </Section>
          {hasAccounts && <Invitations tenantId={id} />}
          {(hub.stripe || hub.x402) && <TopUps tenantId={id} />}
          <Payouts tenantId={id} actions={recordPayout} />
          <Statement tenantId={id} />
        </Page>
      )}
    </LoadedPage>
  );
}
