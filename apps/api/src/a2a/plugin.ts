import type { Hub } from '@a2a-hub/core/platform/hub';
import type { FastifyPluginAsync } from 'fastify';

export const a2aPlugin: FastifyPluginAsync<{ hub: Hub }> = async () => {};
