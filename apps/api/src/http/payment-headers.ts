import type { PaymentChannel } from '@a2a-hub/core/payments';
import type { Hub } from '@a2a-hub/core/platform/hub';
import type { FastifyReply } from 'fastify';

/** x402 over HTTP. */
export function paymentHeaders(hub: Hub, reply: FastifyReply): PaymentChannel {
  const { url, headers } = reply.request;
  return {
    url: hub.settings.HUB_PUBLIC_URL + url.split('?')[0],
    payment: headers['payment-signature'],
    tell: (name, header) => void reply.header(name, header),
  };
}
