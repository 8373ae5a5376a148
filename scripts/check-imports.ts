import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { wrongImports } from './import-rules.ts';

const listing = execFileSync('git', ['ls-files', '--cached', '--others', '--exclude-standard'], { encoding: 'utf8' });
const files = listing.split('\n').filter((file) => /\/src\/.*(?<!\.test)\.tsx?$/.test(file) && existsSync(file));
const problems = files.flatMap((file) => wrongImports(file, readFileSync(file, 'utf8')));
console.log(problems.join('\n') || `The imports of ${files.length} files point the right way.`);
process.exitCode = problems.length > 0 ? 1 : 0;
