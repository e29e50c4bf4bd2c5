// Builds the addons with AddressSanitizer and UBSan, in a folder that neither the loader nor `npm pack` looks at.

import { availableParallelism } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { execute, ROOT, say } from '../setup/command.js';
import { mpiFlags } from '../setup/system.js';

export const SANITIZED = join(ROOT, 'build/sanitized');

const SANITIZERS = '-fsanitize=address,undefined,float-cast-overflow';
/** Without optimization the build is quickest, and no access is left out. */
const FLAGS = [SANITIZERS, '-fno-sanitize-recover=all', '-O0', '-g1'];

/** The compiler's shared library of this name. */
export function runtimeLibrary(name) {
  const path = execute([process.env.CXX ?? 'c++', `-print-file-name=${name}`], { quiet: true }).trim();
  if (isAbsolute(path)) return path;
  throw new Error(`The C++ compiler has no ${name}. The sanitized build needs GCC on Linux.`);
}

/** Builds the probe and the addon of one ABI. Compiles only what has changed. */
export function buildSanitized(abi, mpicc) {
  for (const target of ['probe', abi]) {
    say(`building the sanitized ${target} addon`);
    const work = join(SANITIZED, target);
    const includes = ['node-api-headers/include', 'node-addon-api'].map((name) =>
      join(ROOT, 'node_modules', name),
    );
    const settings = {
      MPI4NODE_TARGET: target,
      MPI4NODE_OUTPUT: SANITIZED,
      MPI4NODE_MPI_FLAGS: [...(target === 'probe' ? [] : mpiFlags(mpicc)), ...FLAGS].join(';'),
      CMAKE_MODULE_LINKER_FLAGS: SANITIZERS,
      CMAKE_JS_INC: includes.join(';'),
    };
    const defines = Object.entries(settings).map(([name, value]) => `-D${name}=${value}`);
    execute(['cmake', '-S', ROOT, '-B', work, ...defines], { quiet: true });
    execute(['cmake', '--build', work, '--parallel', String(availableParallelism())], { quiet: true });
  }
}
