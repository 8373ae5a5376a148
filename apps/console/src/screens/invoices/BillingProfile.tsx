import type { Tenant } from '@a2a-hub/contracts/tenants';
import type { ReactNode } from 'react';
import { patch, path } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { money } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { FieldRow, given, LongField, MoneyFields, TextField } from '../../ui/fields.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Section } from '../../ui/Page.tsx';

function ProfileDialog({ tenant: { tenant_id, name, billing_profile: profile } }: { tenant: Tenant }): ReactNode {
  const initial = {
    legal_name: profile?.legal_name ?? name,
    address: profile?.address ?? '',
    country: profile?.country ?? '',
    tax_id: profile?.tax_id ?? '',
  };
  return (
    <FormDialog
      look="small"
      label={t('Edit the billing profile')}
      confirm={t('Save')}
      initial={initial}
      submit={(values) =>
        patch(path`/tenants/${tenant_id}`, { billing_profile: { ...values, country: given(values.country) } })
      }
    >
      <TextField name="legal_name" path="billing_profile.legal_name" label={t('Legal name')} required />
      <LongField name="address" path="billing_profile.address" label={t('Postal address')} />
      <FieldRow>
        <TextField name="country" path="billing_profile.country" label={t('Country code')} placeholder="US" />
        <TextField name="tax_id" path="billing_profile.tax_id" label={t('Tax ID')} />
      </FieldRow>
    </FormDialog>
  );
}

function AllowanceDialog({ tenant: { tenant_id, monthly_allowance } }: { tenant: Tenant }): ReactNode {
  const { currency } = useSession().hub;
  return (
    <FormDialog
      look="small"
      label={t('Set an allowance')}
      about={t(
        'Once in each month, promotional credit fills the wallet to this amount, held money included. 0 ends it.',
      )}
      confirm={t('Save')}
      initial={{ amount: '', currency, ...monthly_allowance }}
      submit={(values) => patch(path`/tenants/${tenant_id}`, { monthly_allowance: values })}
    >
      <MoneyFields within="monthly_allowance" />
    </FormDialog>
  );
}

export function BillingProfile({ tenantId }: { tenantId: string }): ReactNode {
  const { can, isOperator } = useSession();
  return (
    <Loaded query={useApi<Tenant>(path`/tenants/${tenantId}`)}>
      {(tenant) => {
        const { billing_profile: profile, monthly_allowance: allowance } = tenant;
        return (
          <Section
            title={t('Billing profile')}
            about={t('It is printed on documents from now on, also on those of the tenants that it trades with.')}
            actions={
              <>
                {isOperator && <AllowanceDialog tenant={tenant} />}
                {(isOperator || can('admin')) && <ProfileDialog tenant={tenant} />}
              </>
            }
          >
            <Facts
              of={[
                [
                  t('Legal name'),
                  profile?.legal_name ?? t('Not given, so documents show “{{name}}”.', { name: tenant.name }),
                ],
                [
                  t('Postal address'),
                  profile?.address && <span style={{ whiteSpace: 'pre-line' }}>{profile.address}</span>,
                ],
                [t('Country code'), profile?.country],
                [t('Tax ID'), profile?.tax_id],
                [t('Monthly allowance'), allowance && money(allowance.amount, allowance.currency)],
              ]}
            />
          </Section>
        );
      }}
    </Loaded>
  );
}
