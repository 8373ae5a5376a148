import type { AgentSkill } from '@a2a-hub/contracts/agents';
import { jsonRpcUrl, servedInterfaces } from '../addresses.ts';
import { MARKET_EXTENSION } from '../market.ts';
import type { CardProfile, JsonObject } from './model.ts';

export interface CardSubject {
  /** Null for the hub itself. */
  agentId: string | null;
  name: string;
  description: string;
  version: string;
  skills: AgentSkill[];
  profile: CardProfile;
  /** The market extension's parameters, such as the price. */
  market: JsonObject;
  /** The agent's real hosts, which the card must not give away. */
  hiddenHosts: string[];
}

/** Keys that would tell a caller to pay or sign in somewhere other than at the hub. */
const MISLEADING_KEY = /pric|pay|x402|auth(?!or)|secur|credential|secret|token|key|endpoint|interface/i;

/** Each scheme as 1.0 spells it, and as 0.3 does. */
function securitySchemes(publicUrl: string, legacy: boolean): JsonObject {
  const scopes = { 'tasks:send': 'Send tasks, and follow them.', read: 'Read tasks.' };
  const flows = { clientCredentials: { tokenUrl: `${publicUrl}/oauth/token`, scopes } };
  const bearer = { scheme: 'Bearer', description: "A tenant's API key, or an access token." };
  return {
    bearer: { httpAuthSecurityScheme: bearer, ...(legacy && { type: 'http', ...bearer }) },
    oauth2: { oauth2SecurityScheme: { flows }, ...(legacy && { type: 'oauth2', flows }) },
  };
}

/**
 * The unsigned A2A 1.0 card under which the hub serves an agent. With `legacy` it also has 0.3's fields, for a caller
 * that did not say which version it reads.
 */
export function cardToServe(
  subject: CardSubject,
  hub: { publicUrl: string; grpcPort?: number },
  legacy: boolean,
): JsonObject {
  const { agentId, profile, hiddenHosts } = subject;
  function discreet<Value>(value: Value): Value | undefined {
    const text = JSON.stringify(value ?? null).toLowerCase();
    return hiddenHosts.some((host) => text.includes(host)) ? undefined : value;
  }
  const extras = Object.entries(profile.extras).filter((entry) => !MISLEADING_KEY.test(entry[0]) && discreet(entry));
  const extensions = profile.extensions.filter(({ uri }) => uri !== MARKET_EXTENSION);
  const description = "Budgets, acceptance and settlement. Without it, the defaults of the caller's key apply.";
  return {
    name: subject.name,
    description: subject.description,
    version: subject.version,
    supportedInterfaces: servedInterfaces(hub, agentId),
    provider: profile.provider && { ...profile.provider, url: discreet(profile.provider.url) ?? hub.publicUrl },
    documentationUrl: discreet(profile.documentationUrl),
    iconUrl: discreet(profile.iconUrl),
    capabilities: {
      streaming: true,
      pushNotifications: true,
      extendedAgentCard: true,
      extensions: [
        ...extensions.map((extension) => ({ ...extension, params: discreet(extension.params) })),
        { uri: MARKET_EXTENSION, description, required: false, params: subject.market },
      ],
    },
    securitySchemes: securitySchemes(hub.publicUrl, legacy),
    securityRequirements: [{ schemes: { bearer: { list: [] } } }, { schemes: { oauth2: { list: ['tasks:send'] } } }],
    defaultInputModes: profile.inputModes,
    defaultOutputModes: profile.outputModes,
    skills: subject.skills,
    ...(legacy && {
      protocolVersion: '0.3.0',
      url: jsonRpcUrl(hub.publicUrl, agentId),
      preferredTransport: 'JSONRPC',
      security: [{ bearer: [] }, { oauth2: ['tasks:send'] }],
      supportsAuthenticatedExtendedCard: true,
    }),
    ...Object.fromEntries(extras),
  };
}
