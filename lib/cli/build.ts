import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { ABIS, type Abi, addonRoot, packageRoot } from '../binding/loader/addons.js';
import { attempt, onPath } from '../binding/loader/system.js';
import { findHeaders } from './headers.js';
import { manifest } from './manifest.js';

/** cmake-js and its 40 packages are fetched only by those who build from source. */
function cmakeJsCommand(): string[] {
  const installed = attempt(() => createRequire(import.meta.url).resolve('cmake-js/bin/cmake-js'));
  if (installed) return [process.execPath, installed];
  return [
    'npm',
    'exec',
    '--yes',
    `--package=cmake-js@${manifest().peerDependencies['cmake-js']}`,
    '--',
    'cmake-js',
  ];
}

function compile(target: Abi | 'probe', flags: string[]): void {
  const work = join(packageRoot(), 'build', target);
  const [command, ...args] = [
    ...cmakeJsCommand(),
    'build',
    '--log-level=error',
    `--directory=${packageRoot()}`,
    `--out=${work}`,
    `--CDMPI4NODE_TARGET=${target}`,
    `--CDMPI4NODE_OUTPUT=${join(addonRoot(target), 'build', 'Release')}`,
    ...(flags.length > 0 ? [`--CDMPI4NODE_MPI_FLAGS=${flags.join(';')}`] : []),
  ];
  // cmake-js configures a folder only once, so other headers or a moved package need a fresh one.
  const stamp = join(work, 'configured-with');
  const configuration = [work, ...flags].join('\n');
  if (attempt(() => readFileSync(stamp, 'utf8')) !== configuration)
    rmSync(work, { recursive: true, force: true });

  const env = { CMAKE_BUILD_PARALLEL_LEVEL: String(availableParallelism()), ...process.env };
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', env });
  if (['build.ninja', 'Makefile'].some((file) => existsSync(join(work, file))))
    writeFileSync(stamp, configuration);
  if (status !== 0)
    throw new Error(`Building the ${target} addon failed${error ? `: ${error.message}` : '.'}`);
}

/** Compiles the probe, and an addon for each wanted ABI whose headers are found. */
export function build({ abi = [], mpicc }: { abi?: string[]; mpicc?: string[] }): void {
  const unknown = abi.find((name) => !ABIS.includes(name as Abi));
  if (unknown !== undefined)
    throw new Error(`Expected one of ${ABIS.join(', ')} for --abi but received "${unknown}".`);
  if (onPath('cmake').next().done) {
    throw new Error(
      'CMake is not on PATH. Install it: `apt install cmake g++ make`, or `brew install cmake`.',
    );
  }
  const found = findHeaders(mpicc).filter((headers) => abi.length === 0 || abi.includes(headers.abi));
  const missing = abi.filter((name) => !found.some((headers) => headers.abi === name));
  if (found.length === 0 || missing.length > 0) {
    throw new Error(
      `No MPI headers were found${missing.length > 0 ? ` for ${missing.join(', ')}` : ''}. ` +
        'Install them (`apt install libopenmpi-dev` or `libmpich-dev`), put mpicc on PATH, or pass --mpicc.',
    );
  }
  console.log('Building the probe');
  compile('probe', []);
  for (const headers of found) {
    console.log(`Building the ${headers.abi} addon with the headers of ${headers.mpicc}`);
    compile(headers.abi, headers.flags);
  }
}
