import { background as attention } from '@a2a-hub/core/attention';
import { background as discovery } from '@a2a-hub/core/discovery';
import { background as dispatch } from '@a2a-hub/core/dispatch';
import { background as files } from '@a2a-hub/core/files';
import { background as grants } from '@a2a-hub/core/grants';
import { background as health } from '@a2a-hub/core/health';
import type { Background } from '@a2a-hub/core/events';
import { background as mail } from '@a2a-hub/core/mail';
import { background as notifications } from '@a2a-hub/core/notifications';
import { background as operations } from '@a2a-hub/core/operations';
import { background as payments } from '@a2a-hub/core/payments';
import { background as pricing } from '@a2a-hub/core/pricing';
import { background as projects } from '@a2a-hub/core/projects';
import { background as reputation } from '@a2a-hub/core/reputation';
import { background as tenants } from '@a2a-hub/core/tenants';

/** Every domain's background work. Consumers see a batch of events in this order. */
export const BACKGROUNDS: Background[] = [
  mail,
  tenants,
  grants,
  pricing,
  files,
  reputation,
  discovery,
  dispatch,
  projects,
  health,
  payments,
  notifications,
  attention,
  operations,
];
