import { basicTypes } from '../datatype/basic.js';

type Value = number | bigint;

/** The values and locations of a `maxloc`, which the root gathers: MPI's own pairs have 32-bit locations and lose NaNs. */
export class Entries {
  /** Each rank's value, or the bits of its bigint, and then its location. */
  readonly all: Float64Array;
  private readonly allBigInts: BigInt64Array;
  private readonly own = new Float64Array(2);
  private readonly ownBigInt = new BigInt64Array(this.own.buffer);

  constructor(size: number) {
    this.all = new Float64Array(2 * size);
    this.allBigInts = new BigInt64Array(this.all.buffer);
  }

  /** This rank's entry. */
  offer(value: Value, location: number): Float64Array {
    if (typeof value === 'number') this.own[0] = value;
    else this.ownBigInt[0] = basicTypes.int64.checkScalar(value, 'value');
    this.own[1] = location;
    return this.own;
  }

  /** The entry with the greatest value, of the same kind as `like`. NaN is greatest, and a tie takes the lowest location. */
  greatest(like: Value): { value: Value; location: number } {
    const { all } = this;
    const values = typeof like === 'number' ? all : this.allBigInts;
    let best = 0;
    for (let at = 2; at < all.length; at += 2) {
      const value = values[at];
      const rival = values[best];
      const wins =
        value === rival || Object.is(value, rival)
          ? all[at + 1] < all[best + 1]
          : value > rival || Number.isNaN(value);
      if (wins) best = at;
    }
    return { value: values[best], location: all[best + 1] };
  }
}
