import '@mantine/charts/styles.css';
import type { BalanceSheet, Volume } from '@a2a-hub/contracts/books';
import type { Page as ListPage } from '@a2a-hub/contracts/common';
import type { Settlement } from '@a2a-hub/contracts/settlements';
import { BarChart, LineChart } from '@mantine/charts';
import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { money, number, percent } from '../../language/format.ts';
import { language, t } from '../../language/translate.ts';
import { ExportCsv } from '../../ui/download.tsx';
import { Figures } from '../../ui/Facts.tsx';
import { ChoiceFilter, Filters, useFilters } from '../../ui/Filters.tsx';
import { ButtonTo } from '../../ui/links.tsx';
import { Loaded } from '../../ui/Loaded.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page, Section } from '../../ui/Page.tsx';

const REFRESH = { refetchInterval: 30_000 };
const INTERVALS = {
  hour: t('Last 30 hours'),
  day: t('Last 30 days'),
  week: t('Last 30 weeks'),
  month: t('Last 30 months'),
};

/** The hub's days, weeks and months begin in UTC. */
function labelOf(start: string, interval: string): string {
  if (interval === 'hour')
    return new Date(start).toLocaleString(language, { day: 'numeric', month: 'short', hour: 'numeric' });
  const finer = interval === 'month' ? ({ year: 'numeric' } as const) : ({ day: 'numeric' } as const);
  return new Date(start).toLocaleDateString(language, { month: 'short', ...finer, timeZone: 'UTC' });
}

function Charts({ volume: { items, total, currency, interval } }: { volume: Volume }): ReactNode {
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
            [t('Volume'), money(total.volume, currency)],
            [t('Fees'), money(total.fees, currency)],
            [t('Tasks completed'), number(total.tasks_completed)],
            [t('Success rate'), percent(total.success_rate)],
          ]}
        />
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
  const query = useFilters('interval', 'currency');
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
          <ChoiceFilter name="interval" label={t('Period')} options={INTERVALS} preset="day" />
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
      <Loaded query={useApi<Volume>('/admin/volume', query, REFRESH)}>{(volume) => <Charts volume={volume} />}</Loaded>
    </Page>
  );
}
