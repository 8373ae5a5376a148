export const JSON_RPC_PATH = '/a2a/jsonrpc';
export const HTTP_JSON_PATH = '/a2a/rest';

export interface ServedInterface {
  url: string;
  protocolBinding: 'JSONRPC' | 'HTTP+JSON' | 'GRPC';
  protocolVersion: '1.0' | '0.3';
  tenant?: string;
}

function baseUrl(publicUrl: string, agentId: string | null): string {
  return agentId ? `${publicUrl}/agents/${agentId}` : publicUrl;
}

/** Where both versions of JSON-RPC are served. A null `agentId` stands for the hub itself. */
export function jsonRpcUrl(publicUrl: string, agentId: string | null): string {
  return baseUrl(publicUrl, agentId) + JSON_RPC_PATH;
}

/** The interfaces of a served card, in order of preference. gRPC has no path, so there `tenant` names the agent. */
export function servedInterfaces(
  { publicUrl, grpcPort }: { publicUrl: string; grpcPort?: number },
  agentId: string | null,
): ServedInterface[] {
  const url = jsonRpcUrl(publicUrl, agentId);
  const grpc: ServedInterface = {
    url: `${new URL(publicUrl).hostname}:${grpcPort}`,
    protocolBinding: 'GRPC',
    protocolVersion: '1.0',
    ...(agentId && { tenant: agentId }),
  };
  return [
    { url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' },
    { url: baseUrl(publicUrl, agentId) + HTTP_JSON_PATH, protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' },
    ...(grpcPort ? [grpc] : []),
    { url, protocolBinding: 'JSONRPC', protocolVersion: '0.3' },
  ];
}
