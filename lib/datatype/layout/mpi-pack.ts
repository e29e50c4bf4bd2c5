// Long runs of evenly spaced words, which MPI_Pack and MPI_Unpack copy twice as fast as a compiled loop.
import { datatypes, type PredefinedType, predefinedTypeId } from '../../binding/datatypes.js';
import { library } from '../../runtime/library.js';
import { Phase, state } from '../../runtime/state.js';

/** Fewer words do not pay for making a type. */
const LEAST_WORDS = 2 ** 14;
const INTEGERS: Record<number, PredefinedType> = { 1: 'int8', 2: 'int16', 4: 'int32', 8: 'int64' };

let isQuick: boolean | undefined;

/** Open MPI 4 calls memcpy for each word. Other libraries may pack more than the words' own bytes. */
function packsQuickly(): boolean {
  const { vendor, version } = library();
  return vendor === 'MPICH' || (vendor === 'Open MPI' && Number.parseInt(version, 10) >= 5);
}

/** Whether `packWords` is the way to copy `count` words. */
export function isWorthPacking(count: number): boolean {
  if (count < LEAST_WORDS || state.phase !== Phase.running) return false;
  isQuick ??= packsQuickly();
  return isQuick;
}

/** Copies between `packed` and the words of `size` bytes that lie `stride` bytes apart from the start of `spread`. */
export function packWords(
  spread: Uint8Array,
  stride: number,
  packed: Uint8Array,
  size: number,
  unpacks: boolean,
): void {
  const vector = datatypes.typeHvector(packed.length / size, 1, stride, predefinedTypeId(INTEGERS[size]));
  const type = datatypes.typeCommitResized(vector, 0, spread.length);
  try {
    datatypes.typePack(type, spread, packed, packed.length, +unpacks);
  } finally {
    datatypes.typeFree(type);
    datatypes.typeFree(vector);
  }
}
