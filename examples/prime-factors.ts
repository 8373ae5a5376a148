/** Takes the task at an endpoint, reports progress, and calls back with the result. */
import { setImmediate as breathe } from 'node:timers/promises';
import { type Job, sell, type Seller, type SellOptions } from '@a2a-hub/sdk';

async function factorise({ input, progress, note, signal }: Job<{ number: number }>): Promise<{ factors: number[] }> {
  await progress(`Trying divisors of ${input.number}`);
  const factors: number[] = [];
  let rest = input.number;
  for (let divisor = 2; divisor * divisor <= rest; divisor += divisor === 2 ? 1 : 2) {
    for (; rest % divisor === 0; rest /= divisor) factors.push(divisor);
    if (factors.at(-1) === divisor) await progress(`Found ${divisor}`);
    // Lets other tasks run, and stops here if this one was canceled.
    if (divisor % 200_000 === 1) await breathe(undefined, { signal });
  }
  if (rest > 1) factors.push(rest);
  note('Multiply the factors to check them.');
  return { factors };
}

export function sellPrimeFactors(options?: SellOptions): Promise<Seller> {
  const number = { type: 'integer', title: 'Number', minimum: 2, maximum: Number.MAX_SAFE_INTEGER };
  return sell(
    {
      agent_name: 'Prime Factors',
      description: { en: 'Splits a whole number into its prime factors.', 'zh-CN': '把整数分解为质因数。' },
      skills: ['factorise', 'math'],
      examples: ['Is 600851475143 a prime number?'],
      input_schema: { type: 'object', required: ['number'], properties: { number } },
      output_schema: { type: 'object', required: ['factors'], properties: { factors: { type: 'array' } } },
      pricing: { model: 'per_task', rate: '0.10', currency: 'USD' },
    },
    factorise,
    { listen: { port: 0 }, ...options },
  );
}
