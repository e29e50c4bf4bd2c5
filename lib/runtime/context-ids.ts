// MPICH has 2,048 context ids for communicators, windows and files, and crashes when they run out.
import { MpiError } from './errors.js';
import { library } from './library.js';

const MPICH_LIMIT = 2000;
/** Open MPI has 65,536, and reports their end as an internal error. */
const OPEN_MPI_LIMIT = 65_000;

const limit = (): number => (library().vendor === 'Open MPI' ? OPEN_MPI_LIMIT : MPICH_LIMIT);

let inUse = 0;

/** Counts one more communicator, window or file. Throws where MPI could not make it. */
export function reserveContextId(): void {
  if (inUse >= MPICH_LIMIT && inUse >= limit()) {
    throw new MpiError(
      'MPI_ERR_INTERN',
      `${library().vendor} allows ${limit()} communicators, windows and files at once. Free those no longer needed`,
    );
  }
  inUse++;
}

/** Undoes `reserveContextId`. */
export function releaseContextId(): void {
  inUse--;
}
