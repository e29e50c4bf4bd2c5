import { ANY_TAG, INT_MAX, PROC_NULL } from '../binding/constants.js';
import { statusBytes, statusSource, statusTag } from '../binding/frame.js';
import type { Datatype } from '../datatype/datatype.js';
import { prefix } from '../datatype/layout/layout.js';
import type { Region } from '../datatype/region.js';
import { MpiError } from '../runtime/errors.js';

/** Describes a message. */
export interface Status {
  /** The rank that sent it. */
  source: number;
  tag: number;
  /** Its length in whole elements. */
  count: number;
  /** Only if it ends inside an element of a derived type: how many numbers it has in all. */
  elements?: number;
}

/** The status in the frame, for a receive or probe that asked for `source`. */
export function readStatus(type: Datatype, source: number): Status {
  // MPICH leaves some of these statuses unset.
  if (source === PROC_NULL) return { source, tag: ANY_TAG, count: 0 };
  const bytes = statusBytes();
  const count = bytes === 0 ? 0 : bytes / type.size;
  if (!Number.isInteger(count)) return partialStatus(bytes, type);
  // Once one count has been a float, V8 gives every status a box for it.
  return statusOf(count <= INT_MAX ? count | 0 : count);
}

/** The status in the frame, of a message of `count` elements. */
export const statusOf = (count: number): Status => ({ source: statusSource(), tag: statusTag(), count });

/** The status of a receive into `room`. MPICH 5 sometimes cuts a message that is too long and reports no error. */
export function readReceived(room: Region, source: number): Status {
  if (source !== PROC_NULL) {
    const { size } = room;
    if (statusBytes() > size) throw truncated(room);
    if (statusBytes() === size && size > 0) return statusOf(room.count);
  }
  return readStatus(room.type, source);
}

function truncated(room: Region): MpiError {
  const message = `The ${statusBytes()} bytes from rank ${statusSource()} do not fit a buffer of ${room.size}`;
  return new MpiError('MPI_ERR_TRUNCATE', message);
}

function partialStatus(bytes: number, type: Datatype): Status {
  const { layout } = type.shape;
  const [source, count] = [statusSource(), Math.floor(bytes / type.size)];
  const rest = prefix(layout, bytes % type.size);
  if (rest.size !== bytes % type.size) {
    throw new MpiError(
      'MPI_ERR_TYPE',
      `The ${bytes} bytes from rank ${source} are not a whole number of ${type.name} elements`,
    );
  }
  return { source, tag: statusTag(), count, elements: count * layout.numbers + rest.numbers };
}
