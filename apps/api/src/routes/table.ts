import type { Route } from '../http/route.ts';
import { routes as agents } from './agents.ts';
import { routes as batches } from './batches.ts';
import { routes as billing } from './billing.ts';
import { routes as cards } from './cards.ts';
import { routes as discovery } from './discovery.ts';
import { routes as disputeGroups } from './dispute-groups.ts';
import { routes as files } from './files.ts';
import { routes as health } from './health.ts';
import { routes as identity } from './identity.ts';
import { routes as keys } from './keys.ts';
import { routes as mail } from './mail.ts';
import { routes as moderation } from './moderation.ts';
import { routes as oauth } from './oauth.ts';
import { routes as offers } from './offers.ts';
import { routes as operations } from './operations.ts';
import { routes as projects } from './projects.ts';
import { routes as pull } from './pull.ts';
import { routes as reviews } from './reviews.ts';
import { routes as settlements } from './settlements.ts';
import { routes as tasks } from './tasks.ts';
import { routes as teams } from './teams.ts';
import { routes as tenants } from './tenants.ts';
import { routes as wallets } from './wallets.ts';
import { routes as webhooks } from './webhooks.ts';

/** Every route of the hub's own API, in the order of its reference. */
export const ROUTES: Route[] = [
  tenants,
  keys,
  oauth,
  identity,
  teams,
  agents,
  cards,
  discovery,
  tasks,
  disputeGroups,
  offers,
  projects,
  batches,
  files,
  pull,
  reviews,
  wallets,
  settlements,
  billing,
  webhooks,
  mail,
  moderation,
  operations,
  health,
].flat();
