import type { Tenant } from '@a2a-hub/contracts/tenants';
import { ActionIcon, Button, type MantineColorScheme, Menu, useMantineColorScheme } from '@mantine/core';
import { Check, ChevronDown, Languages, SunMoon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useMatch } from 'react-router';
import { patch, remove } from '../api/client.ts';
import { restartAt, useSession } from '../api/session.ts';
import { LANGUAGES } from '../language/choice.ts';
import { language, switchLanguage, t } from '../language/translate.ts';
import { announceFailure } from '../ui/Action.tsx';
import { ButtonTo } from '../ui/links.tsx';
import { useSignInPath } from './Gate.tsx';

const SCHEMES: Record<MantineColorScheme, string> = { auto: t('As the system'), light: t('Light'), dark: t('Dark') };

interface Choices<Value extends string> {
  options: Record<Value, string>;
  chosen: Value;
  choose: (value: Value) => void;
}

function ChoiceItems<Value extends string>({ options, chosen, choose }: Choices<Value>): ReactNode {
  return (Object.keys(options) as Value[]).map((value) => (
    <Menu.Item
      key={value}
      aria-current={value === chosen}
      rightSection={value === chosen && <Check size={14} />}
      onClick={() => choose(value)}
    >
      {options[value]}
    </Menu.Item>
  ));
}

function Dropdown({ target, children }: { target: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Menu position="bottom-end" shadow="md" width={220} withInitialFocusPlaceholder={false}>
      <Menu.Target>{target}</Menu.Target>
      <Menu.Dropdown>{children}</Menu.Dropdown>
    </Menu>
  );
}

export function Preferences(): ReactNode {
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const button = (label: string, icon: ReactNode): ReactNode => (
    <ActionIcon variant="subtle" color="gray" size="lg" aria-label={label}>
      {icon}
    </ActionIcon>
  );
  return (
    <>
      <Dropdown target={button(t('Language'), <Languages size={18} />)}>
        <ChoiceItems options={LANGUAGES} chosen={language} choose={switchLanguage} />
      </Dropdown>
      <Dropdown target={button(t('Appearance'), <SunMoon size={18} />)}>
        <ChoiceItems options={SCHEMES} chosen={colorScheme} choose={setColorScheme} />
      </Dropdown>
    </>
  );
}

function changeSession(change: Promise<unknown>): void {
  change.then(() => restartAt('/'), announceFailure);
}

function nameOf({ name, status }: Tenant): string {
  return status === 'suspended' ? t('{{name}} (suspended)', { name }) : name;
}

export function AccountMenu(): ReactNode {
  const { me, isOperator } = useSession();
  const signIn = useSignInPath();
  const signingIn = useMatch('/sign-in');
  if (!me) return !signingIn && <ButtonTo to={signIn} look="main" label={t('Sign in')} />;
  const tenants = Object.fromEntries(me.memberships.map((tenant) => [tenant.tenant_id, nameOf(tenant)]));
  const chosen = me.tenant ?? me.suspended_tenant;
  const target = (
    <Button variant="default" maw={220} miw={0} px="sm" rightSection={<ChevronDown size={14} />}>
      <span style={{ overflow: 'hidden', textOverflow: 'ellipsis', lineHeight: 2 }}>
        {isOperator ? t('Operator') : chosen ? nameOf(chosen) : me.user?.name}
      </span>
    </Button>
  );
  return (
    <Dropdown target={target}>
      <Menu.Label>{me.user?.email ?? me.user?.name ?? me.key?.name ?? t('Operator')}</Menu.Label>
      {me.user && (
        <>
          <ChoiceItems
            options={me.user.is_operator ? { '': t('Operator'), ...tenants } : tenants}
            chosen={chosen?.tenant_id ?? ''}
            choose={(id) => changeSession(patch('/session', { tenant_id: id || null }))}
          />
          <Menu.Item component={Link} to="/welcome">
            {t('Create or join a tenant')}
          </Menu.Item>
          <Menu.Item component={Link} to="/account">
            {t('Your account')}
          </Menu.Item>
          <Menu.Divider />
        </>
      )}
      <Menu.Item onClick={() => changeSession(remove('/session'))}>{t('Sign out')}</Menu.Item>
    </Dropdown>
  );
}
