import { getVersion } from '../agents/listings.ts';
import type { Hub } from '../platform/hub.ts';
import { a2aConnector } from './a2a/connector.ts';
import type { Connector } from './connector.ts';
import { hubCardConnector } from './hub-card/connector.ts';

/** A pull agent has none: it calls the hub. */
export async function connectorFor(hub: Hub, versionId: string): Promise<Connector> {
  const { connection } = await getVersion(hub, versionId);
  return connection.kind === 'a2a' ? a2aConnector : hubCardConnector;
}
