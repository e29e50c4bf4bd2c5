import { datatypes } from '../binding/datatypes.js';
import { ops } from '../binding/ops.js';
import { atExit } from '../runtime/lifecycle.js';
import { releaseCommitted } from './committed.js';
import { decodeType } from './decode.js';
import { decodeWith } from './fortran.js';
import { applyUserOp } from './user-op.js';

/** Gives the predefined types and ops their handles, once MPI has started. */
export function startDatatypes(): void {
  datatypes.addPredefinedTypes();
  atExit(releaseCommitted);
  decodeWith(decodeType);
  ops.addPredefinedOps(applyUserOp);
}
