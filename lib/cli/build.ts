import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { ABIS, type Abi, addonRoot, packageRoot } from '../binding/loader/addons.js';
import { attempt, onPath } from '../binding/loader/system.js';
import { findHeaders } from './headers.js';
import { manifest } from './manifest.js';

/** cmake-js and its dependencies are fetched only by those who build from source. */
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

function run([command, ...args]: string[], failure: string): void {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit' });
  if (status !== 0) throw new Error(`${failure}${error ? `: ${error.message}` : '.'}`);
}

function compile(target: Abi | 'probe', flags: string[]): void {
  const work = join(packageRoot(), 'build', target);
  const output = join(addonRoot(target), 'build', 'Release');
  // CMake remembers paths and the compiler, so other headers or a moved package need a fresh folder.
  const stamp = join(work, 'configured-with');
  const configuration = [work, process.env.CXX, ...flags].join('\n');
  if (attempt(() => readFileSync(stamp, 'utf8')) !== configuration) {
    rmSync(work, { recursive: true, force: true });
    const options = [
      '--log-level=error',
      `--directory=${packageRoot()}`,
      `--out=${work}`,
      `--CDMPI4NODE_TARGET=${target}`,
      `--CDMPI4NODE_OUTPUT=${output}`,
      ...(flags.length > 0 ? [`--CDMPI4NODE_MPI_FLAGS=${flags.join(';')}`] : []),
    ];
    run([...cmakeJsCommand(), 'configure', ...options], `Configuring the ${target} addon failed`);
    writeFileSync(stamp, configuration);
  }
  const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL ?? String(availableParallelism());
  mkdirSync(output, { recursive: true });
  run(['cmake', '--build', work, '--parallel', jobs], `Building the ${target} addon failed`);
  // The addon's time tells whether it matches the sources, even when a change needed no new link.
  utimesSync(join(output, `${target}.node`), new Date(), new Date());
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
