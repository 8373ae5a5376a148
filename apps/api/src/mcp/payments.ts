import type { PaymentChannel } from '@a2a-hub/core/payments';
import type { CallToolResult, ServerContext } from '@modelcontextprotocol/server';

/** x402 over MCP, for one call of a tool. `finish` adds to the result what the payer has to be told. */
export function toolPayments(
  name: string,
  { _meta: meta }: ServerContext['mcpReq'],
): { open: () => PaymentChannel; finish(result: CallToolResult): CallToolResult } {
  const told = new Map<string, object>();
  return {
    open: () => ({
      url: `mcp://tool/${name}`,
      payment: meta?.['x402/payment'],
      tell: (what, _header, value) => void told.set(what, value),
    }),
    finish(result) {
      const [required, response] = [told.get('payment-required'), told.get('payment-response')];
      const value = required && { ...(result.structuredContent as object), ...required };
      return {
        ...result,
        ...(value && { structuredContent: value, content: [{ type: 'text', text: JSON.stringify(value) }] }),
        ...(response && { _meta: { 'x402/payment-response': response } }),
      };
    },
  };
}
