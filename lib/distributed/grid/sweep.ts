// The loop over a box of cells, compiled for one callback and one set of strides.
import { ArrayLoop, type LoopSource } from '../../codegen/array-loop.js';
import { poll } from '../../runtime/progress.js';
import { type Elements, type ElementType, isNumeric, typeKey } from '../elements.js';
import type { Callback } from '../loop/callback.js';
import { convert, fit, load, store } from '../loop/fragments.js';
import { asSmallInteger } from '../loop/kernel.js';
import { type Block, type Box, offsetIn, volumeOf } from './box.js';
import { reserveInlining } from './inlining.js';

/** Cells in an array, and how far from each a callback may read. */
export class Field {
  /** All that shapes a loop over these cells. */
  readonly key: string;
  /** Whether 32-bit arithmetic reaches every offset and index. */
  readonly isSmall: boolean;

  constructor(
    readonly type: ElementType,
    readonly array: Elements,
    readonly block: Block,
    readonly reach: readonly number[],
    /** Whether the array belongs to a grid, so that a loop may hold on to it. */
    readonly isStored = false,
  ) {
    this.isSmall = Math.max(array.length, ...block.starts) < 2 ** 30;
    this.key = ` ${typeKey(type)} ${block.strides} ${block.origin} ${reach} ${this.isSmall} ${isStored} ${array.length < WORTH_UNROLLING}`;
  }
}

/** A loop runs in calls of about this many cells, so that V8 optimizes it as a whole function, and early. */
const CHUNK = 4096;
const CELLS_BETWEEN_POLLS = 1 << 16;
/** Below this many cells on a rank, the messages of a stencil take longer than its loop. */
const WORTH_UNROLLING = 4096;

/** Runs over `rows` rows of `count` cells. The first has the `index` and lies at `offsets` in the arrays. */
type Kernel = (
  arrays: Elements[],
  offsets: number[],
  index: number[],
  rows: number,
  count: number,
  fn: unknown,
  slowPath: typeof convert,
  reject: typeof beyondHalo,
) => void;

function beyondHalo(input: number, reach: number[], offsets: unknown[]): never {
  throw new RangeError(
    `Expected ${reach.length} whole offsets within the halo [${reach.join(', ')}] of input ${input} for at() ` +
      `but received (${offsets.map(String).join(', ')})`,
  );
}

