import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ROOT } from '../../scripts/setup/command.js';
import { nodePath, run, succeeded } from '../../scripts/test/launch.js';

/** What every check of a user's program passes to `tsc`. */
export const BASE_OPTIONS =
  '--ignoreConfig --skipLibCheck --module nodenext --target es2022 --types node --lib es2024,esnext.disposable';

/** Runs the compiler. `options` is one string. */
export const tsc = (options, paths, cwd) =>
  run([join(ROOT, 'node_modules/.bin/tsc'), ...options.split(' '), ...paths], { cwd });

/** Throws unless the TypeScript file at `url` compiles against the package's types. */
export async function assertCompiles(url) {
  succeeded(await tsc(`${BASE_OPTIONS} --noEmit --strict`, [fileURLToPath(url)]));
}

/** Whether the ranks' Node runs TypeScript files as they are. */
export async function runsTypeScript() {
  return /strip|transform/.test((await run([nodePath(), '--print', 'process.features.typescript'])).stdout);
}
