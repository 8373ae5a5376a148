import { noteTraffic } from '../../agents/health.ts';
import type { Background } from '../../events/background.ts';

export const background: Background = { consumers: [noteTraffic] };
