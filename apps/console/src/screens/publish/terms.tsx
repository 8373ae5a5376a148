import type { Agent, CardWarning } from '@a2a-hub/contracts/agents';
import type { ReactNode } from 'react';
import { isInDocument, worded } from '../../language/reasons.ts';
import { t } from '../../language/translate.ts';
import { CheckField } from '../../ui/fields.tsx';
import { Notice } from '../../ui/Notice.tsx';

export const VISIBILITIES = { public: t('Public'), private: t('Private') };

export function PartialOutputField({ agent: { output_schema: schema } }: { agent: Agent }): ReactNode {
  const structured = typeof schema === 'object' && (schema.type === 'object' || schema.type === 'array');
  const advice = t('Turn this off if the agent streams: a buyer who cancels early keeps that part, and is refunded.');
  return (
    <CheckField
      name="partial_output"
      label={t('Show output as it is written')}
      description={structured ? advice : undefined}
    />
  );
}

export function AutoMatchField(): ReactNode {
  return (
    <CheckField
      name="auto_match"
      label={t('Let the hub choose this agent for tasks')}
      description={t('Turn this off for a copy that only those who name it should hire.')}
    />
  );
}

export function Warnings({ of }: { of: CardWarning[] }): ReactNode {
  if (of.length === 0) return null;
  return (
    <Notice tone="warn" title={t('Warnings')}>
      <ul style={{ margin: 0, paddingLeft: '1.1rem' }}>
        {of.map((warning, index) => (
          <li key={index}>
            {worded(warning)} {isInDocument(warning.path) && <span className="mono">({warning.path})</span>}
          </li>
        ))}
      </ul>
    </Notice>
  );
}
