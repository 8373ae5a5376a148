import { ACCESS } from './access.ts';
import { AUDIT_ACTIONS } from './audit-actions.ts';
import { CALLER } from './caller.ts';
import { CHECKS } from './checks.ts';
import { COMMON } from './common.ts';
import { GRANTS } from './grants.ts';
import { FILES } from './files.ts';
import { INVOICES } from './invoices.ts';
import { MAIL } from './mail.ts';
import { MARKET } from './market.ts';
import { MONEY } from './money.ts';
import { OPERATOR } from './operator.ts';
import { PRICES } from './prices.ts';
import { PROJECTS } from './projects.ts';
import { SEARCH } from './search.ts';
import { SELLING } from './selling.ts';
import { SETTINGS } from './settings.ts';
import { STOREFRONT } from './storefront.ts';
import { TASKS } from './tasks.ts';
import { TOOLS } from './tools.ts';

export const CHINESE = {
  ...ACCESS,
  ...AUDIT_ACTIONS,
  ...CALLER,
  ...CHECKS,
  ...COMMON,
  ...GRANTS,
  ...FILES,
  ...INVOICES,
  ...MAIL,
  ...MARKET,
  ...MONEY,
  ...OPERATOR,
  ...PRICES,
  ...PROJECTS,
  ...SEARCH,
  ...SELLING,
  ...SETTINGS,
  ...STOREFRONT,
  ...TASKS,
  ...TOOLS,
};
