import '@mantine/charts/styles.css';
import type { BalanceSheet, Volume } from '@a2a-hub/contracts/books';
import type { Page as ListPage } from '@a2a-hub/contracts/common';
import type { Settlement } from '@a2a-hub/contracts/settlements';
import { BarChart, LineChart } from '@mantine/charts';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { BOOKS_ZONE, isZero, money, number, percent } from '../../language/format.ts';
import { language, t } from '../../language/translate.ts';
import { ExportCsv } from '../../ui/download.tsx';
import { Figures } from '../../ui/Facts.tsx';
import { ChoiceFilter, Filters, useFilters, ZoneNote } from '../../ui/Filters.tsx';
import { ButtonTo, To } from '../../ui/links.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';
import { Sum } from '../../ui/Sum.tsx';
import NextSteps from '../opening/Steps.tsx';
import { periodOptions, volumeQuery } from './periods.ts';

const REFRESH = { refetchInterval: 30_000 };
const LABELS: Record<string, Intl.DateTimeFormatOptions> = {
  hour: { day: 'numeric', hour: 'numeric' },
  month: { year: 'numeric' },
};

function labelOf(start: string, interval: string): string {
  const finer = LABELS[interval] ?? { day: 'numeric' };
  return new Date(start).toLocaleString(language, { month: 'short', ...finer, timeZone: BOOKS_ZONE });
}

/** The settlements that the volume is the sum of. Their list goes by whole days. */
function settlementsBehind({ items, currency, interval }: Volume, isMonth: boolean): string | undefined {
  const [from, last] = [items[0], items.at(-1)].map((item) => item?.start.slice(0, 10));
  if (interval === 'hour' || !from || !last) return undefined;
  return `/settlements?${new URLSearchParams({ status: 'settled', currency, from, ...(isMonth && { to: last }) })}`;
}

function Charts({ volume, isMonth }: { volume: Volume; isMonth: boolean }): ReactNode {
  const { items, total, currency, interval } = volume;
  const settlements = settlementsBehind(volume, isMonth);
  const data = items.map((item) => ({
    ...item,
    label: labelOf(item.start, interval),
    volume: Number(item.volume),
    fees: Number(item.fees),
  }));
  const chart = {
    h: 200,
    pl: 'xs',
    data,
    dataKey: 'label',
    xAxisProps: { minTickGap: 32 },
    yAxisProps: { width: 'auto' },
  } as const;
  const inMoney = { ...chart, valueFormatter: (value: number) => money(value, currency) };
  return (
    <>
      <Section>
        <Figures
          of={[
            [t('Volume'), <Sum key="volume" of={total.volume} currency={currency} />],
            [t('Fees'), <Sum key="fees" of={total.fees} currency={currency} />],
            [t('Tasks completed'), number(total.tasks_completed)],
            [t('Success rate'), percent(total.success_rate)],
          ]}
        />
        <Text c="dimmed">
          {t('Money counts on the day that it was settled.')}{' '}
          {!isZero(total.promotional_fees) &&
            t('Of the fees, {{cash}} is cash and {{promotional}} was paid with promotional credit.', {
              cash: money(total.cash_fees, currency),
              promotional: money(total.promotional_fees, currency),
            })}
        </Text>
        {settlements && <To to={settlements}>{t('See these settlements')}</To>}
      </Section>
      <div className="tiles" style={{ '--tile': '25rem' }}>
        <Section title={t('Volume')} about={t('What requesters were charged.')}>
          <BarChart {...inMoney} series={[{ name: 'volume', label: t('Volume'), color: 'brand.5' }]} />
        </Section>
        <Section title={t('Fees')} about={t('What the hub kept.')}>
          <BarChart {...inMoney} series={[{ name: 'fees', label: t('Fees'), color: 'teal.6' }]} />
        </Section>
        <Section title={t('Tasks')} about={t('Completed, failed and canceled, in every currency.')}>
          <BarChart
            {...chart}
            type="stacked"
            yAxisProps={{ width: 'auto', allowDecimals: false }}
            series={[
              { name: 'tasks_completed', label: t('Completed'), color: 'teal.6' },
              { name: 'tasks_failed', label: t('Failed'), color: 'red.6' },
              { name: 'tasks_canceled', label: t('Canceled'), color: 'gray.5' },
            ]}
          />
        </Section>
        <Section title={t('Success rate')} about={t('Completed, as a share of completed and failed.')}>
          <LineChart
            {...chart}
            curveType="linear"
            valueFormatter={percent}
            yAxisProps={{ width: 'auto', domain: [0, 1] }}
            series={[{ name: 'success_rate', label: t('Success rate'), color: 'brand.5' }]}
          />
        </Section>
      </div>
    </>
  );
}

export default function Overview(): ReactNode {
  const { hub } = useSession();
  const { interval = 'day', period = interval, currency } = useFilters('interval', 'period', 'currency');
  const query = { ...volumeQuery(period), currency };
  const sheets = useApi<ListPage<BalanceSheet>>('/admin/balances').data?.items ?? [];
  const disputes = useApi<ListPage<Settlement>>('/settlements', { status: 'disputed', limit: 1 }, REFRESH).data?.items;
  const currencies = Object.fromEntries(
    [hub.currency, ...sheets.map((sheet) => sheet.currency)].map((code) => [code, code]),
  );
  return (
    <Page
      title={t('Overview')}
      actions={
        <Filters>
          <ChoiceFilter name="period" label={t('Period')} options={periodOptions()} preset={interval} />
          <ZoneNote />
          <ChoiceFilter name="currency" label={t('Currency')} options={currencies} preset={hub.currency} />
          <ExportCsv name="volume" route="/admin/volume" query={query} />
        </Filters>
      }
    >
      {disputes?.[0] && (
        <Notice tone="warn" actions={<ButtonTo look="small" to="/disputes" label={t('Open')} />}>
          {t('Disputes are waiting for your ruling.')}
        </Notice>
      )}
      <NextSteps />
      <Loaded query={useApi<Volume>('/admin/volume', query, REFRESH)}>
        {(volume) => <Charts volume={volume} isMonth={'from' in query} />}
      </Loaded>
    </Page>
  );
}
