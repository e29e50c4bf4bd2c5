import { checkIntegers } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import type { Elements, ElementType } from '../elements.js';
import { ExchangePlan } from '../exchange/plan.js';
import { Runs, RunsByRank } from '../exchange/selection.js';
import { cast, leaf } from '../loop/expression.js';
import type { Store } from '../store.js';
import { discard, temporary } from '../temporary.js';
import { type Box, combinations, forEachRow, intersection, offsetIn, stridesOf, volumeOf } from './box.js';
import { layoutOf } from './layout.js';
import { fieldOf, leaveWriting } from './stencil.js';
import { copyCells, Field } from './sweep.js';

/** How a transpose orders the axes. */
export interface TransposeOptions {
  /** For each axis of the result, the axis of the source that it was. By default they are reversed. */
  axes?: readonly number[];
}

/** A tile this wide stays in the cache while it is read across its rows. */
const TILE = 256;

const permuted = (list: readonly number[], axes: readonly number[]) => axes.map((axis) => list[axis]);

const permutedBox = ({ starts, shape }: Box, axes: readonly number[]): Box => ({
  starts: permuted(starts, axes),
  shape: permuted(shape, axes),
});

function checkAxes(target: Store, source: Store, given: unknown): number[] {
  const [{ shape: to }, { shape: from }] = [layoutOf(target), layoutOf(source)];
  const last = from.length - 1;
  const axes =
    given === undefined ? from.map((_, i) => last - i) : checkIntegers(given, 'axes', last + 1, last);
  if (new Set(axes).size < axes.length) {
    throw new RangeError(`Expected each axis once for axes but received [${axes.join(', ')}]`);
  }
  if (`${permuted(from, axes)}` === `${to}`) return axes;
  throw new RangeError(
    `Expected a grid of shape [${permuted(from, axes).join(', ')}] to hold the transpose, but it has [${to.join(', ')}]`,
  );
}

/** `box` in narrow strips, unless the source is adjacent in memory along its last axis too. */
function tilesOf({ starts, shape }: Box, across: number): Box[] {
  const cuts = shape.map((extent, axis) => {
    const width = across !== shape.length - 1 && axis === shape.length - 1 ? TILE : extent;
    const count = extent === 0 ? 0 : Math.ceil(extent / width);
    return Array.from({ length: count }, (_, n) => [
      starts[axis] + n * width,
      Math.min(width, extent - n * width),
    ]);
  });
  return combinations(cuts).map((tile) => ({
    starts: tile.map((cut) => cut[0]),
    shape: tile.map((cut) => cut[1]),
  }));
}

/** Each target's room for messages. Its pages are given back after each use; a new array would wait for the collector. */
const rooms = new WeakMap<Store, { type: ElementType; array: Elements }>();

function roomFor(target: Store, type: ElementType, length: number): Elements {
  let room = rooms.get(target);
  if (room?.type !== type || room.array.length < length) {
    room = { type, array: temporary(type, length) };
    rooms.set(target, room);
  }
  return room.array;
}

/** Whole rows travel in the source's order; each rank then turns what it has received. Collective. */
export function transpose(
  target: Store,
  checkSource: () => Store,
  options: TransposeOptions | undefined,
): void {
  const { team } = target;
  const { source, axes, room } = team.enter('transposeOf', () => {
    const source = checkSource();
    const axes = checkAxes(target, source, checkOptions(options, 'axes').axes);
    cast(leaf(source), target.type);
    team.expectAlike(`${axes}`);
    return { source, axes, room: roomFor(target, source.type, source.claim().count + target.claim().count) };
  });
  const [from, to] = [layoutOf(source), layoutOf(target)];
  const back = axes.map((_, axis) => axes.indexOf(axis));
  const [sends, receives] = [new RunsByRank(), new RunsByRank()];
  const parts: Field[] = [];
  let filled = 0;
  for (let rank = 0; rank < team.size; rank++) {
    const incoming = intersection(permutedBox(to.block, back), from.blockOf(rank));
    const count = volumeOf(incoming.shape);
    const staysPut = rank === team.rank && source !== target;
    if (count > 0) {
      // The turned field starts where the box does, so that all boxes of one shape share a loop.
      const origin = staysPut ? offsetIn(from.block, incoming.starts) : filled;
      const strides = permuted(staysPut ? from.block.strides : stridesOf(incoming.shape), axes);
      const block = { ...permutedBox(incoming, axes), origin: 0, strides };
      const array = (staysPut ? source.array : room).subarray(origin);
      parts.push(new Field(source.type, array, block, new Array(axes.length).fill(0)));
    }
    if (staysPut) continue;
    receives.add(rank, filled, count);
    filled += count;
    const outgoing = intersection(from.block, permutedBox(to.blockOf(rank), back));
    const rows = new Runs();
    forEachRow(outgoing, from.block, (offset, length) => rows.add(offset, length));
    rows.gather(source.type, source.array, room.subarray(filled));
    sends.add(rank, filled, rows.count);
    filled += rows.count;
  }
  const plan = new ExchangePlan(team, sends.transfers(), receives.transfers());
  plan.run(source.type, room, room);
  leaveWriting(target, () => {
    for (const part of parts) copyCells(tilesOf(part.block, back[back.length - 1]), part, fieldOf(target));
  });
  discard(room);
}
