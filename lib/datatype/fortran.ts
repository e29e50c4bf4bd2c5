// Types that cross to and from other native code in the process.
import { INT_MAX } from '../binding/constants.js';
import { checkInteger } from '../runtime/arguments.js';
import { assertRunning } from '../runtime/state.js';
import type { Datatype } from './datatype.js';

/** The derived types whose handles have been given out. */
export const exported = new Map<number, Datatype>();

let decode: (id: number) => Datatype;

/** Sets what rebuilds a foreign type. That needs the predefined types, which need `Datatype` first. */
export function decodeWith(decoder: typeof decode): void {
  decode = decoder;
}

/** The type for a Fortran handle. */
export function importType(id: unknown): Datatype {
  assertRunning();
  const handle = checkInteger(id, 'id', -INT_MAX - 1, INT_MAX);
  return exported.get(handle) ?? decode(handle);
}
