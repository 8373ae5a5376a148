import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type OperationPlan, type Parameter, targetErrors, targetOf } from './http-target.ts';
import { responseTo } from './mcp-questions.ts';

function planOf(path: string, ...parameters: Partial<Parameter>[]): OperationPlan {
  const whole = ({ name = 'color', ...given }: Partial<Parameter>): Parameter => {
    return { field: name, name, in: 'path', style: 'simple', explode: false, takesObject: true, ...given };
  };
  return { method: 'GET', accept: '*/*', path, parameters: parameters.map(whole) };
}

// The examples of styles in OpenAPI 3.1.1.
test.for([
  ['path', 'simple', false, 'blue', 'blue,black', 'R,100,G,200'],
  ['path', 'simple', true, 'blue', 'blue,black', 'R=100,G=200'],
  ['path', 'label', false, '.blue', '.blue,black', '.R,100,G,200'],
  ['path', 'label', true, '.blue', '.blue.black', '.R=100.G=200'],
  ['path', 'matrix', false, ';color=blue', ';color=blue,black', ';color=R,100,G,200'],
  ['path', 'matrix', true, ';color=blue', ';color=blue;color=black', ';R=100;G=200'],
  ['query', 'form', false, 'color=blue', 'color=blue,black', 'color=R,100,G,200'],
  ['query', 'form', true, 'color=blue', 'color=blue&color=black', 'R=100&G=200'],
  ['query', 'spaceDelimited', false, 'color=blue', 'color=blue%20black', 'color=R%20100%20G%20200'],
  ['query', 'pipeDelimited', false, 'color=blue', 'color=blue%7Cblack', 'color=R%7C100%7CG%7C200'],
  [
    'query',
    'deepObject',
    true,
    'color=blue',
    'color%5B0%5D=blue&color%5B1%5D=black',
    'color%5BR%5D=100&color%5BG%5D=200',
  ],
] as const)('a parameter in the %s, in the style %s, exploded: %s', ([place, style, explode, ...wanted]) => {
  const plan = planOf(place === 'path' ? '/{color}' : '/', { in: place, style, explode });
  const sent = ['blue', ['blue', 'black'], { R: 100, G: 200 }].map((color) => targetOf(plan, { color }));
  expect(sent.map(({ path, query }) => path.slice(1) + query.join('&'))).toEqual(wanted);
});

test('no value changes the host, the other segments or the other parameters', () => {
  const text = fc
    .array(fc.constantFrom('.', '/', '\\', '%2e', '%', '?', '#', '&', '=', '@', '\n', 'a', '书'), { maxLength: 3 })
    .map((each) => each.join(''));
  const style = fc.constantFrom('simple', 'label', 'matrix');
  const value = fc.oneof(text, fc.array(text, { maxLength: 2 }));
  const templates = fc.constantFrom('/v1/{a}/end', '/v1/.{a}/end', '/v1/{a}{a}/end');
  let sent = 0;
  const property = fc.property(templates, style, value, text, (path, style, a, q) => {
    const plan = planOf(path, { name: 'a', style }, { name: 'q', in: 'query', style: 'form', explode: true });
    if (targetErrors(plan, { a, q }).length > 0) return;
    const target = targetOf(plan, { a, q });
    const url = new URL(`https://service.example${target.path}?${target.query.join('&')}`);
    expect([url.host, url.hash, [...url.searchParams]]).toEqual(['service.example', '', [['q', q]]]);
    expect(url.pathname).toMatch(/^\/v1\/[^/]+\/end$/);
    sent++;
  });
  fc.assert(property, { seed: 18, numRuns: 1000 });
  expect(sent).toBeGreaterThan(500);
});

const SEATS = {
  seats: { type: 'integer', minimum: 1 },
  deck: { type: 'string', enum: ['Upper', 'Lower'], default: 'Lower' },
};
const accepted = (content: object) => ({ action: 'accept', content });

test.for([
  [SEATS, ' 2 ', accepted({ seats: 2, deck: 'Lower' })],
  [SEATS, { text: '2' }, accepted({ seats: 2, deck: 'Lower' })],
  [SEATS, '{"seats": "2", "deck": "upper"}', accepted({ seats: 2, deck: 'Upper' })],
  [SEATS, accepted({ seats: 2 }), accepted({ seats: 2, deck: 'Lower' })],
  [SEATS, { action: 'cancel' }, { action: 'cancel' }],
  [SEATS, 0, 'The answer does not fit "seats".'],
  [SEATS, { deck: 'Upper' }, 'The answer lacks "seats".'],
  [SEATS, { seat: 2 }, 'There is no field "seat".'],
  [{ sure: { type: 'boolean' } }, '好的', accepted({ sure: true })],
  [{ meals: { type: 'array', items: { enum: ['tea', 'cake'] } } }, 'tea, cake', accepted({ meals: ['tea', 'cake'] })],
  [{ a: {}, b: {} }, 'both', 'Answer with a JSON object.'],
  [{}, 'No.', { action: 'decline' }],
  [{}, true, accepted({})],
] as const)('the answer to a form, case %#', ([properties, answer, wanted]) => {
  const requestedSchema = { properties, required: 'seats' in properties ? ['seats'] : [] };
  expect(responseTo({ message: '', requestedSchema }, answer)).toEqual(wanted);
});
