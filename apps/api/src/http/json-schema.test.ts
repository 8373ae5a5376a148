import { AgentTerms } from '@a2a-hub/contracts/agents';
import { choices } from '@a2a-hub/contracts/common';
import { BudgetInput } from '@a2a-hub/contracts/money';
import { CreateWebhook } from '@a2a-hub/contracts/webhooks';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import type { z } from 'zod';
import { jsonSchemaOf } from './json-schema.ts';

const { description, skills, max_concurrency } = AgentTerms.shape;

test.for<[string, z.ZodType, unknown[], unknown[]]>([
  ['a budget', BudgetInput, ['0.50', 2, { amount: '1', currency: 'EUR' }], [true, { currency: 'EUR' }]],
  ['a description', description, ['Reads proofs.', { en: 'Reads proofs.' }], ['', 7]],
  ['skills', skills, ['a,b', ['a']], [[], 7]],
  ['a count', max_concurrency, [3, '3', null], ['three', 0]],
  ['several choices', choices(['held', 'settled']), ['held', 'held,settled', ['held']], [['lost'], 7]],
  ['event filters', CreateWebhook.shape.events, ['task.*', ['task.*']], [['lost']]],
])('the documented schema of %s takes what the hub takes', ([, source, taken, refused]) => {
  const { schema, models } = jsonSchemaOf(source, 'input');
  const fits = new Ajv2020({ strict: false }).compile({ ...schema, $defs: models });
  for (const value of [...taken, ...refused]) {
    const isTaken = taken.includes(value);
    expect([value, source.safeParse(value).success, fits(value)]).toEqual([value, isTaken, isTaken]);
  }
});
