import { kernels } from '../binding/kernels.js';
import { WORTH_HUGE_PAGES } from '../datatype/allocation.js';
import { type Elements, type ElementType, wordsOf } from './elements.js';

/** A private array that is about to be written in full. Huge pages make that several times faster. */
export function temporary<A extends Elements>(type: ElementType<A>, length: number): A {
  const array = type.array(length);
  if (length * type.extent >= WORTH_HUGE_PAGES) kernels.adviseHugePages(wordsOf(type, array));
  return array;
}

/** Gives back the memory of a temporary now, rather than at the next garbage collection. Its contents are lost. */
export function discard(array: Elements | undefined): void {
  if (!array || array.buffer.byteLength < WORTH_HUGE_PAGES) return;
  kernels.discardPages(new Uint8Array(array.buffer));
}
