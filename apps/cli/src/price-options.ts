import type { Registration } from '@a2a-hub/sdk/agents';
import type { HubClient } from '@a2a-hub/sdk/client';
import { type Command, Option } from 'commander';
import { UsageError } from './exit.ts';
import { listOf, moneyOf, positiveInteger } from './options.ts';

export interface PriceOptions {
  price?: string;
  per?: 'task' | 'token' | 'month';
  unit?: string;
  minimum?: string;
  tier?: string[];
  typicalUnits?: number;
  freeTasks?: number;
}

const MODELS = { task: 'per_task', token: 'per_token', month: 'subscription' } as const;

export function withPriceOptions(command: Command): Command {
  return command
    .option('--price <amount>', 'such as 0.05 or "0.30 CNY"; or "offer", for an agent that prices each task')
    .addOption(new Option('--per <unit>', 'what the price is for (default: task)').choices(Object.keys(MODELS)))
    .addOption(new Option('--unit <name>', 'price by a unit of your own, such as page').conflicts('per'))
    .option('--minimum <amount>', 'with --unit: the least that a task costs')
    .option('--tier <from:rate>', 'with --unit: such as 101:0.01 from the 101st unit on; may be repeated', listOf)
    .option('--typical-units <count>', 'with --unit: the size of a usual task, to compare prices', positiveInteger)
    .option('--free-tasks <count>', "so many of each requester's first tasks cost nothing", positiveInteger);
}

function tierOf(text: string): { from: string; rate: string } {
  const [, from, rate] = /^\s*(\d+)\s*[:=]\s*(\S+)\s*$/.exec(text.normalize('NFKC')) ?? [];
  if (!from || !rate) throw new UsageError(`"${text}" is no tier. Give its first unit and its rate, such as 101:0.01.`);
  return { from, rate };
}

/** A price is set whole, so each of its options needs `--price`. Undefined when none is given. */
export async function pricingOf(hub: HubClient, options: PriceOptions): Promise<Registration['pricing']> {
  const { price, per, unit, minimum, tier, typicalUnits: typical_units, freeTasks: free_tasks } = options;
  const ofUnits = Object.entries({ minimum, tier, 'typical-units': typical_units }).find(([, given]) => given);
  if (ofUnits && !unit) throw new UsageError(`--${ofUnits[0]} needs --unit.`);
  if (price === undefined) {
    const stray = Object.entries({ per, unit, 'free-tasks': free_tasks }).find(([, given]) => given);
    if (stray) throw new UsageError(`--${stray[0]} needs --price.`);
    return undefined;
  }
  const isOffer = /^\s*offer\b/i.test(price);
  if (isOffer && (per ?? unit)) throw new UsageError('An offer is for the whole task, so it takes no --per or --unit.');
  const { amount: rate, currency = (await hub.info()).currency } = moneyOf(price.replace(/^\s*offer\b/i, '0'));
  if (isOffer) return { model: 'offer', currency, free_tasks };
  if (!unit) return { model: MODELS[per ?? 'task'], rate, currency, free_tasks };
  return { model: 'per_unit', rate, currency, unit, minimum, tiers: tier?.map(tierOf), typical_units, free_tasks };
}
