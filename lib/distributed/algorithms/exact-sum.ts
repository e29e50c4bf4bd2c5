import { endianness } from 'node:os';
import type { Evaluation } from '../loop/evaluation.js';
import type { Sink } from '../loop/kernel.js';
import type { Team } from '../team.js';

/** The sum over all ranks of `value`, which with its sign fits in `bits`. Collective. */
export function sumBigInts(team: Team, value: bigint, bits: number): bigint {
  const count = Math.ceil(bits / 32);
  const limbs = Float64Array.from({ length: count }, (_, i) =>
    Number(BigInt.asUintN(32, value >> BigInt(32 * i))),
  );
  const sums = team.comm.allreduce(limbs, 'sum');
  return BigInt.asIntN(
    32 * count,
    sums.reduceRight((high, limb) => (high << 32n) + BigInt(limb), 0n),
  );
}

const HIGH_WORD = endianness() === 'LE' ? 1 : 0;
/** A bin stays below 2^53, and so exact, for this many 32-bit addends. */
const ADDENDS_BETWEEN_CARRIES = 2 ** 20;
/** Every finite float64 is a multiple of 2^-1074 below 2^1024, and there are at most 2^53 of them. */
const SUM_BITS = 1074 + 1024 + 53 + 1;

/** Adds the two halves of each significand to the bins of its sign and exponent. */
const INTO_BINS: Sink = {
  key: 'exact sum',
  before: 'const { bins, float, words } = state; let notFinite = 0;',
  each: ({ values }) => `float[0] = ${values.join(' * ')};
    const high = words[${HIGH_WORD}], bin = high >>> 20, exponent = bin & 0x7ff;
    if (exponent === 0x7ff) notFinite += float[0];
    bins[2 * bin] += words[${1 - HIGH_WORD}];
    bins[2 * bin + 1] += high & 0xfffff | (exponent === 0 ? 0 : 0x100000);`,
  after: 'state.added(count, notFinite);',
};

/** A sum with no rounding until its end, so that its bits do not depend on the order of the addends. */
export class ExactSum {
  /** The sum of this rank's infinities and NaNs. */
  notFinite = 0;
  readonly bins = new Float64Array(2 * 4096);
  readonly float = new Float64Array(1);
  readonly words = new Uint32Array(this.float.buffer);
  /** In units of 2^-1074. */
  #total = 0n;
  #addends = 0;

  /** Sums this rank's part. */
  constructor(evaluation: Evaluation) {
    evaluation.run(INTO_BINS, this);
    this.#carry();
  }

  added(count: number, notFinite: number): void {
    this.notFinite += notFinite;
    this.#addends += count;
    if (this.#addends >= ADDENDS_BETWEEN_CARRIES) this.#carry();
  }

  #carry(): void {
    const { bins } = this;
    for (let bin = 0; bin < 4096; bin++) {
      const exponent = bin & 0x7ff;
      if ((bins[2 * bin] === 0 && bins[2 * bin + 1] === 0) || exponent === 0x7ff) continue;
      const significands = (BigInt(bins[2 * bin + 1]) << 32n) + BigInt(bins[2 * bin]);
      const magnitude = significands << BigInt(Math.max(exponent - 1, 0));
      this.#total += bin < 2048 ? magnitude : -magnitude;
    }
    bins.fill(0);
    this.#addends = 0;
  }

  /** The float64 nearest to the sum of all ranks' finite addends. Collective. */
  overRanks(team: Team): number {
    const total = sumBigInts(team, this.#total, SUM_BITS);
    const magnitude = total < 0n ? -total : total;
    // Number() rounds the top 64 bits correctly if their last says whether anything was cut off.
    const dropped = Math.max(0, magnitude.toString(2).length - 64);
    const top = magnitude >> BigInt(dropped);
    const rounded =
      Number(top << BigInt(dropped) === magnitude ? top : top | 1n) * powerOfTwo(dropped - 1074);
    return total < 0n ? -rounded : rounded;
  }
}

/** `2 ** exponent` is not promised to be exact. */
function powerOfTwo(exponent: number): number {
  let power = 1;
  for (let left = Math.abs(exponent); left > 0; left--) power *= exponent < 0 ? 0.5 : 2;
  return power;
}
