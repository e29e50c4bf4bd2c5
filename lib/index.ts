import type { Communicator } from './comm/communicator.js';
import { world } from './comm/world.js';
import { startDiagnostics } from './diagnostics/index.js';
import { moments } from './runtime/hook.js';

export * from './comm/index.js';
export * from './datatype/index.js';
export * from './distributed/index.js';
export * from './file/index.js';
export * from './pgas/index.js';
export * from './pool/index.js';
export * from './runtime/index.js';
export * from './window/index.js';

moments.started.push(startDiagnostics);

/**
 * Starts MPI and returns the communicator of all ranks. Collective, but further calls return the same
 * communicator. From here on, a rank that fails ends the whole job, and MPI is finalized at exit.
 */
export function init(): Communicator {
  return world();
}
