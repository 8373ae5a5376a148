import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAmount, formatDecimal, parseDecimal } from './decimal.ts';
import { AmountInput } from './money.ts';

const RUNS = { seed: 20_261_225, numRuns: 500 };
const count = fc.bigInt({ min: 0n, max: 10n ** 24n });
const micros = fc.bigInt({ min: 0n, max: 10n ** 15n });
const places = fc.constantFrom(6, 12);

test('what is written reads back, with two decimals or as few more as it needs', () => {
  const holds = fc.property(count, places, (value, decimals) => {
    const text = formatDecimal(value, decimals);
    expect(text).toMatch(/^(0|[1-9]\d*)\.\d\d(\d*[1-9])?$/);
    expect(parseDecimal(text, decimals)).toBe(value);
    expect(formatDecimal(-value, decimals)).toBe(value === 0n ? text : `-${text}`);
  });
  fc.assert(holds, RUNS);
});

test('a digit beyond the last place is refused, never rounded', () => {
  const holds = fc.property(count, places, fc.integer({ min: 0, max: 9 }), (value, decimals, digit) => {
    expect(parseDecimal(`${value}${digit}e-${decimals + 1}`, decimals)).toBe(digit === 0 ? value : null);
  });
  fc.assert(holds, RUNS);
});

test('every spelling of an amount, a JSON number included, is the same amount', () => {
  const holds = fc.property(micros, (value) => {
    const text = formatAmount(value);
    const [whole, fraction] = text.split('.') as [string, string];
    const grouped = `${BigInt(whole).toLocaleString('en-US')}.${fraction}`;
    const fullWidth = text.replace(/./g, (character) => String.fromCharCode(character.charCodeAt(0) + 0xfee0));
    for (const spelling of [Number(text), ` +00${text}00\n`, `${value}E-6`, grouped, fullWidth]) {
      expect(AmountInput.parse(spelling)).toBe(value);
    }
  });
  fc.assert(holds, RUNS);
});

test('any other text is refused, or read as the number that it is', () => {
  const text = fc.string({ unit: fc.constantFrom(...'0019..e+-x_'.split('')), maxLength: 8 });
  const holds = fc.property(text, (given) => {
    const read = parseDecimal(given, 6);
    expect(read === null || (read >= 0n && Number(`${read}e-6`) === Number(given))).toBe(true);
  });
  fc.assert(holds, { ...RUNS, numRuns: 5000 });
});

test.each([
  ['-1', /negative/],
  ['1,250', /comma/],
  ['0.0000001', /6 decimals/],
  [0.1 + 0.2, /6 decimals/],
  ['1000000000.000001', /at most 1000000000/],
  ['1e999', /at most 1000000000/],
  ['$5', /currency sign/],
  ['', /decimal number/],
  ['0x10', /decimal number/],
])('%j is refused with its reason', (given, reason) => {
  expect(AmountInput.safeParse(given).error?.issues[0]?.message).toMatch(reason);
});
