import { Anchor, AppShell, Box, Burger, Container, Group, Text } from '@mantine/core';
import { useDidUpdate } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { Link, Outlet, ScrollRestoration, useLocation } from 'react-router';
import { readSession, SessionContext, useSession } from '../api/session.ts';
import { t } from '../language/translate.ts';
import { ButtonTo } from '../ui/links.tsx';
import { Loaded } from '../ui/Loaded.tsx';
import { Notice } from '../ui/Notice.tsx';
import logo from './logo.svg';
import { AccountMenu, Preferences } from './menus.tsx';
import { Navigation } from './Navigation.tsx';
import { Suspended } from './Suspended.tsx';

function Frame(): ReactNode {
  const { hub, me, tenantId, isOperator } = useSession();
  const { pathname } = useLocation();
  const [menuOpened, setMenuOpened] = useState(false);
  const main = useRef<HTMLElement>(null);
  // A keyboard or a screen reader starts each screen at its content, as after loading a page.
  useDidUpdate(() => main.current?.focus({ preventScroll: true }), [pathname]);
  const hasMenu = isOperator || tenantId !== undefined;
  return (
    <AppShell
      header={{ height: 56 }}
      navbar={hasMenu ? { width: 220, breakpoint: 'md', collapsed: { mobile: !menuOpened } } : undefined}
      style={{ '--app-shell-border-color': 'var(--line)' }}
    >
      <Anchor href="#content" className="skip-link">
        {t('Skip to the content')}
      </Anchor>
      <AppShell.Header>
        <Group h="100%" px="md" gap="xs" wrap="nowrap">
          {hasMenu && (
            <Burger
              size="sm"
              hiddenFrom="md"
              opened={menuOpened}
              aria-label={t('Menu')}
              aria-expanded={menuOpened}
              onClick={() => setMenuOpened(!menuOpened)}
            />
          )}
          <Anchor
            component={Link}
            to="/"
            c="inherit"
            fw={700}
            fz="md"
            underline="never"
            mr="auto"
            miw={26}
            aria-label={hub.name}
          >
            <Group gap="xs" component="span" wrap="nowrap">
              <img src={hub.logo_url ? '/logo' : logo} alt="" height={26} className="logo" />
              <Text span inherit truncate visibleFrom={hasMenu ? 'xs' : undefined}>
                {hub.name}
              </Text>
            </Group>
          </Anchor>
          <Anchor href="/docs" c="dimmed" visibleFrom="xs" mr="xs">
            {t('API reference')}
          </Anchor>
          {hub.terms_url && (
            <Anchor href={hub.terms_url} target="_blank" c="dimmed" visibleFrom="xs" mr="xs">
              {t('Terms of service')}
            </Anchor>
          )}
          <Preferences />
          <AccountMenu />
        </Group>
      </AppShell.Header>
      {hasMenu && <Navigation opened={menuOpened} onLeave={() => setMenuOpened(false)} />}
      <AppShell.Main id="content" ref={main} tabIndex={-1}>
        <Container size={1200} px={{ base: 'sm', sm: 'xl' }} py={{ base: 'md', sm: 'xl' }}>
          {me && !hasMenu && pathname === '/' && (
            <Box mb="lg">
              {me.suspended_tenant ? (
                <Suspended tenant={me.suspended_tenant} />
              ) : (
                <Notice tone="busy" actions={<ButtonTo to="/welcome" look="small" label={t('Get started')} />}>
                  {t('Create or join a tenant to hire and publish agents.')}
                </Notice>
              )}
            </Box>
          )}
          <Outlet key={pathname} />
        </Container>
      </AppShell.Main>
      <ScrollRestoration />
    </AppShell>
  );
}

export function Shell(): ReactNode {
  const session = useQuery({ queryKey: ['session'], queryFn: readSession });
  if (!session.data) {
    return (
      <Container component="main" size="sm" py={96}>
        <Loaded query={session}>{() => null}</Loaded>
      </Container>
    );
  }
  return (
    <SessionContext value={session.data}>
      <Frame />
    </SessionContext>
  );
}
