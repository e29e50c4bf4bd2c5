import type { Communicator } from '../comm/communicator.js';

/**
 * Things that all ranks made together and that each frees on its own, without waiting. One is released
 * only once the ranks have agreed that all have retired it.
 */
export class Retirements {
  private made = 0;
  /** How to release each thing that this rank has retired, by serial number. */
  private readonly retired = new Map<number, () => void>();

  /** How many things this rank has retired and not released. */
  get count(): number {
    return this.retired.size;
  }

  /** The serial number of the only such thing, or -1 if there are more or none. */
  get sole(): number {
    return this.retired.size === 1 ? (this.retired.keys().next().value as number) : -1;
  }

  /** The serial number of a new thing, alike on all ranks. */
  enlist(): number {
    return this.made++;
  }

  /** Notes that this rank is done with a thing. */
  retire(serial: number, release: () => void): void {
    this.retired.set(serial, release);
  }

  /** Collective. Releases what all ranks have retired, in the order of creation. The lists have each rank's `count` and `sole`. */
  settle(comm: Communicator, counts: readonly number[], soles: readonly number[]): void {
    // A loop that frees what it made needs no more messages.
    if (soles[0] >= 0 && soles.every((serial) => serial === soles[0])) {
      this.release(soles[0]);
      return;
    }
    // What all have retired is in the shortest list.
    const root = counts.reduce((best, count, rank) => (count < counts[best] ? rank : best), 0);
    if (counts[root] === 0) return;
    const serials =
      comm.rank === root ? Float64Array.from(this.retired.keys()).sort() : new Float64Array(counts[root]);
    comm.bcast(serials, { root });
    const agreed = comm.allreduce(
      Uint8Array.from(serials, (serial) => (this.retired.has(serial) ? 1 : 0)),
      'band',
    );
    serials.forEach((serial, i) => {
      if (agreed[i] !== 0) this.release(serial);
    });
  }

  private release(serial: number): void {
    const release = this.retired.get(serial) as () => void;
    this.retired.delete(serial);
    release();
  }
}
