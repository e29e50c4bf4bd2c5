import { join } from 'node:path';
import { ROOT } from '../../scripts/setup/command.js';
import { run, succeeded } from '../../scripts/test/launch.js';

const OPTIONS =
  '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node --lib es2024,esnext.disposable';

/** Throws unless the TypeScript file at `path` compiles against the package's types. */
export async function assertCompiles(path) {
  succeeded(await run([join(ROOT, 'node_modules/.bin/tsc'), ...OPTIONS.split(' '), path]));
}
