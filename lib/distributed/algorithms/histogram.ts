import { types } from '../../datatype/index.js';
import { checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import { checkNumeric, isBigInt } from '../elements.js';
import { Evaluation, type Source, sumOverRanks } from '../loop/evaluation.js';
import { cast } from '../loop/expression.js';
import type { Sink } from '../loop/kernel.js';
import { extreme } from './extremes.js';

const MAX_BINS = 2 ** 28;

/** Close to an edge, rounding can put the computed bin one off. There the edges have the last word, as in NumPy. */
const EVEN_BINS: Sink = {
  key: 'even bins',
  before: `const { counts, edges } = state, bins = counts.length | 0;
    const low = edges[0], high = edges[bins], scale = +state.scale;
    const clear = 0.5 - 4 * Number.EPSILON * (Math.abs(low) + Math.abs(high)) * scale;`,
  each: ({ values: [x] }) => `const place = (${x} - low) * scale;
    let bin = place | 0;
    if (Math.abs(place - bin - 0.5) < clear && bin >>> 0 < bins) counts[bin]++;
    else if (${x} >= low && ${x} <= high) {
      bin = Math.min(bin, bins - 1);
      if (${x} < edges[bin]) bin--;
      else if (${x} >= edges[bin + 1] && bin < bins - 1) bin++;
      counts[bin]++;
    }`,
};

const GIVEN_EDGES: Sink = {
  key: 'given edges',
  before: 'const { counts, edges } = state, low = edges[0], high = edges[counts.length];',
  each: ({ values: [x] }) => `if (${x} >= low && ${x} <= high) {
      let bin = 0;
      for (let span = counts.length; span > 1; span -= span >> 1) bin += span >> 1 & -(${x} >= edges[bin + (span >> 1)]);
      counts[bin]++;
    }`,
};

export function histogram(view: Source, bins: unknown, range: unknown): Float64Array {
  const { team, length, expression } = view;
  const isEven = !Array.isArray(bins) && !ArrayBuffer.isView(bins);
  if (isEven && range === undefined) {
    const bound = (side: 'min' | 'max') => Number(extreme('histogram', view, side));
    const bounds = length === 0 ? [0, 1] : [bound('min'), bound('max')];
    const unusable = bounds.find((value) => !Number.isFinite(value));
    if (unusable !== undefined) throw outOfRange('a histogram without a range', 'finite elements', unusable);
    range = bounds;
  }
  let edges: Float64Array = lastEdges;
  let counts = edges;
  const check = () => {
    checkNumeric(expression.type, 'histogram');
    edges = isEven ? evenEdges(bins, range) : checkEdges(bins as ArrayLike<unknown>);
    team.expectAlike(`${edges.length} ${edges[0]} ${edges.at(-1)}`);
    return new Evaluation(team, length, [
      isBigInt(expression.type) ? cast(expression, types.float64) : expression,
    ]);
  };
  sumOverRanks(team, 'histogram', check, (evaluation) => {
    counts = new Float64Array(edges.length - 1);
    const scale = counts.length / (edges[counts.length] - edges[0]);
    evaluation.run(isEven && Number.isFinite(scale) ? EVEN_BINS : GIVEN_EDGES, { counts, edges, scale });
    return 0;
  });
  return team.comm.allreduce(counts, 'sum', { out: counts });
}

/** A program's next histogram is likely to have the same bins. */
let lastEdges = new Float64Array(0);
const MAX_KEPT_BINS = 2 ** 16;

function evenEdges(bins: unknown, range: unknown): Float64Array {
  const count = checkInteger(bins, 'bins', 1, MAX_BINS);
  let [low, high] = Array.isArray(range) && range.length === 2 ? range : [];
  if (typeof low !== 'number' || typeof high !== 'number') throw invalid('range', '[low, high]', range);
  if (!(low <= high && Number.isFinite(high - low)))
    throw new RangeError(`Expected finite bounds with low ≤ high for range but received [${low}, ${high}]`);
  if (low === high) [low, high] = [low - 0.5, high + 0.5];
  const step = (high - low) / count;
  if (lastEdges.length === count + 1 && lastEdges[0] === low && lastEdges[count] === high) return lastEdges;
  const edges = new Float64Array(count + 1);
  edges[count] = high;
  for (let i = count - 1; i >= 0; i--) {
    edges[i] = i * step + low;
    if (edges[i] >= edges[i + 1])
      throw outOfRange('bins', `few enough to have a width in [${low}, ${high}]`, count);
  }
  if (count <= MAX_KEPT_BINS) lastEdges = edges;
  return edges;
}

function checkEdges(given: ArrayLike<unknown>): Float64Array {
  checkInteger(given.length, 'the number of edges', 2, MAX_BINS + 1);
  return Float64Array.from(given, (edge, i) => {
    if (typeof edge !== 'number') throw invalid(`bins[${i}]`, 'a number', edge);
    if (!(edge >= ((given[i - 1] as number) ?? -Infinity)))
      throw outOfRange(`bins[${i}]`, 'edges that ascend', edge);
    return edge;
  });
}
