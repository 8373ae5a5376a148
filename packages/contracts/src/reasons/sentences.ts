import { ACCESS } from './access.ts';
import { ATTEMPTS } from './attempts.ts';
import { ATTENTION } from './attention.ts';
import { BOOKS } from './books.ts';
import { CALLER } from './caller.ts';
import { CALLS } from './calls.ts';
import { CARDS } from './cards.ts';
import { CHECKS } from './checks.ts';
import { FIELDS } from './fields.ts';
import { FILES } from './files.ts';
import { GRANTS } from './grants.ts';
import { LISTINGS } from './listings.ts';
import { MAIL } from './mail.ts';
import { MARKET } from './market.ts';
import { MONEY } from './money.ts';
import { PRICES } from './prices.ts';
import { PROJECTS } from './projects.ts';
import { SCHEMAS } from './schemas.ts';
import { SEARCH } from './search.ts';
import { STRIPE } from './stripe.ts';
import { TASKS } from './tasks.ts';
import { VERDICTS } from './verdicts.ts';
import { TOOLS } from './tools.ts';

/** What the API says for each reason. A code and the names of its blanks are public, and never change. */
export const SENTENCES = {
  ...ACCESS,
  ...ATTEMPTS,
  ...ATTENTION,
  ...BOOKS,
  ...CALLER,
  ...CALLS,
  ...CARDS,
  ...CHECKS,
  ...FIELDS,
  ...FILES,
  ...GRANTS,
  ...LISTINGS,
  ...MAIL,
  ...MARKET,
  ...MONEY,
  ...PRICES,
  ...PROJECTS,
  ...SCHEMAS,
  ...SEARCH,
  ...STRIPE,
  ...TASKS,
  ...VERDICTS,
  ...TOOLS,
};

export type ReasonCode = keyof typeof SENTENCES;
