// Runs a kernel over boxes of cells.
import { ArrayLoop } from '../../codegen/array-loop.js';
import { poll } from '../../runtime/progress.js';
import type { Elements } from '../elements.js';
import type { Callback } from '../loop/callback.js';
import { convert } from '../loop/fragments.js';
import { asSmallInteger } from '../loop/kernel.js';
import { type Box, offsetIn, volumeOf } from './box.js';
import { beyondHalo, type Field, type Kernel, kernelSource } from './kernel.js';

/** A new loop runs in calls of about this many cells, so that V8 optimizes it as a whole function, and early. */
const CHUNK = 4096;
const CELLS_BETWEEN_POLLS = 1 << 16;

/** A box, and room for the arguments of the kernel calls over it. */
class Course {
  readonly planes: number;
  readonly height: number;
  readonly width: number;
  readonly offsets: number[];
  readonly index: number[];
  #isAtStart = false;

  constructor(
    private readonly box: Box,
    private readonly fields: readonly Field[],
  ) {
    const { starts, shape } = box;
    this.planes = shape.at(-3) ?? 1;
    this.height = shape.at(-2) ?? 1;
    this.width = shape.at(-1) as number;
    this.index = [...starts];
    this.offsets = fields.map(() => 0);
  }

  moveTo(plane: number, row: number, column: number): void {
    // A small box takes one call, and so never leaves its start.
    const isStart = plane + row + column === 0;
    if (isStart && this.#isAtStart) return;
    this.#isAtStart = isStart;
    const { index, fields } = this;
    const { starts } = this.box;
    const last = starts.length - 1;
    if (last > 1) index[0] = asSmallInteger(starts[0] + plane);
    if (last > 0) index[last - 1] = asSmallInteger(starts[last - 1] + row);
    index[last] = asSmallInteger(starts[last] + column);
    for (let n = 0; n < fields.length; n++)
      this.offsets[n] = asSmallInteger(offsetIn(fields[n].block, index));
  }
}

/** Sets each cell of `boxes` in `target` to `fn(...at, ...index)`, with one `at` for each input. Local. */
export class Sweep {
  readonly #loop: ArrayLoop<Kernel> | undefined;
  readonly #courses: Course[];
  readonly cells: number;
  readonly #arrays: Elements[];
  readonly #isStored: boolean;

  /** The cells of the target's rows must be adjacent. */
  constructor(boxes: readonly Box[], inputs: readonly Field[], target: Field, callback: Callback) {
    const fields = [...inputs, target];
    const key = `sweep ${callback.key}${fields.map(({ key }) => key)}`;
    this.cells = boxes.reduce((sum, { shape }) => sum + volumeOf(shape), 0);
    this.#loop = this.cells > 0 ? ArrayLoop.of(key, () => kernelSource(fields, callback)) : undefined;
    this.#courses = boxes.filter(({ shape }) => !shape.includes(0)).map((box) => new Course(box, fields));
    this.#arrays = fields.map(({ array }) => array);
    this.#isStored = fields.every(({ isStored }) => isStored);
  }

  /** `fn` has the key of the callback that this was made for. */
  run(fn: Callback['fn']): void {
    if (!this.#loop) return;
    const arrays = this.#arrays;
    const kernel = this.#isStored ? this.#loop.over(arrays, this.cells) : this.#loop.general;
    const chunk = this.#isStored && this.#loop.isWarm ? CELLS_BETWEEN_POLLS : CHUNK;
    let unpolled = 0;
    for (let n = 0; n < this.#courses.length; n++) {
      const course = this.#courses[n];
      const { planes, height, width, offsets, index } = course;
      const rowsAtOnce = Math.ceil(chunk / width);
      for (let plane = 0; plane < planes; plane++) {
        for (let row = 0; row < height; row += rowsAtOnce) {
          for (let column = 0; column < width; column += chunk) {
            const rows = Math.min(rowsAtOnce, height - row) | 0;
            const count = Math.min(chunk, width - column) | 0;
            course.moveTo(plane, row, column);
            kernel(arrays, offsets, index, rows, count, fn, convert, beyondHalo);
            unpolled += rows * count;
            if (unpolled < CELLS_BETWEEN_POLLS) continue;
            unpolled = 0;
            poll();
          }
        }
      }
    }
  }
}

/** By the number of axes, less one: the callback that gives each cell the value of its input's. */
export const COPIES: readonly Callback[] = [
  { key: 'copy', fn: (at) => at(0) },
  { key: 'copy', fn: (at) => at(0, 0) },
  { key: 'copy', fn: (at) => at(0, 0, 0) },
];
