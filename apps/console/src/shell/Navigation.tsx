import type { Attention } from '@a2a-hub/contracts/attention';
import type { Scope } from '@a2a-hub/contracts/scopes';
import { AppShell, NavLink, Text } from '@mantine/core';
import { useMediaQuery } from '@mantine/hooks';
import {
  ArrowLeftRight,
  Bell,
  BookCheck,
  Bot,
  Building2,
  ChartColumn,
  Coins,
  DoorOpen,
  FolderKanban,
  FileText,
  Gauge,
  Inbox,
  KeyRound,
  Layers,
  ListChecks,
  type LucideIcon,
  Paperclip,
  Repeat,
  Scale,
  ScrollText,
  ShieldCheck,
  Stamp,
  Star,
  Store,
  Users,
  Wallet,
  Webhook,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'react-router';
import { useApi } from '../api/queries.ts';
import { useSession } from '../api/session.ts';
import { t } from '../language/translate.ts';
import { Tag } from '../ui/Notice.tsx';

type Entry = [to: string, label: string, icon: LucideIcon, needs?: Scope];
type Menu = [heading: string, entries: Entry[]][];

const MARKETPLACE: Entry = ['/', t('Marketplace'), Store];
const TASKS: Entry = ['/tasks', t('Tasks'), ListChecks];
const SETTLEMENTS: Entry = ['/settlements', t('Settlements'), ArrowLeftRight];
const INVOICES: Entry = ['/invoices', t('Invoices'), FileText];
const DISPUTES: Entry = ['/disputes', t('Disputes'), Scale];
const REVIEWS: Entry = ['/reviews', t('Reviews'), Star];
const WEBHOOKS: Entry = ['/webhooks', t('Webhooks'), Webhook];
const AUDIT_TRAIL: Entry = ['/audit-trail', t('Audit trail'), ScrollText, 'admin'];

const TENANT_MENU: Menu = [
  [
    t('Hiring'),
    [
      MARKETPLACE,
      TASKS,
      ['/projects', t('Projects'), FolderKanban],
      ['/approvals', t('Approvals'), Stamp],
      ['/files', t('Files'), Paperclip],
      ['/subscriptions', t('Subscriptions'), Repeat],
    ],
  ],
  [t('Selling'), [['/listings', t('My agents'), Bot], ['/incoming', t('Incoming tasks'), Inbox], REVIEWS]],
  [
    t('Money'),
    [['/wallet', t('Wallet'), Wallet], ['/earnings', t('Earnings'), Coins], SETTLEMENTS, INVOICES, DISPUTES],
  ],
  [t('Settings'), [['/keys', t('API keys'), KeyRound, 'admin'], WEBHOOKS, ['/team', t('Team'), Users], AUDIT_TRAIL]],
];

const OPERATOR_MENU: Menu = [
  [t('Market'), [['/overview', t('Overview'), ChartColumn], MARKETPLACE, TASKS]],
  [t('Money'), [SETTLEMENTS, INVOICES, ['/tenants', t('Tenants'), Building2], ['/books', t('Books'), BookCheck]]],
  [
    t('Trust'),
    [
      DISPUTES,
      ['/moderation', t('Moderation'), ShieldCheck],
      ['/listings', t('Agents'), Bot],
      ['/reputation', t('Reputation'), Gauge],
      REVIEWS,
    ],
  ],
  [t('System'), [['/opening', t('Checklist'), DoorOpen], ['/queues', t('Queues'), Layers], WEBHOOKS, AUDIT_TRAIL]],
];

/** The entry under which a screen without one of its own is found. */
const PARENTS: Record<string, string> = { '/agents': '/', '/publish': '/listings' };

const RECOUNT_MS = 60_000;

function NeedsYou({ isCurrent, onClick }: { isCurrent: boolean; onClick: () => void }): ReactNode {
  const count = useApi<Attention>('/attention', {}, { refetchInterval: RECOUNT_MS }).data?.items.length ?? 0;
  return (
    <NavLink
      component={Link}
      aria-current={isCurrent ? 'page' : undefined}
      to="/attention"
      label={t('Needs you')}
      leftSection={<Bell size={16} />}
      rightSection={count > 0 && <Tag tone="warn">{count}</Tag>}
      py={5}
      mt="sm"
      bdrs="md"
      onClick={onClick}
    />
  );
}

export function Navigation({ opened, onLeave }: { opened: boolean; onLeave: () => void }): ReactNode {
  const { isOperator, can } = useSession();
  const section = `/${useLocation().pathname.split('/')[1]}`;
  const current = PARENTS[section] ?? section;
  // A closed menu is only moved off the screen, where the keyboard would still reach it.
  const offScreen = useMediaQuery('(max-width: 61.99em)') && !opened;
  return (
    <AppShell.Navbar px="sm" pb="sm" inert={offScreen} aria-label={t('Menu')} style={{ overflowY: 'auto' }}>
      {(isOperator || can('read')) && <NeedsYou isCurrent={current === '/attention'} onClick={onLeave} />}
      {(isOperator ? OPERATOR_MENU : TENANT_MENU).map(([heading, entries]) => (
        <div key={heading}>
          <Text size="xs" fw={600} c="dimmed" px="sm" mt="lg" mb={4}>
            {heading}
          </Text>
          {entries
            .filter(([, , , needs]) => isOperator || !needs || can(needs))
            .map(([to, label, Icon]) => (
              <NavLink
                key={to}
                component={Link}
                aria-current={to === current ? 'page' : undefined}
                to={to}
                label={label}
                leftSection={<Icon size={16} />}
                py={5}
                bdrs="md"
                onClick={onLeave}
              />
            ))}
        </div>
      ))}
    </AppShell.Navbar>
  );
}
