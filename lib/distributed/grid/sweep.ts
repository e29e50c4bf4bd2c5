// Runs a kernel over boxes of cells.
import { ArrayLoop } from '../../codegen/array-loop.js';
import { poll } from '../../runtime/progress.js';
import type { Elements } from '../elements.js';
import type { Callback } from '../loop/callback.js';
import { convert } from '../loop/fragments.js';
import { asSmallInteger } from '../loop/kernel.js';
import { type Box, offsetIn, volumeOf } from './box.js';
import { beyondHalo, type Field, type Kernel, kernelSource } from './kernel.js';

/** A loop runs in calls of about this many cells, so that V8 optimizes it as a whole function, and early. */
const CHUNK = 16384;
const CELLS_BETWEEN_POLLS = 1 << 16;

/** One call of a kernel, and the same again on each further plane. */
interface Chunk {
  readonly offsets: number[];
  readonly index: number[];
  readonly rows: number;
  readonly count: number;
  readonly planes: number;
}

function chunksOf(boxes: readonly Box[], fields: readonly Field[]): Chunk[] {
  const chunks: Chunk[] = [];
  for (const { starts, shape } of boxes) {
    if (shape.includes(0)) continue;
    const last = shape.length - 1;
    const [planes, height, width] = [shape[last - 2] ?? 1, shape[last - 1] ?? 1, shape[last]];
    const rowsAtOnce = Math.ceil(CHUNK / width);
    for (let row = 0; row < height; row += rowsAtOnce) {
      for (let column = 0; column < width; column += CHUNK) {
        const index = starts.map((start, axis) =>
          asSmallInteger(start + (axis === last ? column : axis === last - 1 ? row : 0)),
        );
        chunks.push({
          offsets: fields.map(({ block }) => asSmallInteger(offsetIn(block, index))),
          index,
          rows: Math.min(rowsAtOnce, height - row) | 0,
          count: Math.min(CHUNK, width - column) | 0,
          planes,
        });
      }
    }
  }
  return chunks;
}

/** Sets each cell of `boxes` in `target` to `fn(...at, ...index)`, with one `at` for each input. Local. */
export class Sweep {
  readonly #loop: ArrayLoop<Kernel> | undefined;
  readonly #chunks: Chunk[];
  readonly #cells: number;
  readonly #arrays: Elements[];
  readonly #isStored: boolean;
  readonly #planeStrides: number[];

  /** The cells of the target's rows must be adjacent. */
  constructor(boxes: readonly Box[], inputs: readonly Field[], target: Field, callback: Callback) {
    const fields = [...inputs, target];
    const key = `sweep ${callback.key}${fields.map(({ key }) => key)}`;
    this.#cells = boxes.reduce((sum, { shape }) => sum + volumeOf(shape), 0);
    this.#loop = this.#cells > 0 ? ArrayLoop.of(key, () => kernelSource(fields, callback)) : undefined;
    this.#chunks = chunksOf(boxes, fields);
    this.#arrays = fields.map(({ array }) => array);
    this.#isStored = fields.every(({ isStored }) => isStored);
    this.#planeStrides = fields.map(({ block }) => block.strides[0]);
  }

  /** `fn` has the key of the callback that this was made for. */
  run(fn: Callback['fn']): void {
    if (!this.#loop) return;
    const arrays = this.#arrays;
    const chunks = this.#chunks;
    const kernel = this.#isStored ? this.#loop.over(arrays, this.#cells) : this.#loop.general;
    let unpolled = 0;
    for (let n = 0; n < chunks.length; n++) {
      let { offsets, index, rows, count, planes } = chunks[n];
      for (;;) {
        kernel(arrays, offsets, index, rows, count, fn, convert, beyondHalo);
        unpolled += rows * count;
        if (unpolled >= CELLS_BETWEEN_POLLS) {
          unpolled = 0;
          poll();
        }
        if (--planes === 0) break;
        offsets = this.#onNextPlane(offsets);
        index = [index[0] + 1, index[1], index[2]];
      }
    }
  }

  #onNextPlane(offsets: number[]): number[] {
    const next = offsets.slice();
    for (let n = 0; n < next.length; n++) next[n] = asSmallInteger(next[n] + this.#planeStrides[n]);
    return next;
  }
}

/** By the number of axes, less one: the callback that gives each cell the value of its input's. */
export const COPIES: readonly Callback[] = [
  { key: 'copy', fn: (at) => at(0) },
  { key: 'copy', fn: (at) => at(0, 0) },
  { key: 'copy', fn: (at) => at(0, 0, 0) },
];

/** Copies the cells of `boxes`, which must fit the target's type. Local. */
export function copyCells(boxes: readonly Box[], from: Field, to: Field): void {
  const copy = COPIES[to.block.shape.length - 1];
  new Sweep(boxes, [from], to, copy).run(copy.fn);
}
