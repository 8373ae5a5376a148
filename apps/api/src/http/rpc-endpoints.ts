import { Id } from '@a2a-hub/contracts/common';
import { z } from 'zod';
import { RpcRequest, RpcResponse } from './json-rpc.ts';
import type { Route } from './route.ts';

/** The two JSON-RPC endpoints, whose methods are the routes that declare `rpc`. */
export function rpcEndpoints(routes: Route[]): Omit<Route, 'run'>[] {
  const methods = routes.flatMap((route) => (route.rpc ? `\`${route.rpc}\` (${route.method} ${route.path})` : []));
  const shared = {
    method: 'POST',
    tag: 'JSON-RPC',
    access: 'anyone',
    body: RpcRequest,
    response: RpcResponse,
  } as const;
  return [
    {
      ...shared,
      path: '/rpc',
      summary: 'Call the hub by JSON-RPC 2.0',
      description: `Each method has the access, the result and the HTTP status of its route: ${methods.join(', ')}.`,
    },
    {
      ...shared,
      path: '/agents/{agent_id}/rpc',
      summary: 'Call one agent by JSON-RPC 2.0',
      description: 'The same as `/rpc`, with `agent_id` fixed.',
      params: z.object({ agent_id: Id }),
    },
  ];
}
