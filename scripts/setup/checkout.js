import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { changed, execute, ROOT, say } from './command.js';

/** Runs `npm ci` unless node_modules is newer than the lock file. */
export function ensurePackages() {
  const fresh = changed('node_modules/.package-lock.json') >= changed('package-lock.json');
  if (fresh && existsSync(join(ROOT, 'node_modules/rolldown'))) return;
  say('installing npm packages');
  // An enclosing `npm pack --dry-run` hands its option down.
  const options = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--no-dry-run'];
  execute(['npm', 'ci', ...options], { quiet: true });
}

/** Builds what has changed: the JavaScript, and the addons of these wrappers or else of every MPI found. */
export function ensureBuilt(wrappers = []) {
  say(existsSync(join(ROOT, 'build')) ? 'building what has changed' : 'building (about a minute, once)');
  execute(['npm', 'run', 'build:js'], { quiet: true });
  const options = wrappers.flatMap((mpicc) => ['--mpicc', mpicc]);
  execute([process.execPath, 'scripts/package/prebuild.js', ...options], { quiet: true });
}
