import type { TypedArray } from '../../datatype/index.js';
import { type Elements, type ElementType, typeName } from '../elements.js';
import { Region } from '../layout/region.js';
import type { Team } from '../team.js';
import { unfilled } from '../temporary.js';
import { type Expression, type Leaf, nodesOf, usesIndex } from './expression.js';
import { convert } from './fragments.js';
import { asSmallInteger, type Kernel, Program, type Sink } from './kernel.js';
import { Operand } from './operand.js';
import { Pieces } from './pieces.js';
import { standInFor } from './stand-in.js';

const BLOCK_LENGTH = 8192;
/** By type, the block that no loop is using. Always the same array, it can be a constant in a loop's copy. */
const idleBlocks = new Map<ElementType, Elements | undefined>();

/** What algorithms need of a view. */
export interface Source<E extends Expression = Expression> {
  readonly team: Team;
  readonly length: number;
  readonly expression: E;
  /** The extents, if the elements form a grid. */
  readonly shape?: readonly number[];
}

/**
 * One fused loop over expressions of equal length. Each rank computes the indices that it holds in `frame`.
 * Make it while a collective call checks its arguments, `fetch` once the ranks have met, then `run`.
 */
export class Evaluation {
  frame: Region;
  readonly #nodes: Expression[];
  readonly #leaves: Leaf[] = [];
  readonly #regions: Region[] = [];
  #operands: Operand[] = [];

  /** The frame is `target`'s, else the first operand's. */
  constructor(
    readonly team: Team,
    readonly length: number,
    readonly roots: readonly Expression[],
    public target?: Leaf,
  ) {
    this.#nodes = nodesOf(roots);
    for (const node of this.#nodes) {
      if (node.kind !== 'leaf') continue;
      this.#leaves.push(node);
      this.#regions.push(node.store.claim(node.start, length));
    }
    for (const root of roots) team.expectAlike(typeName(root.type));
    this.frame = target ? target.store.claim(target.start, length) : this.#regions[0];
  }

  static of({ team, length, expression }: Source): Evaluation {
    return new Evaluation(team, length, [expression]);
  }

  /** The operand that the frame comes from, unless there is a target. */
  get firstLeaf(): Leaf {
    return this.#leaves[0];
  }

  /** Changes the target, and with it the frame. */
  into(target: Leaf): this {
    this.target = target;
    this.frame = target.store.region(target.start, this.length);
    return this;
  }

  /** Changes the frame, if need be, to one in which lower ranks hold lower indices. Not with a target. */
  inRankOrder(): this {
    if (!this.frame.partition.isContiguous) this.frame = Region.block(this.length, this.team);
    return this;
  }

  get callsBack(): boolean {
    return this.#nodes.some((node) => node.kind === 'call');
  }

