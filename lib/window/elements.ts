// Arrays of any element type over memory that MPI owns.
import { constants } from 'node:buffer';
import { memory } from '../binding/memory.js';
import { BasicType } from '../datatype/basic.js';
import { RecordType } from '../datatype/record/record.js';
import { RecordArray } from '../datatype/record/record-array.js';
import type { TypedArray } from '../datatype/typed-array.js';
import { checkInteger, invalid } from '../runtime/arguments.js';
import { detachThenRelease } from '../runtime/progress.js';

/** The contents of a window. */
export type Elements = TypedArray | RecordArray<unknown>;

/** A number or record type, whose arrays are `A`. */
export type ElementType<A extends Elements = Elements> = (BasicType | RecordType<unknown>) & {
  array(length: number): A;
};

/** Returns `type` if it has arrays. */
export function checkElementType(type: unknown): ElementType {
  if (!(type instanceof BasicType || type instanceof RecordType))
    throw invalid('type', 'a number or record type', type);
  return type.usable() as ElementType;
}

/** How many elements of `type` this Node can view as one buffer. */
export const mostElements = (type: { extent: number }): number =>
  Math.floor(Math.min(constants.MAX_LENGTH, 2 ** 50) / (type.extent || 1));

/** Returns `length` if it is at most that. */
export const checkLength = (length: unknown, type: ElementType): number =>
  checkInteger(length, 'length', 0, mostElements(type));

/** What tells two element types apart, across ranks. */
export function signatureOf(type: ElementType): string {
  return type instanceof BasicType ? type.name : `records of ${type.extent} bytes`;
}

/** `length` elements of `type` in `buffer`. */
export function elementsIn<A extends Elements>(
  type: ElementType<A>,
  buffer: ArrayBufferLike,
  byteOffset: number,
  length: number,
): A {
  if (type instanceof BasicType) return new type.ArrayType(buffer, byteOffset, length) as A;
  return new RecordArray(
    type as RecordType<unknown>,
    length,
    new Uint8Array(buffer, byteOffset, length * type.extent),
  ) as A;
}

/** Buffers that JavaScript has been lent over memory that will be freed. */
export class Loans {
  private buffers: ArrayBuffer[] = [];

  /** A buffer of its own over these bytes. */
  lend(address: bigint, byteLength: number): ArrayBuffer {
    if (byteLength === 0) return new ArrayBuffer(0);
    const buffer = memory.externalBuffer(address, byteLength);
    this.buffers.push(buffer);
    return buffer;
  }

  /**
   * Empties every view, and calls `release` once no pending operation or window uses the memory. If a buffer has
   * been transferred, its new owner still points at the memory, and `release` is never called.
   */
  recall(release?: () => void): void {
    const held = this.buffers.filter((buffer) => buffer.byteLength > 0);
    const isComplete = held.length === this.buffers.length;
    this.buffers = [];
    const detach = (): void => {
      for (const buffer of held) memory.detachBuffer(buffer);
    };
    if (held.length > 0) detachThenRelease(detach, () => isComplete && release?.());
    else if (isComplete) release?.();
  }
}
