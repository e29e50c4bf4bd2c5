import { compile } from '../../codegen/compile.js';
import { balanced, gatherCounts } from '../algorithms/join.js';
import { checkNumeric, type ElementType, typeKey } from '../elements.js';
import { Region } from '../layout/region.js';
import { Evaluation, type Source } from '../loop/evaluation.js';
import type { Store } from '../store.js';
import { borrow, discard } from '../temporary.js';
import { NUMERIC } from './local.js';
import { sieved } from './sieve.js';
import { sortAcrossRanks } from './sort.js';

const PIECE = 1 << 14;
/** How far ahead to look for the same key. */
const LEAP = 32;

/** The first of each run of equal keys, moved to the front of `keys`. */
function dropRepeats(type: ElementType, keys: Float64Array): Float64Array {
  const drop = compile<(keys: Float64Array, size: number, first: number, last: number) => number>(
    `drop repeats ${typeKey(type)}`,
    () => `function (keys, size, first, last) {
      let previous = keys[size - 1];
      for (let i = first; i < last && previous === previous; i++) {
        const key = keys[i];
        if (key !== previous) keys[size++] = previous = key;
        else if (i + ${LEAP} < last && keys[i + ${LEAP}] === key) i += ${LEAP};
      }
      return size;
    }`,
  );
  let size = Math.min(1, keys.length);
  for (let first = 1; first < keys.length; first += PIECE)
    size = drop(keys, size, first, Math.min(first + PIECE, keys.length));
  return keys.subarray(0, size);
}

export function unique(view: Source): Store {
  const { team } = view;
  const { type } = view.expression;
  const evaluation = team.enter('unique', () => {
    checkNumeric(type, 'unique');
    return Evaluation.of(view).inRankOrder();
  });
  evaluation.fetch();
  // Each rank's own repeats need not travel.
  const mine = team.agreeOn(() => {
    const keys = sieved(evaluation, checkNumeric(type, 'unique')) as Float64Array;
    const spare = borrow(type, keys.length);
    NUMERIC.sort({ keys }, { keys: spare });
    discard(spare);
    return dropRepeats(type, keys);
  });
  const { distribution, length } = gatherCounts(team, mine.length);
  const frame = new Region(distribution.partition(length, team.size), team.rank);
  sortAcrossRanks(team, type, { keys: mine }, frame, NUMERIC);
  const keys = dropRepeats(type, mine);
  const lasts = team.comm.allgather(keys.length > 0 ? keys.slice(-1) : type.array(1)) as Float64Array;
  const previous = frame.counts(team.size).findLastIndex((count, rank) => rank < team.rank && count > 0);
  const repeatsPrevious = keys.length > 0 && previous >= 0 && !NUMERIC.isAfter(keys[0], lasts[previous]);
  return balanced(team, type, keys.subarray(repeatsPrevious ? 1 : 0));
}
