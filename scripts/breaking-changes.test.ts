import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { breakingChanges } from './breaking-changes.ts';

const whole = JSON.parse(readFileSync(new URL('../tests/releases/0.1.0/openapi.json', import.meta.url), 'utf8'));
const kept = { ...whole, paths: { '/a2a/v1/tasks/send': whole.paths['/a2a/v1/tasks/send'] } };

function partsOf(document: any) {
  const send = document.paths['/a2a/v1/tasks/send'].post;
  const { Task: task, Settlement: settlement } = document.components.schemas;
  return { document, send, body: send.requestBody.content['application/json'].schema, task, settlement };
}
type Edit = (parts: ReturnType<typeof partsOf>) => unknown;

function changesAfter(edit: Edit) {
  const present = structuredClone(kept);
  edit(partsOf(present));
  return breakingChanges(kept, present);
}

test.each<[string, Edit]>([
  ['has gone', ({ document }) => delete document.paths['/a2a/v1/tasks/send']],
  ['security: no longer takes {"apiKey":[]}', ({ send }) => send.security.splice(1, 1)],
  ['parameters.query.wait: has gone', ({ send }) => send.parameters.shift()],
  ['parameters.query.wait: is now required', ({ send }) => (send.parameters[0].required = true)],
  ['parameters.query.wait: maximum changed from 60 to 30', ({ send }) => (send.parameters[0].schema.maximum = 30)],
  ['parameters.query.wait: default changed from 0 to 5', ({ send }) => (send.parameters[0].schema.default = 5)],
  ['body.deadline: has gone', ({ body }) => delete body.properties.deadline],
  ['body.budget: is now required', ({ body }) => body.required.push('budget')],
  ['body.prefer: the value "fast" has gone', ({ body }) => body.properties.prefer.enum.pop()],
  ['body.type: now takes only some values', ({ body }) => (body.properties.type.enum = ['echo'])],
  ['body.type: pattern changed from none to "^a"', ({ body }) => (body.properties.type.pattern = '^a')],
  ['body.input: no longer takes anything', ({ body }) => (body.properties.input.type = 'string')],
  ['body.budget.amount: no longer takes number', ({ body }) => body.properties.budget.properties.amount.anyOf.pop()],
  ['body: refuses additionalProperties', ({ body }) => (body.additionalProperties = false)],
  ['201: has gone', ({ send }) => (send.responses = { 200: send.responses[201], default: send.responses.default })],
  ['201.budget: has gone', ({ task }) => delete task.properties.budget],
  ['201.task_id: may now be missing', ({ task }) => task.required.shift()],
  ['201.task_id: may now be null', ({ task }) => (task.properties.task_id.type = ['string', 'null'])],
  ['201.status: the value "rejected" has gone', ({ task }) => task.properties.status.enum.pop()],
  ['201.attempts[]: may now be string', ({ task }) => (task.properties.attempts.items = { type: 'string' })],
  ['201.settlement.fee: may now be number', ({ settlement }) => (settlement.properties.fee = { type: 'number' })],
])('finds that a send %s', (change, edit) => {
  expect(changesAfter(edit)).toContain(`POST /a2a/v1/tasks/send ${change}`);
});

test('lets the API grow', () => {
  const changes = changesAfter(({ document, send, body, task }) => {
    document.paths['/a2a/v1/new'] = { post: send };
    send.security.push({ oauth2: ['admin'] });
    send.parameters.push({ name: 'new', in: 'query', schema: { type: 'string' } });
    send.parameters[0].schema.maximum = 120;
    body.required = [];
    body.properties.new = { type: 'string' };
    body.properties.prefer.enum.push('near');
    body.properties.deadline = { type: ['string', 'number'], description: 'In other words.' };
    task.properties.new = { type: 'string' };
    task.required.push('new');
    task.properties.status.enum.push('paused');
    task.properties.parent_task_id.type = 'string';
    task.properties.budget = document.components.schemas.Money;
  });
  expect(changes).toEqual([]);
});
