import type { ReceiptClaims, SettlementWithReceipt } from '@a2a-hub/contracts/receipts';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { path } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { money, time } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { Code } from '../../ui/Code.tsx';
import { Download } from '../../ui/download.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { AgentLink, Id, TaskLink, TenantLink } from '../../ui/links.tsx';
import { Columns, LoadedPage, Page, Section } from '../../ui/Page.tsx';
import { DisputeCase } from '../disputes/DisputeCase.tsx';
import { bytesOf } from '../task/Parts.tsx';
import { Charge } from './Charge.tsx';
import { GiveRefund, Refunds } from './Refunds.tsx';

const back = { to: '/settlements', label: t('Settlements') };

function Receipt({ settlement: { settlement_id, receipt } }: { settlement: SettlementWithReceipt }): ReactNode {
  const keys = `${useSession().hub.url}/.well-known/jwks.json`;
  if (!receipt)
    return <Section title={t('Receipt')} about={t('The hub signs a receipt once the money is settled or refunded.')} />;
  const claims = JSON.parse(new TextDecoder().decode(bytesOf(receipt.split('.')[1]!))) as ReceiptClaims;
  const mono = (text: string | null): ReactNode =>
    text && (
      <Text className="mono" size="xs">
        {text}
      </Text>
    );
  return (
    <Section
      title={t('Receipt')}
      about={t('Signed by the hub. Anyone can verify it with the public keys.')}
      actions={<Download name={`${settlement_id}.jws`} content={() => receipt} />}
    >
      <Facts
        of={[
          [t('Input, SHA-256'), mono(claims.input_sha256)],
          [t('Output, SHA-256'), mono(claims.output_sha256)],
          [t('Public keys'), mono(keys)],
        ]}
      />
      <Code>{receipt}</Code>
    </Section>
  );
}

function Parties({ settlement }: { settlement: SettlementWithReceipt }): ReactNode {
  const { task_id, subscription_id, mandate } = settlement;
  return (
    <Section title={t('Details')}>
      <Facts
        of={[
          [t('Task'), task_id && <TaskLink id={task_id} />],
          [t('Subscription'), subscription_id && <Id of={subscription_id} />],
          [
            t('Requester'),
            <TenantLink key="requester" id={settlement.requester_id} name={settlement.requester_name} />,
          ],
          [t('Agent'), <AgentLink key="agent" id={settlement.executor_id} />],
          [t('Authorized by'), mandate && t('An AP2 mandate')],
          [t('Created'), time(settlement.created_at)],
        ]}
      />
    </Section>
  );
}

export default function SettlementScreen(): ReactNode {
  const query = useApi<SettlementWithReceipt>(path`/settlements/${useParams().id}`);
  return (
    <LoadedPage title={t('Settlement')} back={back} query={query}>
      {(settlement) => (
        <Page
          title={money(settlement.amount, settlement.currency)}
          back={back}
          about={<span className="mono">{settlement.settlement_id}</span>}
        >
          <Columns aside={<Parties settlement={settlement} />}>
            <Section title={t('Settlement')} actions={<GiveRefund settlement={settlement} />}>
              <Charge settlement={settlement} />
            </Section>
            <Refunds settlement={settlement} />
            <DisputeCase settlement={settlement} />
            <Receipt settlement={settlement} />
          </Columns>
        </Page>
      )}
    </LoadedPage>
  );
}
