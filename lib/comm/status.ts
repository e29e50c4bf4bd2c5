import { ANY_TAG, PROC_NULL } from '../binding/constants.js';
import { statusBytes, statusSource, statusTag } from '../binding/frame.js';
import type { Datatype } from '../datatype/datatype.js';
import { MpiError } from '../runtime/errors.js';

/** Describes a message. */
export interface Status {
  /** The rank that sent it. */
  source: number;
  tag: number;
  /** Its length in elements. */
  count: number;
}

/** The status in the frame, for a receive or probe that asked for `source`. */
export function readStatus(type: Datatype, source: number): Status {
  // MPICH leaves some of these statuses unset.
  if (source === PROC_NULL) return { source, tag: ANY_TAG, count: 0 };
  const bytes = statusBytes();
  const count = bytes === 0 ? 0 : bytes / type.size;
  if (!Number.isInteger(count)) throw notWholeElements(bytes, type);
  return { source: statusSource(), tag: statusTag(), count };
}

function notWholeElements(bytes: number, type: Datatype): MpiError {
  const message = `The ${bytes} bytes from rank ${statusSource()} are not a whole number of ${type.name} elements`;
  return new MpiError('MPI_ERR_TYPE', message);
}