/** Each input's `at` is a closure over the cell's offset, which V8 inlines and folds to a load. */
function source(fields: readonly Field[], callback: Callback): LoopSource {
  const target = fields.length - 1;
  const { type, array, block: targetBlock } = fields[target];
  const last = targetBlock.strides.length - 1;
  const wrap = fields.every(({ isSmall }) => isSmall) ? ' | 0' : '';
  // Grids that lie alike share one offset.
  const placeOf = ({ block, isStored }: Field, n: number) =>
    isStored ? `${block.strides} ${block.origin}` : n;
  const leaders = fields.map(placeOf).map((place, _, places) => places.indexOf(place));
  const cursors = [...new Set(leaders)].map((n) => ({ n, strides: fields[n].block.strides }));

  const readers = fields.slice(0, target).map(({ type, block, reach }, n) => {
    const offsets = reach.map((_, axis) => `d${axis}`);
    // The shortest test for a whole number within reach: every byte counts against V8's limits.
    const fits = offsets.map((d, axis) => `(${d} % ${reach[axis] + 1} | 0) === ${d}`);
    const shift = offsets.map((d, axis) => (block.strides[axis] === 1 ? d : `${d} * ${block.strides[axis]}`));
    return `const read${n} = (${offsets}) => ${fits.join(' && ')}
      ? ${load(type, `array${n}`, `${shift.join(' + ')} + at${leaders[n]}${wrap}`)} : reject${n}(${offsets});
      var reject${n} = (...offsets) => reject(${n}, [${reach}], offsets);`;
  });
  const cell = (lane: number) => {
    const index = targetBlock.strides.map((_, axis) =>
      axis === last
        ? `i${axis} + x + ${lane}${wrap}`
        : axis === last - 1
          ? `i${axis} + row${wrap}`
          : `i${axis}`,
    );
    return `{
      ${cursors.map(({ n, strides }) => `at${n} = next${n} + ${lane * strides[last]}${wrap}`)};
      let value = fn(${[...readers.map((_, n) => `read${n}`), ...index]});
      ${fit(type, 'value')} ${store(type, `array${target}`, `next${leaders[target]} + ${lane * targetBlock.strides[last]}${wrap}`, 'value')}
    }`;
  };
  const loop = (lanes: number) => `
    for (const end = count - ${lanes} | 0; x <= end; x = x + ${lanes} | 0) {
      ${Array.from({ length: lanes }, (_, lane) => cell(lane)).join('\n')}
      ${cursors.map(({ n, strides }) => `next${n} = next${n} + ${lanes * strides[last]}${wrap};`).join(' ')}
    }`;
  const isLight = fields.every(({ type }) => isNumeric(type));
  const lanes = reserveInlining(callback.fn, target, last + 1, isLight && array.length >= WORTH_UNROLLING);
  return {
    arrayCount: fields.length,
    parameters: 'offsets, index, rows, count, fn, convert, reject',
    isLight,
    body: `const ${targetBlock.strides.map((_, axis) => `i${axis} = index[${axis}]`)};
      var ${cursors.map(({ n }) => `at${n} = 0`)};
      ${readers.join('\n')}
      for (let row = 0; row < rows; row++) {
        let x = 0, ${cursors.map(({ n, strides }) => `next${n} = offsets[${n}] + row * ${strides[last - 1] ?? 0}${wrap}`)};
        ${lanes > 1 ? loop(lanes) : ''}
        ${loop(1)}
      }`,
  };
}

/** Sets each cell of `boxes` in `target` to `callback(...at, ...index)`, with one `at` for each input. Local. */
export function sweep(
  boxes: readonly Box[],
  inputs: readonly Field[],
  target: Field,
  callback: Callback,
): void {
  let cells = 0;
  for (const { shape } of boxes) cells += volumeOf(shape);
  if (cells === 0) return;
  const fields = [...inputs, target];
  let key = `sweep ${callback.key}`;
  for (const field of fields) key += field.key;
  const loop = ArrayLoop.of<Kernel>(key, () => source(fields, callback));
  const arrays = fields.map(({ array }) => array);
  const kernel = fields.every(({ isStored }) => isStored) ? loop.over(arrays, cells) : loop.general;

  const offsets = fields.map(() => 0);
  let unpolled = 0;
  for (const { starts, shape } of boxes) {
    const last = shape.length - 1;
    const [planes, height, width] = [shape[last - 2] ?? 1, shape[last - 1] ?? 1, shape[last]];
    const rowsAtOnce = Math.ceil(CHUNK / width);
    const index = [...starts];
    for (let plane = 0; plane < planes; plane++) {
      if (last > 1) index[0] = asSmallInteger(starts[0] + plane);
      for (let row = 0; row < height; row += rowsAtOnce) {
        if (last > 0) index[last - 1] = asSmallInteger(starts[last - 1] + row);
        for (let column = 0; column < width; column += CHUNK) {
          index[last] = asSmallInteger(starts[last] + column);
          for (let n = 0; n < fields.length; n++)
            offsets[n] = asSmallInteger(offsetIn(fields[n].block, index));
          const rows = Math.min(rowsAtOnce, height - row) | 0;
          const count = Math.min(CHUNK, width - column) | 0;
          kernel(arrays, offsets, index, rows, count, callback.fn, convert, beyondHalo);
          unpolled += rows * count;
          if (unpolled < CELLS_BETWEEN_POLLS) continue;
          unpolled = 0;
          poll();
        }
      }
    }
  }
}

const COPY: Callback = { key: 'copy', fn: (at) => at(0, 0, 0) };

/** Copies the cells of `boxes`, which must fit the target's type. Local. */
export function copyCells(boxes: readonly Box[], from: Field, to: Field): void {
  sweep(boxes, [from], to, COPY);
}
