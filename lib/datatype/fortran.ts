// Types that cross to and from other native code in the process.
import { INT_MAX } from '../binding/constants.js';
import { checkInteger, outOfRange } from '../runtime/arguments.js';
import { assertRunning } from '../runtime/state.js';
import type { Committed } from './committed.js';
import type { Datatype } from './datatype.js';

/** The derived types whose handles have been given out. */
export const exported = new Map<number, Datatype>();

/** The latest handles whose types were freed. They stay taken, as MPICH crashes when asked about a stale one. */
const retired = new Map<number, Committed>();
const MAX_RETIRED = 1024;

/** Ends the use of the handle `id`, and frees `copy` once many others have followed it. */
export function retire(id: number, copy: Committed): void {
  exported.delete(id);
  if (retired.set(id, copy).size <= MAX_RETIRED) return;
  const [[oldestId, oldest]] = retired;
  retired.delete(oldestId);
  oldest.release();
}

let decode: (id: number) => Datatype;

/** Sets what rebuilds a foreign type. That needs the predefined types, which need `Datatype` first. */
export function decodeWith(decoder: typeof decode): void {
  decode = decoder;
}

/** The type for a Fortran handle. */
export function importType(id: unknown): Datatype {
  assertRunning();
  const handle = checkInteger(id, 'id', -INT_MAX - 1, INT_MAX);
  if (retired.has(handle)) throw outOfRange('id', 'the Fortran handle of a datatype that is not freed', id);
  return exported.get(handle) ?? decode(handle);
}
