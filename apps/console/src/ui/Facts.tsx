import { Text } from '@mantine/core';
import { Fragment, type ReactNode } from 'react';

type Fact = [label: string, value: ReactNode];

function isKnown([, value]: Fact): boolean {
  return value != null && value !== false;
}

/** Labelled values. One that is null, undefined or false is left out. */
export function Facts({ of }: { of: Fact[] }): ReactNode {
  return (
    <dl className="facts">
      {of.filter(isKnown).map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

/** A row of large figures. */
export function Figures({ of }: { of: Fact[] }): ReactNode {
  return (
    <dl className="tiles" style={{ margin: 0, '--tile': '8rem' }}>
      {of.filter(isKnown).map(([label, value]) => (
        <div key={label}>
          <Text component="dt" c="dimmed">
            {label}
          </Text>
          <Text component="dd" fz={22} fw={600}>
            {value}
          </Text>
        </div>
      ))}
    </dl>
  );
}
