// For a global install from git, npm prepares a temporary clone with a second, also global, install. That one replaces
// the package's folder with a link to the clone, which is then deleted (npm/cli#4148). This puts a folder back.
// `bundleDependencies` in package.json belongs to the cure: it makes npm unpack the hub before its dependencies.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { _PACOTE_NO_PREPARE_: gitSource, npm_config_global: isGlobal, npm_config_global_prefix: prefix } = process.env;

if (gitSource && isGlobal === 'true' && prefix) {
  const installed = join(prefix, 'lib/node_modules/a2a-hub');
  if (existsSync(installed) && realpathSync(installed) === realpathSync('.')) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
