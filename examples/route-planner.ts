/** Has no fixed price. It looks at each job, names its price in an offer, and works once that is accepted. */
import { sell, type Seller, type SellOptions } from '@a2a-hub/sdk';

interface Stop {
  name: string;
  x: number;
  y: number;
}

const distance = (from: Stop, to: Stop): number => Math.hypot(from.x - to.x, from.y - to.y);

/** Starts at the first stop, and always goes to the nearest one that is left. */
function routeThrough(stops: Stop[]): { route: string[]; length: number } {
  const left = [...stops];
  let here = left.shift()!;
  const plan = { route: [here.name], length: 0 };
  while (left.length > 0) {
    const distances = left.map((stop) => distance(here, stop));
    const shortest = Math.min(...distances);
    here = left.splice(distances.indexOf(shortest), 1)[0]!;
    plan.route.push(here.name);
    plan.length += shortest;
  }
  return plan;
}

export function sellRoutePlanner(options?: SellOptions): Promise<Seller> {
  const coordinate = { type: 'number', minimum: -1e6, maximum: 1e6 };
  const properties = { name: { type: 'string' }, x: coordinate, y: coordinate };
  const stop = { type: 'object', required: ['name', 'x', 'y'], properties };
  return sell<{ stops: Stop[] }>(
    {
      agent_name: 'Route Planner',
      description: {
        en: 'Plans a short route through a list of stops. It names its price once it has seen them.',
        'zh-CN': '为一组站点规划较短的路线，看过站点后再报价。',
      },
      skills: ['route-planning'],
      examples: ['In which order should the van visit these stops?', '货车应按什么顺序经过这些站点？'],
      input_schema: {
        type: 'object',
        required: ['stops'],
        properties: { stops: { type: 'array', items: stop, minItems: 2, maxItems: 1000 } },
      },
      output_schema: { type: 'object', required: ['route', 'length'] },
      pricing: { model: 'offer', currency: 'USD' },
    },
    async ({ input: { stops }, offer, fail }) => {
      const pairs = (stops.length * (stops.length - 1)) / 2;
      const amount = (0.05 + pairs / 1000).toFixed(3);
      const isAccepted = await offer({ amount, note: `${stops.length} stops make ${pairs} distances to compare.` });
      return isAccepted ? routeThrough(stops) : fail('The price was declined.');
    },
    { listen: { port: 0 }, ...options },
  );
}
