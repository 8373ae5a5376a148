import { Anchor, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { ChevronLeft } from 'lucide-react';
import { type ReactNode, useEffect, useId } from 'react';
import { Link, useLocation } from 'react-router';
import { useSession } from '../api/session.ts';
import { Loaded, type LoadedProps } from './Loaded.tsx';

interface Heading {
  title: string;
  /** A line under the title. */
  about?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

interface PageProps extends Heading {
  back?: { to: string; label: string };
  icon?: ReactNode;
  badges?: ReactNode;
  narrow?: boolean;
}

/** The lists that a screen leads back to. */
const LISTS = new Set(['/', '/tasks', '/incoming', '/settlements', '/listings', '/tenants']);

/** The address of a screen, with the search and the filters that this window last had on it. */
function useReturnAddress(to: string | undefined): string {
  const { pathname, search } = useLocation();
  useEffect(() => {
    if (LISTS.has(pathname)) sessionStorage.setItem(`hub-filters:${pathname}`, search);
  }, [pathname, search]);
  return to ? to + (sessionStorage.getItem(`hub-filters:${to}`) ?? '') : '';
}

export function Page({ title, about, actions, back, icon, badges, narrow, children }: PageProps): ReactNode {
  useDocumentTitle(`${title} · ${useSession().hub.name}`);
  const returnAddress = useReturnAddress(back?.to);
  return (
    <Stack gap="lg" w="100%" maw={narrow ? 460 : undefined} mx="auto" mt={narrow ? 'xl' : 0}>
      <Stack gap="xs" align="start">
        {back && (
          <Anchor component={Link} to={returnAddress} display="flex" style={{ alignItems: 'center' }}>
            <ChevronLeft size={16} />
            {back.label}
          </Anchor>
        )}
        <Group justify="space-between" w="100%">
          <Group wrap="nowrap" miw={0}>
            {icon}
            <div>
              <Group gap="xs">
                <Title>{title}</Title>
                {badges}
              </Group>
              {about && (
                <Text c="dimmed" component="div" mt={2}>
                  {about}
                </Text>
              )}
            </div>
          </Group>
          <Group gap="xs">{actions}</Group>
        </Group>
      </Stack>
      {children}
    </Stack>
  );
}

/** A screen about one thing. Until that has been read, the page has this plain title. */
export function LoadedPage<Data>({
  title,
  back,
  ...loaded
}: Pick<PageProps, 'title' | 'back'> & LoadedProps<Data>): ReactNode {
  const content = <Loaded {...loaded} />;
  if (loaded.query.data !== undefined) return <Stack>{content}</Stack>;
  return (
    <Page title={title} back={back}>
      {content}
    </Page>
  );
}

/** A card. With a title, it is a region that a screen reader can jump to. */
export function Section({ title, about, actions, children }: Partial<Heading>): ReactNode {
  const id = useId();
  return (
    <Stack component="section" className="card" aria-labelledby={title && id}>
      {title && (
        <Group justify="space-between" align={about ? 'start' : 'center'}>
          <div style={{ flex: '1 1 10rem' }}>
            <Title order={2} id={id}>
              {title}
            </Title>
            {about && <Text c="dimmed">{about}</Text>}
          </div>
          <Group gap="xs">{actions}</Group>
        </Group>
      )}
      {children}
    </Stack>
  );
}

/** A wide column and a narrow one. On a small screen they stack, and `asideFirst` puts the narrow one on top. */
export function Columns(props: { aside: ReactNode; asideFirst?: boolean; children: ReactNode }): ReactNode {
  const main = <Stack gap="lg">{props.children}</Stack>;
  const aside = <Stack gap="lg">{props.aside}</Stack>;
  return (
    <div className="columns" data-aside-first={props.asideFirst}>
      {props.asideFirst ? aside : main}
      {props.asideFirst ? main : aside}
    </div>
  );
}