  /** Whether the loop only reads this rank's own memory and cannot throw, so that it may be run on trial. */
  get isHarmless(): boolean {
    return (
      this.#regions.every((region) => region.isAlignedWith(this.frame)) &&
      this.#nodes.every(
        ({ kind, type }) =>
          kind === 'leaf' || kind === 'scalar' || (kind === 'operation' && typeName(type) === 'float64'),
      )
    );
  }

  /** Realigns the operands that lie elsewhere than the frame. Collective, but no barrier. */
  fetch(): this {
    const { frame, target, length } = this;
    this.#operands = this.#leaves.map(({ store, start }, i) => {
      const region = this.#regions[i];
      if (region.isAlignedWith(frame)) return Operand.inPlace(store, region);
      const isOverwritten = store === target?.store && Math.abs(start - target.start) < length;
      return Operand.fetch(store, region, frame, isOverwritten);
    });
    return this;
  }

  /** Runs the loop over this rank's elements, in index order. Local. The sink may write to the target. */
  run(sink: Sink, state?: unknown): void {
    const store = this.target?.store;
    if (!store) {
      this.#loop(sink, state, this.#operands);
      return;
    }
    const target = Operand.inPlace(store, this.frame);
    store.whileWriting(() => this.#loop(sink, state, [...this.#operands, target], store.type));
  }

  /** Like `run`, with a private array of `frame.count` elements as the target. */
  runInto(type: ElementType, array: Elements, sink: Sink, state?: unknown): void {
    const target = Operand.packed(array, this.frame);
    this.#loop(sink, state, [...this.#operands, target], type);
  }

  /** This rank's values of the first root, in a new array. Local. */
  toLocalArray(): Elements {
    const { type } = this.roots[0];
    const array = unfilled(type, this.frame.count);
    this.runInto(type, array, WRITE);
    return array;
  }

  #loop(
    sink: Sink,
    state: unknown,
    operands: Operand[],
    targetType?: ElementType,
    visit?: (pieces: Pieces) => void,
  ): void {
    const { frame } = this;
    const nodes = this.#nodes;
    const { store } = this.target ?? this.firstLeaf;
    const program = new Program(nodes, this.roots, targetType, visit !== undefined, (callback) =>
      standInFor(callback, store, frame.count),
    );
    const pieces = new Pieces(frame, operands, false, !frame.partition.isContiguous && nodes.some(usesIndex));
    const { arrays, offsets } = pieces;
    const kernels: (Kernel | undefined)[] = [undefined, undefined, undefined, undefined];
    for (; pieces.next(); visit?.(pieces)) {
      const { nth, count, sameOffsets, isStored } = pieces;
      const variant = (sameOffsets ? 1 : 0) + (isStored ? 2 : 0);
      let kernel = kernels[variant];
      if (!kernel) {
        const loop = program.loop(sink, sameOffsets);
        kernel = kernels[variant] = loop.over(isStored ? arrays : undefined, frame.count);
        pieces.isWarm = loop.isWarm;
      }
      const index = asSmallInteger(frame.indexOf(nth));
      kernel(arrays, offsets, program.values, state, count, index, convert);
    }
  }

  /** If every root is a stored operand of one type, their pieces, for a native loop. The same operand comes once. */
  plainPieces(): Pieces | undefined {
    const { type } = this.roots[0];
    const isPlain = this.#nodes.every((node) => node.kind === 'leaf' && node.type === type);
    return isPlain ? new Pieces(this.frame, this.#operands, true) : undefined;
  }

  /** Shows `visit` this rank's values of the only root, a block at a time and in order. Stored ones stay in place. */
  forEachBlock(visit: (array: TypedArray, offset: number, count: number, nth: number) => void): void {
    const show = ({ arrays, offsets, count, nth }: Pieces) =>
      visit(arrays[arrays.length - 1] as TypedArray, offsets[arrays.length - 1], count, nth);
    const pieces = this.plainPieces();
    if (pieces) {
      while (pieces.next()) show(pieces);
      return;
    }
    const { type } = this.roots[0];
    const block = idleBlocks.get(type) ?? type.array(BLOCK_LENGTH);
    idleBlocks.set(type, undefined);
    const operands = [...this.#operands, Operand.reused(block, this.frame)];
    this.#loop(WRITE, undefined, operands, type, show);
    idleBlocks.set(type, block);
  }
}

/** Stores the first root in the target, whose type it has. */
export const WRITE: Sink = { key: 'write', each: ({ values, write }) => write(values[0]) };

/**
 * Runs the collective call `name`, which only reads, and returns the sum of what `work` returns on each rank.
 * A harmless loop does not wait for the other ranks first: it is repeated if one of them turns out to have
 * written one-sidedly. That saves one of two meetings, so `work` must start afresh each time.
 */
export function sumOverRanks(
  team: Team,
  name: string,
  check: () => Evaluation,
  work: (evaluation: Evaluation) => number,
): number {
  const evaluation = team.prepare(name, check);
  const pass = () => team.meet(team.attempt(() => work(evaluation)) ?? 0);
  if (evaluation.isHarmless) {
    team.expectAlike(1);
    evaluation.fetch();
    const sum = pass();
    if (!team.sawRemoteWrites) return sum;
  } else {
    team.synchronize();
    evaluation.fetch();
  }
  return pass();
}
