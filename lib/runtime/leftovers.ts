import { readFileSync, unlinkSync } from 'node:fs';
import { attempt } from '../binding/loader/system.js';

/**
 * MPICH 5 removes one shared-memory file only in `MPI_Finalize`, so every job that fails would leave it behind.
 * `MPI_Init` returns once all ranks of the host have mapped that file, and from then on it needs no name.
 */
export function unlinkSharedMemory(): void {
  const maps = attempt(() => readFileSync('/proc/self/maps', 'latin1'));
  for (const path of maps?.match(/\/dev\/shm\/mpich_shm_[\da-f]+_\d+$/gm) ?? [])
    attempt(() => unlinkSync(path));
}
