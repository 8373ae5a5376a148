import type { AgentTerms, CardWarning } from '@a2a-hub/contracts/agents';
import type { Guarantee } from '@a2a-hub/contracts/checks';
import { say } from '@a2a-hub/contracts/reasons';
import type { Hub } from '../platform/hub.ts';
import { getListing, isOpenTo } from './listings.ts';

/** Null for one that names no check. */
export function guaranteeIn({ guarantee }: AgentTerms): Guarantee | null {
  return guarantee && (guarantee.schema || guarantee.judges.length > 0) ? guarantee : null;
}

/** These only warn, since a card that is read again must not be refused for what has become of a judge. */
export async function guaranteeWarnings(
  hub: Hub,
  tenantId: string,
  guarantee: Guarantee | null,
): Promise<CardWarning[]> {
  const warnings: CardWarning[] = [];
  for (const [index, id] of (guarantee?.judges ?? []).entries()) {
    const judge = await getListing(hub, id);
    const code = !judge || !isOpenTo(judge, tenantId) ? 'judge_unknown' : judge.tenantId === tenantId && 'own_judge';
    if (code) warnings.push({ code, path: `guarantee.judges.${index}`, ...say(code) });
  }
  return warnings;
}
