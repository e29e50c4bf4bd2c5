import { memory } from '../binding/memory.js';
import {
  fresh,
  freshUninitialized,
  recycle,
  uninitialized,
  WORTH_HUGE_PAGES,
} from '../datatype/allocation.js';
import { elementsIn } from '../window/elements.js';
import { checkElementType, type Elements, type ElementType, isNumeric } from './elements.js';

/** A new array of zeros. */
export function temporary<A extends Elements>(type: ElementType<A>, length: number): A {
  return fresh(length * type.extent, () => type.array(length));
}

/** Short arrays all get buffers of this size, so that any serves any. */
const LEAST_BYTES = 1 << 15;

/** A new array with any contents, for a caller that sets every element. Records get zeros, for their padding. */
export function unfilled<A extends Elements>(type: ElementType<A>, length: number): A {
  const bytes = length * type.extent;
  if (bytes < LEAST_BYTES || !isNumeric(type)) return temporary(type, length);
  return elementsIn(checkElementType(type), freshUninitialized(bytes), 0, length) as A;
}

const borrowed = new WeakSet<ArrayBuffer>();

/**
 * A temporary whose contents are left from earlier use. It spares the page faults of new memory, which take
 * longer than most passes over it. Pass it to `discard` when done, and never to the user.
 */
export function borrow<A extends Elements>(type: ElementType<A>, length: number): A {
  const buffer = uninitialized(Math.max(LEAST_BYTES, length * type.extent));
  borrowed.add(buffer);
  return elementsIn(checkElementType(type), buffer, 0, length) as A;
}

/** Gives back the memory of temporaries now, rather than at the next garbage collection. Their contents are lost. */
export function discard(...arrays: (Elements | undefined)[]): void {
  for (const array of arrays) {
    const buffer = array?.buffer as ArrayBuffer | undefined;
    if (!buffer || (borrowed.delete(buffer) && recycle(buffer))) continue;
    if (buffer.byteLength >= WORTH_HUGE_PAGES) memory.discardPages(new Uint8Array(buffer));
  }
}
