import { kernels } from '../../binding/kernels.js';
import { checkNumeric, isBigInt } from '../elements.js';
import { Evaluation, type Source, sumOverRanks } from '../loop/evaluation.js';
import { SHARED_NUMBERS } from '../team.js';

const BEYOND_64_BITS = 1n << 65n;

/** The least or greatest element and its lowest index, on every rank. NaN propagates. */
export function extreme(
  name: string,
  view: Source,
  side: 'min' | 'max',
): { value: number | bigint; index: number } {
  const { team } = view;
  const isBig = isBigInt(view.expression.type);
  const check = () => {
    checkNumeric(view.expression.type, name);
    if (view.length === 0)
      throw new RangeError(`Expected at least one element for ${name} but received none`);
    return Evaluation.of(view);
  };
  // The index, or -1 on an empty rank, then the value. A bigint travels as two halves.
  const mine = [0, 0, 0];
  sumOverRanks(team, name, check, (evaluation) => {
    const worst = isBig ? BEYOND_64_BITS : Infinity;
    const state: { best: number | bigint; nth: number } = { best: side === 'min' ? worst : -worst, nth: 0 };
    evaluation.forEachBlock((array, offset, count, nth) => {
      const at = kernels.findExtreme(count, side === 'max', array, offset);
      if (!beats(array[offset + at], state.best, side)) return;
      state.best = array[offset + at];
      state.nth = nth + at;
    });
    const { best } = state;
    mine[0] = evaluation.frame.count > 0 ? evaluation.frame.indexOf(state.nth) : -1;
    mine[1] = typeof best === 'bigint' ? Number(best >> 32n) : best;
    mine[2] = typeof best === 'bigint' ? Number(BigInt.asUintN(32, best)) : 0;
    return 0;
  });

  const all = team.share(mine[0], mine[1], mine[2]);
  let winner: { value: number | bigint; index: number } | undefined;
  for (let at = 0; at < all.length; at += SHARED_NUMBERS) {
    const index = all[at];
    if (index < 0) continue;
    const value = isBig ? (BigInt(all[at + 1]) << 32n) + BigInt(all[at + 2]) : all[at + 1];
    if (
      !winner ||
      beats(value, winner.value, side) ||
      (index < winner.index && !beats(winner.value, value, side))
    ) {
      winner = { value, index };
    }
  }
  return winner as { value: number | bigint; index: number };
}

function beats(a: number | bigint, b: number | bigint, side: 'min' | 'max'): boolean {
  return Number.isNaN(a) ? !Number.isNaN(b) : side === 'min' ? a < b : a > b;
}
