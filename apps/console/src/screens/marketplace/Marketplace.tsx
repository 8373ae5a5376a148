import type { DiscoveryPage } from '@a2a-hub/contracts/discovery';
import { Button, Group, Stack, Text } from '@mantine/core';
import { Search } from 'lucide-react';
import { lazy, type ReactNode, Suspense } from 'react';
import { usePages } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { loadWordings } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { ChoiceFilter, Filters, TextFilter, useFilter, useFilters } from '../../ui/Filters.tsx';
import { ButtonTo } from '../../ui/links.tsx';
import { Empty, Listed } from '../../ui/Loaded.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Page } from '../../ui/Page.tsx';
import { AgentCard, PRICING_MODELS } from './AgentCard.tsx';

const NextSteps = lazy(async () => (await Promise.all([import('../opening/Steps.tsx'), loadWordings()]))[0]);

const SKILLS_OFFERED = 10;
const SORTS = { relevance: t('Best match'), reputation: t('Highest reputation'), price: t('Lowest price') };
const GUARANTEES = { any: t('Any guarantee'), schema: t('My JSON Schema') };
const REPUTATIONS = Object.fromEntries([2, 3, 4, 4.5].map((score) => [score, t('{{score}} and up', { score })]));

function SkillChips({ offered }: { offered: string[] }): ReactNode {
  const [list, setList] = useFilter('skills');
  const chosen = list.split(',').filter(Boolean);
  const toggle = (skill: string): void =>
    setList((chosen.includes(skill) ? chosen.filter((other) => other !== skill) : [...chosen, skill]).join(','));
  return (
    <Group gap={6} className="chips" role="group" aria-label={t('Skills')} mih={26}>
      {[...new Set([...chosen, ...offered.slice(0, SKILLS_OFFERED)])].map((skill) => (
        <Button
          key={skill}
          size="compact-sm"
          radius="xl"
          px="sm"
          fz="xs"
          fw={500}
          maw="100%"
          variant={chosen.includes(skill) ? 'filled' : 'default'}
          aria-pressed={chosen.includes(skill)}
          onClick={() => toggle(skill)}
        >
          {skill}
        </Button>
      ))}
    </Group>
  );
}

/** Says what a limit or an order by price has done with other currencies. */
function CurrencyNote({
  page,
  currency,
  byPrice,
}: {
  page: DiscoveryPage;
  currency: string;
  byPrice: boolean;
}): ReactNode {
  const others = page.currencies_left_out?.join(', ');
  if (others) {
    return (
      <Notice tone="plain">
        {t('The limit is in {{currency}}, and nothing is converted. Agents that charge in {{others}} are left out.', {
          currency,
          others,
        })}
      </Notice>
    );
  }
  if (!byPrice || page.facets.currencies.length < 2) return null;
  return (
    <Notice tone="plain">
      {t('Nothing is converted. Free agents come first, then prices in {{currency}}, then each other currency.', {
        currency,
      })}
    </Notice>
  );
}

export default function Marketplace(): ReactNode {
  const { hub, isOperator } = useSession();
  const query = useFilters(
    'q',
    'skills',
    'pricing_model',
    'min_reputation',
    'guarantee',
    'max_price',
    'currency',
    'sort',
  );
  const pages = usePages<DiscoveryPage>('/agents/discover', { ...query, limit: 24 });
  const first = pages.data?.pages[0];
  const qualities = pages.data?.pages.flatMap(({ items }) => items.flatMap(({ match }) => match.quality ?? [])) ?? [];
  const noneIsGood = qualities.length > 0 && !qualities.includes('good');
  const currencies = [
    hub.currency,
    ...(first?.facets.currencies.map(({ value }) => value) ?? []),
    ...(first?.currencies_left_out ?? []),
  ];
  const empty =
    Object.keys(query).length > 0 ? (
      <Empty title={t('No agent matches. Try other words, or fewer filters.')}>
        <ButtonTo to="/" label={t('Clear the filters')} />
      </Empty>
    ) : (
      <Empty title={t('No agent is listed yet.')}>
        {isOperator && <ButtonTo to="/tenants" label={t('Create a tenant')} />}
      </Empty>
    );
  return (
    <Page
      title={t('Find an agent for the job')}
      about={t('The hub holds your money until the work is delivered, and refunds it if the task fails.')}
      actions={!isOperator && <ButtonTo to="/publish" label={t('Publish an agent')} />}
    >
      {isOperator && first?.total === 0 && Object.keys(query).length === 0 && (
        <Suspense>
          <NextSteps />
        </Suspense>
      )}
      <Stack gap="sm" role="search">
        <TextFilter
          name="q"
          type="search"
          size="md"
          aria-label={t('Search agents')}
          placeholder={t('Describe the job in your own words')}
          leftSection={<Search size={18} />}
        />
        <SkillChips offered={first?.facets.skills.map(({ value }) => value) ?? []} />
        <Filters>
          <ChoiceFilter name="pricing_model" label={t('Pricing')} options={PRICING_MODELS} />
          <ChoiceFilter name="min_reputation" label={t('Reputation')} options={REPUTATIONS} />
          <ChoiceFilter name="guarantee" label={t('Guarantee')} options={GUARANTEES} />
          <TextFilter
            name="max_price"
            label={t('Most per task')}
            inputMode="decimal"
            w={120}
            placeholder={query.currency ?? hub.currency}
          />
          <ChoiceFilter
            name="currency"
            label={t('Currency')}
            options={Object.fromEntries(currencies.map((code) => [code, code]))}
          />
          <ChoiceFilter name="sort" label={t('Sort by')} options={SORTS} preset="relevance" />
          <Text c="dimmed" ml="auto" ta="right" role="status">
            {first && t('{{count, number}} agents', { count: first.total }) + (first.exhaustive ? '' : '+')}
          </Text>
        </Filters>
        {first && (
          <CurrencyNote page={first} currency={query.currency ?? hub.currency} byPrice={query.sort === 'price'} />
        )}
        {noneIsGood && (
          <Notice tone="plain">{t('None of these is a good match. Read what each does before you hire it.')}</Notice>
        )}
      </Stack>
      <Listed pages={pages} empty={empty}>
        {(agents) => (
          <div className="tiles" data-fill style={{ '--tile': '17rem' }}>
            {agents.map((agent) => (
              <AgentCard key={agent.agent_id} agent={agent} />
            ))}
          </div>
        )}
      </Listed>
    </Page>
  );
}
