// The loop over rows of cells, compiled for one callback and one set of strides.
import type { LoopSource } from '../../codegen/array-loop.js';
import { type Elements, type ElementType, isNumeric, typeKey } from '../elements.js';
import type { Callback } from '../loop/callback.js';
import { takesAtMost } from '../loop/callback-text.js';
import { type convert, fit, load, store } from '../loop/fragments.js';
import type { Block } from './box.js';
import { reserveInlining } from './inlining.js';

/** Below this many cells on a rank, the messages of a stencil take longer than its loop. */
const WORTH_UNROLLING = 4096;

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
    this.key = ` ${typeKey(type)} ${block.strides} ${isStored && block.origin} ${reach} ${this.isSmall} ${array.length < WORTH_UNROLLING}`;
  }
}

/** Runs over `rows` rows of `count` cells. The first has the `index` and lies at `offsets` in the arrays. */
export type Kernel = (
  arrays: Elements[],
  offsets: number[],
  index: number[],
  rows: number,
  count: number,
  fn: unknown,
  slowPath: typeof convert,
  reject: typeof beyondHalo,
) => void;

export function beyondHalo(input: number, reach: number[], offsets: unknown[], extra: unknown): never {
  if (extra !== undefined) offsets.push(extra);
  throw new RangeError(
    `Expected ${reach.length} whole offsets within the halo [${reach.join(', ')}] of input ${input} for at() ` +
      `but received (${offsets.map(String).join(', ')})`,
  );
}

/** The bytecode that a reader takes to choose among three layers. */
const LAYERED_READ = 32;

/** The loop over `fields`, of which the last is the target. */
export function kernelSource(fields: readonly Field[], callback: Callback): LoopSource {
  const { array, block } = fields[fields.length - 1];
  const isLight = fields.every(({ type }) => isNumeric(type));
  const unrolls = isLight && array.length >= WORTH_UNROLLING;
  const lanesWith = (extra: number) =>
    reserveInlining(callback.fn, fields.length - 1, block.strides.length, unrolls, extra);
  const lanes = lanesWith(0);
  const isLayered =
    fields.length > 1 &&
    lanes > 1 &&
    block.strides.length > 1 &&
    fields.every((field) => placeOf(field, 0) === placeOf(fields[0], 1) && field.reach[0] === 1) &&
    lanesWith(LAYERED_READ) === lanes;
  return {
    arrayCount: fields.length,
    parameters: 'offsets, index, rows, count, fn, convert, reject',
    isLight,
    body: bodyOf(fields, callback, lanes, false),
    specialized: isLayered
      ? { constants: layersOf(fields), body: bodyOf(fields, callback, lanes, true) }
      : undefined,
  };
}

/** Equal for grids that lie alike, which share one offset. */
const placeOf = ({ block, isStored }: Field, n: number) =>
  isStored ? `${block.strides} ${block.origin}` : n;

/**
 * Three views of each array, one step apart along the first axis. They have one length, so one bounds check serves
 * a cell, the cells before and after it, and the target.
 */
function layersOf(fields: readonly Field[]): string {
  const [stride] = fields[0].block.strides;
  const views = fields.flatMap((_, n) =>
    ['before', 'level', 'after'].map(
      (name, k) => `${name}${n} = array${n}.subarray(${k * stride}, ${k * stride} + span)`,
    ),
  );
  return `const span = Math.min(${fields.map((_, n) => `array${n}.length`)}) - ${2 * stride}, ${views};`;
}

