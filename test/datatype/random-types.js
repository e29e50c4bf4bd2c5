// Random nested datatypes as plain descriptions, with a slow model that lists every number in them.
import fc from 'fast-check';
import { types } from 'mpi4node';

export const LEAVES = [
  'int8',
  'int16',
  'int32',
  'float64',
  'float64Int',
  'int16Int',
  'complex64',
  'complex128',
];

const small = fc.nat(3);
const offset = fc.integer({ min: -6, max: 6 });
const order = fc.constantFrom('C', 'F');

/** Descriptions `{kind, args, of}`. A `regular` one has no empty part and only offsets that are multiples of 8. */
export function descriptions({ regular }) {
  const count = regular ? fc.integer({ min: 1, max: 3 }) : fc.oneof(small, fc.integer({ min: 1, max: 3 }));
  const bytes = regular ? offset.map((n) => 8 * n + 0) : fc.oneof(offset, fc.integer({ min: -50, max: 50 }));
  const some = (item) => fc.array(item, { minLength: regular ? 1 : 0, maxLength: 3 });
  const unzip = (rows, width) => Array.from({ length: width }, (_, i) => rows.map((row) => row[i]));
  const pairs = (second) => some(fc.tuple(count, second)).map((rows) => unzip(rows, 2));
  const axes = (axis) => fc.array(axis, { minLength: 1, maxLength: 2 });
  const box = fc
    .tuple(count, fc.nat(2), fc.nat(2))
    .map(([size, start, rest]) => [size + start + rest, size, start]);
  const dealt = fc
    .tuple(
      fc.integer({ min: 1, max: 4 }),
      fc.constantFrom('block', 'cyclic', 'none'),
      small,
      fc.integer({ min: 1, max: 3 }),
    )
    .map(([extra, how, block, ranks]) => {
      if (how === 'none') return [extra, how, 'default', 1];
      // In a regular one, every rank has a share.
      const length = regular ? (ranks - 1) * (how === 'cyclic' ? block || 1 : extra) + extra : extra + block;
      return [length, how, how === 'cyclic' && block > 0 ? block : 'default', ranks];
    });
  const calls = {
    contiguous: fc.tuple(count),
    vector: fc.tuple(count, count, offset),
    hvector: fc.tuple(count, count, bytes),
    indexed: pairs(offset),
    hindexed: pairs(bytes),
    indexedBlock: fc.tuple(count, some(offset)),
    hindexedBlock: fc.tuple(count, some(bytes)),
    resized: fc.tuple(bytes, regular ? count.map((n) => 8 * n) : bytes),
    dup: fc.tuple(),
    subarray: fc.tuple(axes(box), order).map(([rows, order]) => [...unzip(rows, 3), { order }]),
    darray: fc.tuple(axes(dealt), fc.nat(), order).map(([rows, pick, order]) => {
      const size = rows.reduce((product, row) => product * row[3], 1);
      return [size, pick % size, ...unzip(rows, 4), { order }];
    }),
  };
  const leaf = fc.constantFrom(...LEAVES).map((kind) => ({ kind, args: [], of: [] }));
  const nested = (depth) => {
    if (depth === 0) return leaf;
    const inner = nested(depth - 1);
    const built = Object.entries(calls).map(([kind, args]) =>
      fc.record({ kind: fc.constant(kind), args, of: fc.tuple(inner) }),
    );
    const struct = some(fc.tuple(count, bytes, inner)).map((rows) => {
      const [counts, offsets, of] = unzip(rows, 3);
      return { kind: 'struct', args: [counts, offsets], of };
    });
    return fc.oneof(leaf, struct, struct, ...built);
  };
  return fc.oneof(nested(1), nested(2), nested(3));
}

/** The datatype of a description. */
export function build({ kind, args, of }) {
  if (LEAVES.includes(kind)) return types[kind];
  if (kind !== 'struct') return build(of[0])[kind](...args);
  return types.struct(
    of.map((part, i) => ({ type: build(part), count: args[0][i], byteOffset: args[1][i] })),
  );
}

const range = (length) => Array.from({ length }, (_, i) => i);

/** The flat indices of an array's cells that `takes(axis, index)` admits on every axis. */
function cells(shape, { order }, takes) {
  const axes = order === 'C' ? range(shape.length).reverse() : range(shape.length);
  return range(shape.reduce((a, b) => a * b)).filter((flat) => {
    let rest = flat;
    return axes.every((axis) => {
      const index = rest % shape[axis];
      rest = Math.floor(rest / shape[axis]);
      return takes(axis, index);
    });
  });
}

/** Where a builder puts each copy of a type whose extent is `e`. */
function starts(kind, [a, b, c, d, blockSizes, grid, options], e) {
  const block = (length, at) => range(length).map((k) => at + k * e);
  if (kind === 'contiguous') return block(a, 0);
  if (kind.endsWith('ector')) return range(a).flatMap((i) => block(b, i * c * (kind === 'vector' ? e : 1)));
  if (kind.includes('indexed')) return b.flatMap((at, i) => block(a[i] ?? a, at * (kind[0] === 'h' ? 1 : e)));
  if (kind === 'subarray')
    return cells(a, d, (axis, i) => i >= c[axis] && i < c[axis] + b[axis]).map((i) => i * e);
  if (kind !== 'darray') return [0];
  return cells(c, options, (axis, i) => {
    const coordinate = Math.floor(b / grid.slice(axis + 1).reduce((x, y) => x * y, 1)) % grid[axis];
    const byDefault = d[axis] === 'cyclic' ? 1 : Math.ceil(c[axis] / grid[axis]);
    return (
      Math.floor(i / (blockSizes[axis] === 'default' ? byDefault : blockSizes[axis])) % grid[axis] ===
      coordinate
    );
  }).map((i) => i * e);
}

const LEAF_BYTES = { float64Int: range(12), int16Int: [0, 1, 4, 5, 6, 7] };

/** The offset of every byte of `count` elements, in the order of the data. */
export function bytesOf(description, count = 1) {
  const { kind, args, of } = description;
  const spread = (bytes, places) => places.flatMap((at) => bytes.map((byte) => byte + at));
  let one = LEAF_BYTES[kind] ?? (LEAVES.includes(kind) ? range(types[kind].size) : undefined);
  if (kind === 'struct') one = of.flatMap((part, i) => spread(bytesOf(part, args[0][i]), [args[1][i]]));
  one ??= spread(bytesOf(of[0]), starts(kind, args, build(of[0]).extent));
  return spread(one, starts('contiguous', [count], build(description).extent));
}

/** The byte at `index` of a test array. */
export const patternAt = (index) => (index * 7 + (index >> 8) + 1) & 255;

/** `count` elements over an array of just the size they need, filled with the pattern. */
export function spanOf(type, count) {
  const reach = Math.max(0, count - 1) * type.extent;
  const byteOffset = Math.max(0, -(type.trueLb + Math.min(0, reach)));
  const length = byteOffset + Math.max(0, type.trueLb + type.trueExtent + Math.max(0, reach));
  return type.over(
    Uint8Array.from({ length }, (_, i) => patternAt(i)),
    { count, byteOffset },
  );
}
