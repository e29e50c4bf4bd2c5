// How a receive describes its buffer to a library that mishandles a message of the wrong size.
import { ANY_SOURCE, INT_MAX } from '../binding/constants.js';
import { datatypes, predefinedTypeId } from '../binding/datatypes.js';
import type { Memory } from '../binding/frame.js';
import { disguised } from '../binding/native-calls.js';
import { type Region, regionOf } from '../datatype/region.js';
import { isMpich4, library } from '../runtime/library.js';

const BYTE = predefinedTypeId('byte');

/** The faults of the library in this job. */
export const faults = {
  /** Open MPI copies all of a long message into a contiguous buffer, unless its sender has turned that off. */
  overruns: false,
  /** MPICH 4 aborts on a message to oneself that ends inside an element. */
  abortsOnOwn: false,
  /** Open MPI silently cuts a short message to oneself to fit a posted receive. */
  cutsOwn: false,
};

/** Call once MPI has started. */
export function noteFaults(): void {
  const { vendor } = library();
  faults.overruns = vendor === 'Open MPI' && Number(process.env.OMPI_NUM_APP_CTX) > 1;
  faults.cutsOwn = vendor === 'Open MPI';
  faults.abortsOnOwn = isMpich4();
}

/** Building a type takes longer than a short message, so those of the first short buffers are kept. */
const kept = new Map<number, number>();
const KEPT_LIMIT = 256;
const KEPT_COUNT_LIMIT = 2 ** 16;

/** Takes what arrives for an empty buffer. */
const spill = regionOf(new Uint8Array(1), 'spill');

/**
 * Has `post` receive into `room` and then one byte more, which lies on top of its first. That is not contiguous,
 * so Open MPI keeps to its bounds, and only a message that is too long reaches the last byte.
 */
function postBounded(room: Region, post: (memory: Memory) => void): void {
  const bounded = room.size === 0 ? spill : room;
  const { view, address, count, typeId } = bounded.wire;
  // A derived type's id may be reused, so only what is built on a number type is kept.
  const key = bounded.isPlain && count <= KEPT_COUNT_LIMIT ? typeId * KEPT_COUNT_LIMIT + count : undefined;
  const known = key === undefined ? undefined : kept.get(key);
  const type = known ?? boundedType(count, typeId, bounded.type.trueLb);
  const keeps = key !== undefined && known === undefined && kept.size < KEPT_LIMIT;
  if (keeps) kept.set(key, type);
  try {
    post({ view, address, count: 1, typeId: type });
  } finally {
    if (known === undefined && !keeps) datatypes.typeFree(type);
  }
}

function boundedType(count: number, typeId: number, firstByte: number): number {
  const parts = datatypes.typeStruct(
    Int32Array.of(count, 1),
    Float64Array.of(0, firstByte),
    Int32Array.of(typeId, BYTE),
  );
  try {
    return datatypes.typeCommitResized(parts, 0, 1);
  } finally {
    datatypes.typeFree(parts);
  }
}

function asBytes({ layout, buffer, start, size }: Region): Memory | undefined {
  if (!layout.dense || size === 0 || size > INT_MAX) return undefined;
  return { view: new Uint8Array(buffer, start, size), address: 0, count: size, typeId: BYTE };
}

/** Calls `post` with a safe description of `room`. Only for a receive that `needsCare`. */
export function postSafely(room: Region, post: (memory: Memory) => void): void {
  disguised.room = room.wire;
  try {
    if (faults.overruns) postBounded(room, post);
    else post(asBytes(room) ?? room.wire);
  } finally {
    disguised.room = undefined;
  }
}

/** Whether a receive by `rank` from `source` needs `postSafely`. */
export function needsCare(rank: number, source: number): boolean {
  return faults.overruns || (faults.abortsOnOwn && (source === rank || source === ANY_SOURCE));
}
