import { expect, test } from 'vitest';
import { wrongImports } from './import-rules.ts';

test.each([
  ['packages/core/src/ledger/a.ts', "import type { A } from '../tasks/a.ts';", 'tasks comes after ledger'],
  ['packages/core/src/agents/b/a.ts', "await import('@a2a-hub/core/hiring/a');", 'hiring comes after agents'],
  ['packages/core/src/tasks/a.ts', "import 'bullmq';", 'core knows neither'],
  ['packages/core/src/misc/a.ts', "export { a } from '../platform/a.ts';", 'misc has no place'],
  ['packages/sdk/src/a.ts', "import {\n  a,\n} from '../../core/src/tasks/a.ts';", 'sdk may not use core'],
])('refuses in %s: %s', (file, source, reason) => {
  expect(wrongImports(file, source)).toEqual([expect.stringContaining(reason)]);
});

test('allows earlier domains, listed workspaces and other packages', () => {
  const source = ['../ledger/a.ts', './b.ts', '@a2a-hub/contracts/money', 'zod'].map(
    (path) => `import a from '${path}';`,
  );
  expect(wrongImports('packages/core/src/tasks/a.ts', source.join('\n'))).toEqual([]);
});
