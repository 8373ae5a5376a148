import type { Problem } from '@a2a-hub/contracts/errors';
import { ApiError } from './errors.ts';

export function asksForPayment({ status, headers }: Response): boolean {
  return status === 402 && headers.has('payment-required');
}

/** The payment arrived, but another of the tenant's requests spent it first, so this one needs a payment of its own. */
export function wasOvertaken(response: Response): boolean {
  const outcome = asksForPayment(response) && response.headers.get('payment-response');
  return outcome ? (JSON.parse(atob(outcome)) as { success: boolean }).success : false;
}

/** A payer that declines, such as for its own spending limit, leaves the hub's refusal standing. */
export async function repeatAndPay(
  payWith: typeof fetch,
  url: string,
  request: RequestInit,
  refusal: Response,
): Promise<Response> {
  const problem = (await refusal.json()) as Problem;
  try {
    return await payWith(url, request);
  } catch (error) {
    // `fetch` reports a fault of the network as a TypeError. The request may have been paid for then.
    if (error instanceof TypeError || request.signal?.aborted) throw error;
    const declined = new ApiError({
      ...problem,
      detail: `${problem.detail} It was not paid: ${(error as Error).message}`,
    });
    throw Object.assign(declined, { cause: error });
  }
}
