// Placed matrices, done serially and element by element.
import fc from 'fast-check';
import { ARRAY_TYPES } from '../comm/arrays.js';

export const KINDS = [...ARRAY_TYPES, ...(globalThis.Float16Array ? [globalThis.Float16Array] : [])];

const elementOf = (Kind, x) => (Kind.name.startsWith('Big') ? BigInt(x) : x);

export const matrixOf = (Kind, rows, cols, valueAt) => ({
  data: new Kind(rows * cols).map((_, i) => elementOf(Kind, valueAt(i))),
  rows,
  cols,
});

/** A copy of a range of `matrix`, after `patch` has been written to it. */
export function slice({ data, cols: width }, { rowStart, colStart, rows, cols }, patch) {
  return matrixOf(data.constructor, rows, cols, (i) => {
    const at = (rowStart + Math.floor(i / cols)) * width + colStart + (i % cols);
    if (patch) data[at] = patch.data[i];
    return data[at];
  });
}

export function rangesOf({ rows, cols }, split, workers) {
  const whole = { rowStart: 0, colStart: 0, rows, cols };
  if (split === 'whole') return Array(workers).fill(whole);
  const [start, axis] = split === 'byRows' ? ['rowStart', 'rows'] : ['colStart', 'cols'];
  const sizes = [0];
  for (let i = 0; i < whole[axis]; i++) sizes[i % workers] = (sizes[i % workers] ?? 0) + 1;
  return sizes.map((size, i) => ({
    ...whole,
    [start]: sizes.slice(0, i).reduce((a, b) => a + b, 0),
    [axis]: size,
  }));
}

const OPS = { add: (a, b) => a + b, min: (a, b) => (a - b < 0 ? a : b), max: (a, b) => (a - b > 0 ? a : b) };

export function combine(parts, how) {
  const [{ data, rows, cols }] = parts;
  if (how in OPS) {
    const step = (sum, part) => sum.map((x, i) => OPS[how](x, part.data[i]));
    return { data: parts.slice(1).reduce(step, data.slice()), rows, cols };
  }
  const length = parts.reduce((sum, part) => sum + part[how], 0);
  const shape = { rows, cols, [how]: length };
  const whole = matrixOf(data.constructor, shape.rows, shape.cols, () => 0);
  let start = 0;
  for (const part of parts) {
    slice(
      whole,
      {
        rowStart: 0,
        colStart: 0,
        [how === 'rows' ? 'rowStart' : 'colStart']: start,
        rows: part.rows,
        cols: part.cols,
      },
      part,
    );
    start += part[how];
  }
  return whole;
}

export const tileTasks = {
  /** Changes the tile itself. */
  shift({ data, rows, cols }, by) {
    const step = elementOf(data.constructor, by);
    for (let i = 0; i < data.length; i++) data[i] += step;
    return { data, rows, cols };
  },
  /** Results of one shape that depend on every element and on where the tile lies. */
  digest({ data, index, range }, seed) {
    const hash = data.reduce(
      (sum, x) => (sum * 3 + Number(x)) % 97,
      seed + index + range.rowStart + range.colStart,
    );
    return matrixOf(data.constructor, 2, 3, (i) => (Math.abs(hash) * (i + 1)) % 23);
  },
  /** Results of uneven sizes, some of them empty. */
  trim(tile, seed, axis) {
    const { rows, cols } = tile;
    return slice(tile, {
      rowStart: 0,
      colStart: 0,
      rows,
      cols,
      [axis]: (seed + tile.index) % (tile[axis] + 1),
    });
  },
};

export const steps = fc.record({
  action: fc.constantFrom(
    ...'create free write read readRange readRange transfer transfer'.split(' '),
    ...Array(7).fill('compute'),
  ),
  pick: fc.nat(1000),
  numbers: fc.array(fc.noBias(fc.nat(47)), { minLength: 4, maxLength: 4 }),
  split: fc.constantFrom('byRows', 'byCols', 'whole'),
  task: fc.constantFrom(...Object.keys(tileTasks)),
  how: fc.constantFrom('rows', 'cols', 'add', 'min', 'max'),
  inPlace: fc.boolean(),
});
