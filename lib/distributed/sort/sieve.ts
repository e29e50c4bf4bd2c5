// Drops most repeats in one pass, so that they need not be sorted.
import { compile } from '../../codegen/compile.js';
import { unrolledLoop } from '../../codegen/unrolled-loop.js';
import type { BasicType, TypedArray } from '../../datatype/index.js';
import { typeKey } from '../elements.js';
import type { Evaluation } from '../loop/evaluation.js';
import { borrow, discard } from '../temporary.js';

const SLOT_BITS = 16;
/** Room for all values is taken only once this many have been kept. */
const FIRST_ROOM = 2 ** 19;

/** Appends to the `size` values in `kept`, and returns how many there are then. */
type Sieve = (
  array: TypedArray,
  begin: number,
  end: number,
  kept: TypedArray,
  size: number,
  pass: number,
) => number;

/** Keeps a value unless it is the last that this pass saw with its hash. The tables are constants to V8. */
function sieveSource({ ArrayType: { name } }: BasicType<TypedArray>): string {
  const each = () => `const value = cell[0] = array[at];
    const slot = Math.imul(words[0] ^ Math.imul(words[1] ^ words[1] >>> 15, 0x2c1b3c6d), 0x61c88647) >>> ${32 - SLOT_BITS};
    if (seen[slot] !== value || passes[slot] !== pass) {
      kept[size++] = seen[slot] = value;
      passes[slot] = pass;
    }`;
  return `(() => {
    const seen = new ${name}(${2 ** SLOT_BITS}), passes = new Float64Array(${2 ** SLOT_BITS});
    const words = new Int32Array(new ArrayBuffer(8)), cell = new ${name}(words.buffer);
    return function sieve(array, begin, end, kept, size, pass) { ${unrolledLoop(4, each)} return size; };
  })()`;
}

let passes = 0;

/** This rank's values in order, without many of their repeats, in a temporary. Local. */
export function sieved(evaluation: Evaluation, type: BasicType<TypedArray>): TypedArray {
  const sieve = compile<Sieve>(`sieve ${typeKey(type)}`, () => sieveSource(type));
  const most = evaluation.frame.count;
  const pass = ++passes;
  let kept = borrow(type, Math.min(most, FIRST_ROOM));
  let size = 0;
  evaluation.forEachBlock((array, offset, count) => {
    if (size + count > kept.length) {
      const all = borrow(type, most);
      all.set(kept.subarray(0, size) as never);
      discard(kept);
      kept = all;
    }
    size = sieve(array, offset, offset + count, kept, size, pass);
  });
  return kept.subarray(0, size);
}
