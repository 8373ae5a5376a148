import type { Background } from '../events/background.ts';
import { observeEvents } from './metrics/activity.ts';

export const background: Background = { consumers: [observeEvents] };
