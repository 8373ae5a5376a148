import type { CardWarning } from '@a2a-hub/contracts/agents';
import { invalidFields } from '@a2a-hub/core/platform/errors';
import { ignoredWarning, unknownFieldErrors, unknownFields } from '@a2a-hub/core/platform/unknown-fields';
import type { FastifyRequest } from 'fastify';
import { preferences } from './prefer.ts';
import type { Route, Sent } from './route.ts';

/** Names what the route would ignore, or refuses it when the route or the caller is strict. */
export function checkForIgnoredFields(request: FastifyRequest, route: Route, { query, body }: Sent): CardWarning[] {
  // These follow other specifications: a card is signed as it is, and OAuth says to ignore what is unknown.
  if (route.root || (route.bodyFormat && route.bodyFormat !== 'stream')) return [];
  const unknown = [...unknownFields(route.query, query), ...unknownFields(route.body, body)];
  if (unknown.length === 0) return [];
  if (route.strict || preferences(request).get('handling') === 'strict') {
    throw invalidFields(unknownFieldErrors(unknown));
  }
  return unknown.map(ignoredWarning);
}

export function withWarnings(answer: unknown, warnings: CardWarning[]): unknown {
  if (warnings.length === 0 || typeof answer !== 'object' || answer === null) return answer;
  return { ...answer, warnings: [...((answer as { warnings?: CardWarning[] }).warnings ?? []), ...warnings] };
}