/** Each input's `at` is a closure over the cell's offset, which V8 inlines and folds to a load. */
function bodyOf(fields: readonly Field[], callback: Callback, lanes: number, isLayered: boolean): string {
  const target = fields.length - 1;
  const { type, block: targetBlock } = fields[target];
  const last = targetBlock.strides.length - 1;
  const wrap = fields.every(({ isSmall }) => isSmall) ? ' | 0' : '';
  const leaders = fields.map(placeOf).map((place, _, places) => places.indexOf(place));
  const cursors = [...new Set(leaders)].map((n) => ({ n, strides: fields[n].block.strides }));
  const lead = `next${leaders[target]}`;
  const inLanes = (count: number, line: (lane: number) => string) =>
    Array.from({ length: count }, (_, lane) => line(lane)).join('\n');

  // The lanes of a turn read from one offset and write last, so that V8 can share their loads and checks.
  const readers = fields.slice(0, target).map(({ type, block: { strides }, reach }, n) => {
    const offsets = reach.map((_, axis) => `d${axis}`);
    // The shortest test for a whole number within reach: every byte counts against V8's limits.
    const fits = offsets.map((d, axis) => `(${d} % ${reach[axis] + 1} | 0) === ${d}`);
    const shift = offsets.map((d, axis) => (strides[axis] === 1 ? d : `${d} * ${strides[axis]}`));
    const reader = (lane: number) => {
      const rejection = `reject${n}(extra, ${offsets})`;
      if (isLayered) {
        const offset = [...shift.slice(1), lane - strides[0], `at${leaders[n]}`].join(' + ');
        return `const read${n}_${lane} = (${offsets}, extra) => {
          if (extra === undefined && ${fits.slice(1).join(' && ')}) {
            const i = ${offset}${wrap};
            if (d0 === 0) return level${n}[i];
            if (d0 === 1) return after${n}[i];
            if (d0 === -1) return before${n}[i];
          }
          return ${rejection};
        };`;
      }
      const offset = [...shift, ...(lane > 0 ? [lane * strides[last]] : []), `at${leaders[n]}`].join(' + ');
      return `const read${n}_${lane} = (${offsets}, extra) => extra === undefined && ${fits.join(' && ')}
        ? ${load(type, `array${n}`, offset + wrap)} : ${rejection};`;
    };
    return `${inLanes(lanes, reader)}
      var reject${n} = (extra, ...offsets) => reject(${n}, [${reach}], offsets, extra);`;
  });
  // V8 keeps even an unused argument at hand, in case it has to leave the optimized code.
  const indexOf = (lane: number) =>
    takesAtMost(callback.fn, target)
      ? []
      : ['i0', 'i1', 'i2']
          .slice(0, last)
          .map((i, axis) => (axis === last - 1 ? `${i} + row${wrap}` : i))
          .concat(`${lead} + toIndex + ${lane}${wrap}`);
  const compute = (lane: number) =>
    `let value${lane} = fn(${[...readers.map((_, n) => `read${n}_${lane}`), ...indexOf(lane)]});
    ${fit(type, `value${lane}`)}`;
  const write = (lane: number) =>
    isLayered
      ? `level${target}[${lead} + ${lane - targetBlock.strides[0]}${wrap}] = value${lane};`
      : store(type, `array${target}`, `${lead} + ${lane}${wrap}`, `value${lane}`);
  const loop = (count: number) => `
    for (const end = stop - ${count}${wrap}; ${lead} <= end; ) {
      ${cursors.map(({ n }) => `at${n} = next${n}`)};
      ${inLanes(count, compute)}
      ${inLanes(count, write)}
      ${cursors.map(({ n, strides }) => `next${n} = next${n} + ${count * strides[last]}${wrap};`).join(' ')}
    }`;
  return `const ${targetBlock.strides.map((_, axis) => `i${axis} = index[${axis}]`)};
      var ${cursors.map(({ n }) => `at${n} = 0`)};
      ${readers.join('\n')}
      for (let row = 0; row < rows; row++) {
        let ${cursors.map(({ n, strides }) => `next${n} = offsets[${n}] + row * ${strides[last - 1] ?? 0}${wrap}`)};
        const stop = ${lead} + count${wrap}, toIndex = i${last} - ${lead}${wrap};
        ${lanes > 1 ? loop(lanes) : ''}
        ${loop(1)}
      }`;
}
