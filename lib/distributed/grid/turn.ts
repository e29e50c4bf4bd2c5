// Moves boxes of cells to their owners while reordering their axes.
import type { Elements, ElementType } from '../elements.js';
import { ExchangePlan } from '../exchange/plan.js';
import { Runs, RunsByRank } from '../exchange/selection.js';
import type { Store } from '../store.js';
import { discard, temporary } from '../temporary.js';
import { type Block, type Box, forEachRow, intersection, packed, permuted, volumeOf } from './box.js';
import { copyCells } from './copy.js';
import { Field } from './kernel.js';

const permutedBlock = ({ starts, shape, origin, strides }: Block, axes: readonly number[]): Block => ({
  starts: permuted(starts, axes),
  shape: permuted(shape, axes),
  origin,
  strides: permuted(strides, axes),
});

/** Cells that go from one rank to another. */
interface Part {
  /** The other rank. */
  readonly rank: number;
  /** On the source's axes. */
  readonly box: Box;
  /** Where they belong, on the target's axes. */
  readonly to: Block;
}

/** Each target's room for messages. Its pages are given back after each use; a new array would wait for the collector. */
const rooms = new WeakMap<Store, { type: ElementType; array: Elements }>();

/**
 * A rank turns its cells straight into the memory of the ranks that it can address. To the others they travel as
 * whole rows in the source's order, and are turned on arrival.
 */
export class Turn {
  #from!: Block;
  #direct: Part[] = [];
  #outgoing: Part[] = [];
  #incoming: Part[] = [];
  #room: Elements | undefined;

  /** `blocksOf` says which cells the target's array on a rank holds; `axes`, which axis of the source each was. */
  constructor(
    private readonly target: Store,
    private readonly blocksOf: (rank: number) => readonly Block[],
    private readonly type: ElementType,
    private readonly axes: readonly number[],
    private readonly isInPlace = false,
  ) {}

  /** Plans a round in which the array of each rank has the cells of `sourceOf`. Local. */
  prepare(sourceOf: (rank: number) => Block): this {
    const { target, axes, type } = this;
    const { team } = target;
    const back = axes.map((_, axis) => axes.indexOf(axis));
    const partsOf = (rank: number, from: Box, blocks: readonly Block[]) =>
      blocks
        .map((to) => ({ rank, to, box: intersection(from, permutedBlock(to, back)) }))
        .filter(({ box }) => volumeOf(box.shape) > 0);
    const own = this.blocksOf(team.rank);
    this.#from = sourceOf(team.rank);
    [this.#direct, this.#outgoing, this.#incoming] = [[], [], []];
    for (let rank = 0; rank < team.size; rank++) {
      // In a batch, another rank may still be using its cells.
      const isDirect = !this.isInPlace && (rank === team.rank || !team.inBatch) && target.memory.direct(rank);
      (isDirect ? this.#direct : this.#outgoing).push(...partsOf(rank, this.#from, this.blocksOf(rank)));
      if (!isDirect) this.#incoming.push(...partsOf(rank, sourceOf(rank), own));
    }
    const length = [...this.#outgoing, ...this.#incoming].reduce((n, { box }) => n + volumeOf(box.shape), 0);
    let room = rooms.get(target);
    if (room?.type !== type || room.array.length < length) {
      room = { type, array: temporary(type, length) };
      rooms.set(target, room);
    }
    this.#room = room.array;
    return this;
  }

  /** Runs the round. Every rank calls it, and the cells are in place once the ranks have met. */
  run(source: Elements): void {
    const { target, type } = this;
    const { team, memory } = target;
    const room = this.#room as Elements;
    const [sends, receives] = [new RunsByRank(), new RunsByRank()];
    let filled = 0;
    const arrivals = this.#incoming.map(({ rank, box }) => {
      const block = { ...packed(box), origin: filled };
      receives.add(rank, filled, volumeOf(box.shape));
      filled += volumeOf(box.shape);
      return block;
    });
    for (const { rank, box } of this.#outgoing) {
      const rows = new Runs();
      forEachRow(box, this.#from, (offset, length) => rows.add(offset, length));
      rows.gather(type, source, room.subarray(filled));
      sends.add(rank, filled, rows.count);
      filled += rows.count;
    }
    if (filled > 0) new ExchangePlan(team, sends.transfers(), receives.transfers()).run(type, room, room);
    team.attempt(() => {
      for (const part of this.#direct) {
        const isOwn = part.rank === team.rank;
        team.wroteRemotely ||= !isOwn;
        this.#copy(part, source, this.#from, isOwn ? target.array : (memory.direct(part.rank) as Elements));
      }
      for (const [n, part] of this.#incoming.entries()) this.#copy(part, room, arrivals[n], target.array);
    });
  }

  #copy({ box, to }: Part, source: Elements, from: Block, destination: Elements): void {
    const { axes } = this;
    const reach = axes.map(() => 0);
    copyCells(
      permutedBlock(packed(box), axes),
      new Field(this.type, source, permutedBlock(from, axes), reach),
      new Field(this.target.type, destination, to, reach),
    );
  }

  /** Gives back the memory of the messages. */
  discard(): void {
    discard(this.#room);
  }
}
