// On one host, a rank can copy its halo straight out of its neighbours' memory.
import type { Joined } from '../../pgas/chunk.js';
import type { Store } from '../store.js';
import { forEachRow } from './box.js';
import { layoutOf } from './layout.js';

/** Roughly, in ns: a copy's call, the meeting that must follow the copies, and what messages lose on each byte. */
const [CALL_COST, MEETING_COST, BYTE_GAIN] = [20, 200, 0.1];

/** The copies that fill this rank's halo. Every rank must be at rest while they run. */
export class HaloCopies {
  /** Roughly how many ns they take less than messages do. */
  readonly gain: number;
  readonly #bytes: Uint8Array;
  /** Groups of three byte offsets: the target, and the start and end of the source. */
  readonly #copies: number[] = [];

  constructor(store: Store, { buffer, starts }: Joined) {
    const { team, type } = store;
    const layout = layoutOf(store);
    const copies = this.#copies;
    let bytes = 0;
    for (const { rank, own, theirs } of layout.haloParts(team.rank, 'keeper')) {
      let at = copies.length;
      forEachRow(own, layout.block, (offset) => copies.push(starts[team.rank] + offset * type.extent, 0, 0));
      forEachRow(theirs, layout.blockOf(rank), (offset, length) => {
        copies[at + 1] = starts[rank] + offset * type.extent;
        copies[at + 2] = copies[at + 1] + length * type.extent;
        at += 3;
        bytes += length * type.extent;
      });
    }
    this.#bytes = new Uint8Array(buffer);
    this.gain = bytes * BYTE_GAIN - (copies.length / 3) * CALL_COST - MEETING_COST;
  }

  run(): void {
    const copies = this.#copies;
    for (let at = 0; at < copies.length; at += 3)
      this.#bytes.copyWithin(copies[at], copies[at + 1], copies[at + 2]);
  }
}
