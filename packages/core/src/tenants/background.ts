import type { Background } from '../events/background.ts';

export const background: Background = {};
