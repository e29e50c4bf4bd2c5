import { checkIntegers } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import { cast, leaf } from '../loop/expression.js';
import type { Store } from '../store.js';
import { permuted } from './box.js';
import { layoutOf } from './layout.js';
import { Turn } from './turn.js';

/** How a transpose orders the axes. */
export interface TransposeOptions {
  /** For each axis of the result, the axis of the source that it was. By default they are reversed. */
  axes?: readonly number[];
}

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

/** The collective call that overwrites `target` with the cells of another grid, or its own, on reordered axes. */
export function transpose(
  target: Store,
  checkSource: () => Store,
  options: TransposeOptions | undefined,
): void {
  const { team } = target;
  const { source, turn } = team.enter('transposeOf', () => {
    const source = checkSource();
    const axes = checkAxes(target, source, checkOptions(options, 'axes').axes);
    cast(leaf(source), target.type);
    team.expectAlike(`${axes}`);
    const [from, to] = [layoutOf(source), layoutOf(target)];
    source.claim();
    target.claim();
    const turn = new Turn(target, (rank) => [to.blockOf(rank)], source.type, axes, source === target);
    return { source, turn: turn.prepare((rank) => from.blockOf(rank)) };
  });
  turn.run(source.array);
  team.synchronize();
  turn.discard();
}
