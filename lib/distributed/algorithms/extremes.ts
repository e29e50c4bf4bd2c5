import { kernels } from '../../binding/kernels.js';
import { checkNumeric, isBigInt } from '../elements.js';
import { Evaluation, type Source, sumOverRanks } from '../loop/evaluation.js';
import { SHARED_NUMBERS } from '../team.js';

type Side = 'min' | 'max';

/** An element and its index, which is -1 if a rank has none. */
interface Candidate {
  value: number | bigint;
  index: number;
}

const BEYOND_64_BITS = 1n << 65n;

function beats(a: number | bigint, b: number | bigint, side: Side): boolean {
  return Number.isNaN(a) ? !Number.isNaN(b) : side === 'min' ? a < b : a > b;
}

/** Starts the collective call `name`, and returns this rank's candidate. Each rank brings its value to the meeting. */
function findOwn(name: string, view: Source, side: Side): Candidate {
  const check = () => {
    checkNumeric(view.expression.type, name);
    if (view.length === 0)
      throw new RangeError(`Expected at least one element for ${name} but received none`);
    return Evaluation.of(view);
  };
  const worst = isBigInt(view.expression.type) ? BEYOND_64_BITS : Infinity;
  const own: Candidate = { value: worst, index: -1 };
  sumOverRanks(view.team, name, check, (evaluation) => {
    let best = 0;
    own.value = side === 'min' ? worst : -worst;
    evaluation.forEachBlock((array, offset, count, nth) => {
      const at = kernels.findExtreme(count, side === 'max', array, offset);
      if (!beats(array[offset + at], own.value, side)) return;
      own.value = array[offset + at];
      best = nth + at;
    });
    if (evaluation.frame.count > 0) own.index = evaluation.frame.indexOf(best);
    return Number(own.value);
  });
  return own;
}

/** The best of all ranks' candidates. A bigint travels as two halves. Collective. */
function bestOf({ team }: Source, { value, index }: Candidate, side: Side): Candidate {
  const isBig = typeof value === 'bigint';
  const all = isBig
    ? team.share(index, Number(value >> 32n), Number(BigInt.asUintN(32, value)))
    : team.share(index, value);
  let winner: Candidate | undefined;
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
  return winner as Candidate;
}

/** The least or greatest element, on every rank. NaN propagates. */
export function extreme(name: string, view: Source, side: Side): number | bigint {
  const own = findOwn(name, view, side);
  const { values } = view.team;
  if (values && typeof own.value === 'number') {
    let best = values[0];
    for (let rank = 1; rank < values.length; rank++) if (beats(values[rank], best, side)) best = values[rank];
    // A meeting loses the sign of a zero.
    if (best !== 0) return best;
  }
  return bestOf(view, own, side).value;
}

/** The lowest index of that element. */
export function indexOfExtreme(name: string, view: Source, side: Side): number {
  return bestOf(view, findOwn(name, view, side), side).index;
}
