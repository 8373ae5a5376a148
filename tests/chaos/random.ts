import { hash } from 'node:crypto';

/** A sequence of choices that depends only on the seed and its name, however the run's timing falls. */
export function seeded(seed: number, name: string) {
  let drawn = 0;
  const next = () => hash('sha256', `${seed} ${name} ${drawn++}`, 'buffer').readUInt32BE() / 2 ** 32;
  const between = (low: number, high: number) => low + Math.floor(next() * (high - low + 1));
  return {
    between,
    chance: (probability: number) => next() < probability,
    pick: <Item>(items: readonly Item[]) => items[between(0, items.length - 1)]!,
    weighted<Name extends string>(weights: Record<Name, number>) {
      const entries = Object.entries(weights) as [Name, number][];
      let point = next() * entries.reduce((sum, [, weight]) => sum + weight, 0);
      return entries.find(([, weight]) => (point -= weight) < 0)![0];
    },
    shuffled: <Item>(items: readonly Item[]) =>
      items
        .map((item) => ({ item, place: next() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}
export type Random = ReturnType<typeof seeded>;
