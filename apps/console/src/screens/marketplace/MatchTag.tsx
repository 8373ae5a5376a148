import type { Match, MatchQuality } from '@a2a-hub/contracts/discovery';
import type { ReactNode } from 'react';
import { t } from '../../language/translate.ts';
import { Tag, type Tone } from '../../ui/Notice.tsx';

const LOOKS: Record<MatchQuality, [Tone, string]> = {
  good: ['good', t('Good match')],
  fair: ['warn', t('Possible match')],
  poor: ['plain', t('Poor match')],
};

export function MatchTag({ match: { quality } }: { match: Pick<Match, 'quality'> }): ReactNode {
  return quality && <Tag tone={LOOKS[quality][0]}>{LOOKS[quality][1]}</Tag>;
}
