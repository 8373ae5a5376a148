/** One measured figure, and whether it meets its target. */
export interface Finding {
  measure: string;
  figures: string;
  result: string;
  target: string;
  met: boolean;
}

export function whole(value: number) {
  return Math.round(value).toLocaleString('en');
}

export function atLeast(target: number, ratio: number) {
  return { result: ratio.toFixed(3), target: `at least ${target}`, met: ratio >= target };
}

export function atMost(target: number, value: number, unit = '') {
  return { result: value.toFixed(2) + unit, target: `at most ${target}${unit}`, met: value <= target };
}
