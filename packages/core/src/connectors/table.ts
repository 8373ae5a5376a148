import type { ToolKind } from '@a2a-hub/contracts/tool-kinds';
import type { Connection } from '../agents/index.ts';
import { a2aConnector } from './a2a/connector.ts';
import type { Connector, ToolConnector } from './connector.ts';
import { hubCardConnector } from './hub-card/connector.ts';
import { mcpConnector } from './mcp/connector.ts';
import { openapiConnector } from './openapi/connector.ts';

/** A kind of connection that has no line here does not compile. A pull agent has no connector: it calls the hub. */
const CONNECTORS: Record<Connection['kind'], Connector | null> & Record<ToolKind, ToolConnector> = {
  a2a: a2aConnector,
  hub_card: hubCardConnector,
  mcp: mcpConnector,
  openapi: openapiConnector,
  pull: null,
};

/** Throws for a kind that the hub cannot call, so that no agent is ever spoken to in another's protocol. */
export function connectorOfKind({ kind }: Connection): Connector {
  const connector = CONNECTORS[kind];
  if (!connector) throw new Error(`the hub cannot call an agent of the kind ${kind}`);
  return connector;
}

export function toolConnectorOf(kind: ToolKind): ToolConnector {
  return CONNECTORS[kind];
}
