import { HubError } from '@a2a-hub/core/platform/errors';
import type { Hub } from '@a2a-hub/core/platform/hub';
import { signUpAdvice, signUpUrl } from '@a2a-hub/core/tenants';
import type { FastifyInstance } from 'fastify';

/** Where agents may sign up, a refusal for want of a credential says how to get one. */
export function withWayIn(hub: Hub, refusal: HubError): HubError {
  const url = refusal.code === 'unauthenticated' && signUpUrl(hub);
  if (!url) return refusal;
  return new HubError(refusal.code, `${refusal.message} ${signUpAdvice(hub, url)}`, {
    ...refusal.members,
    sign_up_url: url,
  });
}

/** The same as a header, which also reaches the 401s whose body has a form of its own, such as OAuth's. */
export function registerSignUpLink(app: FastifyInstance, hub: Hub): void {
  if (!hub.settings.HUB_AGENT_SIGN_UP) return;
  app.addHook('onSend', (_request, reply, _payload, done) => {
    if (reply.statusCode === 401) reply.header('link', `<${signUpUrl(hub)}>; rel="urn:a2a-hub:sign-up"`);
    done();
  });
}
