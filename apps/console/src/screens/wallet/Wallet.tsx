import type { ReactNode } from 'react';
import { useSession } from '../../api/session.ts';
import { t } from '../../language/translate.ts';
import { Page } from '../../ui/Page.tsx';
import { Balances } from './Balances.tsx';
import { Statement } from './Statement.tsx';
import { NewTopUp, TopUps } from './TopUps.tsx';

export default function Wallet(): ReactNode {
  const { hub, can } = useSession();
  return (
    <Page
      title={t('Wallet')}
      about={
        hub.stripe
          ? t('Each currency has its own balance. Nothing is converted.')
          : t("To add money, ask the hub's operator for a credit.")
      }
      actions={hub.stripe && can('billing') && <NewTopUp />}
    >
      <Balances />
      {(hub.stripe || hub.x402) && <TopUps />}
      <Statement />
    </Page>
  );
}
