// Where this platform's prebuilds lie, and whether they match the sources.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { changed, ROOT } from '../setup/command.js';

export const TARGETS = ['probe', 'openmpi', 'mpich', 'standard'];

export const builtPath = (target) => join(ROOT, 'dist/native', target, 'build/Release', `${target}.node`);

/** The name is node-gyp-build's: any Node version, and on Linux this C library only. */
export function prebuildPath(target) {
  const { platform, arch } = process;
  const libc = process.report.getReport().header.glibcVersionRuntime ? '.glibc' : '.musl';
  const name = `node.napi${platform === 'linux' ? libc : ''}.node`;
  return join(ROOT, 'dist/native', target, 'prebuilds', `${platform}-${arch}`, name);
}

/** Whether the file exists and is newer than every native source. */
export function isFresh(path) {
  const sources = readdirSync(join(ROOT, 'native'), { recursive: true }).map((name) => join('native', name));
  return [...sources, 'CMakeLists.txt'].every((source) => changed(source) <= changed(path));
}
