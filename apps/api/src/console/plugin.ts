import type { Hub } from '@a2a-hub/core/platform/hub';
import type { FastifyPluginAsync } from 'fastify';

export const consolePlugin: FastifyPluginAsync<{ hub: Hub }> = async () => {};
