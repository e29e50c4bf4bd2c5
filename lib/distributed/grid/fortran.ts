// Reads an array in Fortran order, which is the transpose of one in C order.
import type { Elements } from '../elements.js';
import type { Store } from '../store.js';
import { type Block, boxesBetween, offsetIn, packed, stridesOf, volumeOf } from './box.js';
import { GridLayout, MAX_AXES } from './layout.js';
import { Turn } from './turn.js';

/** Which cells of an array of `shape` each rank holds, if those are a few boxes. */
function blocksIn({ layout }: Store, shape: readonly number[]): ((rank: number) => Block[]) | undefined {
  if (layout instanceof GridLayout) return (rank) => [layout.blockOf(rank)];
  const { partition, storage } = layout;
  if (!partition.isContiguous || shape.length > MAX_AXES) return undefined;
  const whole = packed({ starts: shape.map(() => 0), shape });
  return (rank) => {
    const count = partition.countBelow(rank, partition.length);
    const first = count > 0 ? partition.globalIndex(rank, 0) : 0;
    return boxesBetween(shape, first, first + count).map((box) => ({
      ...box,
      origin: storage.offsetOf(rank, offsetIn(whole, box.starts) - first),
      strides: whole.strides,
    }));
  };
}

/** Cuts an array of `shape` into boxes of at most `most` adjacent cells. Those past the last are empty. */
function piecesIn(shape: readonly number[], most: number) {
  const strides = stridesOf(shape);
  const cut = strides.findIndex((stride) => stride <= most);
  const thickness = Math.floor(most / strides[cut]);
  const perLine = Math.ceil(shape[cut] / thickness);
  const count = perLine * volumeOf(shape.slice(0, cut));
  const pieceAt = (nth: number) => {
    const within = (nth % perLine) * thickness;
    const start = (Math.floor(nth / perLine) * shape[cut] + within) * strides[cut];
    const end = start + Math.min(thickness, shape[cut] - within) * strides[cut];
    const nothing = shape.map(() => 0);
    const [box] = nth < count ? boxesBetween(shape, start, end) : [{ starts: nothing, shape: nothing }];
    return { start, block: packed(box) };
  };
  return { count, pieceAt };
}

/**
 * Fills `store` with an array of `shape`, whose elements `read` gives in Fortran order, through `buffer`. Returns
 * false, on every rank, if the store does not lie in boxes. A step of a collective call.
 */
export function readTurned(
  store: Store,
  shape: readonly number[],
  buffer: Elements,
  read: (start: number, into: Elements) => void,
): boolean {
  const { team, type, length } = store;
  const blocksOf = length > 0 && blocksIn(store, shape);
  if (!blocksOf) return false;
  const { count, pieceAt } = piecesIn(shape.toReversed(), buffer.length);
  const turn = new Turn(store, blocksOf, type, shape.map((_, axis) => axis).reverse());
  for (let first = 0; first < count; first += team.size) {
    const { start, block } = pieceAt(first + team.rank);
    const elements = buffer.subarray(0, volumeOf(block.shape));
    if (elements.length > 0) read(start, elements);
    turn.prepare((rank) => pieceAt(first + rank).block).run(buffer);
  }
  turn.discard();
  return true;
}
