import type { Page } from '@a2a-hub/contracts/common';
import type { Wallet } from '@a2a-hub/contracts/wallets';
import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { LIVE_MS, useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { isZero, money } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Facts } from '../../ui/Facts.tsx';
import { ChoiceFilter, useFilter } from '../../ui/Filters.tsx';
import { Empty, Loaded } from '../../ui/Loaded.tsx';
import { Section } from '../../ui/Page.tsx';

/** The operator names the tenant; a tenant reads its own. */
export interface Whose {
  tenantId?: string;
}

function useWallets(tenantId?: string): ReturnType<typeof useApi<Page<Wallet>>> {
  return useApi<Page<Wallet>>('/wallets', { tenant_id: tenantId, limit: 100 }, { refetchInterval: LIVE_MS });
}

/** The currency in the address, or else one that has money, and the filter that changes it. */
export function useCurrency(tenantId?: string): { currency: string; filter: ReactNode } {
  const home = useSession().hub.currency;
  const held = useWallets(tenantId).data?.items.map((wallet) => wallet.currency) ?? [];
  const preset = held.includes(home) ? home : (held[0] ?? home);
  const [chosen] = useFilter('currency');
  const options = Object.fromEntries([preset, ...held].map((code) => [code, code]));
  return {
    currency: chosen || preset,
    filter: <ChoiceFilter name="currency" label={t('Currency')} options={options} preset={preset} />,
  };
}

function WalletCard({ wallet }: { wallet: Wallet }): ReactNode {
  const { currency } = wallet;
  const unlessZero = (amount: string): ReactNode => !isZero(amount) && money(amount, currency);
  return (
    <Section title={t('{{currency}} available', { currency })}>
      <Group justify="space-between" align="start">
        <Text fz={30} fw={650} lh={1}>
          {money(wallet.available, currency)}
        </Text>
        <Facts
          of={[
            [t('Paid in'), money(wallet.paid_in, currency)],
            [t('Earned'), unlessZero(wallet.earned)],
            [t('Promotional'), unlessZero(wallet.promotional)],
            [t('Owed to the hub'), unlessZero(wallet.debt)],
            [t('Held for tasks'), money(wallet.held, currency)],
          ]}
        />
      </Group>
    </Section>
  );
}

export function Balances({ tenantId }: Whose): ReactNode {
  return (
    <Loaded query={useWallets(tenantId)}>
      {({ items }) =>
        items.length === 0 ? (
          <Section>
            <Empty title={t('No money yet. A wallet opens with its first credit or earning.')} />
          </Section>
        ) : (
          <div className="tiles" style={{ '--tile': '17rem' }}>
            {items.map((wallet) => (
              <WalletCard key={wallet.wallet_id} wallet={wallet} />
            ))}
          </div>
        )
      }
    </Loaded>
  );
}
