import type { ReasonCode } from '@a2a-hub/contracts/reasons';
import { REASONS_OF_CALLER } from './caller.ts';
import { REASONS_OF_GRANTS } from './grants.ts';
import { REASONS_OF_AGENTS } from './reasons-of-agents.ts';
import { REASONS_OF_PROJECTS } from './reasons-of-projects.ts';
import { REASONS_OF_MAIL } from './reasons-of-mail.ts';
import { REASONS_OF_FILES } from './reasons-of-files.ts';
import { REASONS_OF_CHECKS } from './reasons-of-checks.ts';
import { REASONS_OF_MARKET } from './reasons-of-market.ts';
import { REASONS_OF_PRICES } from './reasons-of-prices.ts';
import { REASONS_OF_REQUESTS } from './reasons-of-requests.ts';
import { REASONS_OF_TOOLS } from './reasons-of-tools.ts';
import { REASONS_OF_SEARCH } from './search.ts';

export const CHINESE_REASONS: Record<ReasonCode, string> = {
  ...REASONS_OF_AGENTS,
  ...REASONS_OF_FILES,
  ...REASONS_OF_MAIL,
  ...REASONS_OF_CALLER,
  ...REASONS_OF_GRANTS,
  ...REASONS_OF_PROJECTS,
  ...REASONS_OF_CHECKS,
  ...REASONS_OF_MARKET,
  ...REASONS_OF_PRICES,
  ...REASONS_OF_REQUESTS,
  ...REASONS_OF_SEARCH,
  ...REASONS_OF_TOOLS,
};
