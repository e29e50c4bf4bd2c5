import { BasicType } from '../datatype/basic.js';
import { allocateSegment } from '../pgas/heap.js';
import type { Segment } from '../pgas/segment.js';
import { Handle } from '../runtime/handle.js';
import { Phase, state } from '../runtime/state.js';
import { mostElements } from '../window/elements.js';
import { checkElementType, type Elements, type ElementType } from './elements.js';
import type { ExchangePlan } from './exchange/plan.js';
import type { Distribution } from './layout/distribution.js';
import type { Partition } from './layout/partition.js';
import { Region, type Storage } from './layout/region.js';
import type { Team } from './team.js';

/** Where a distributed object's elements lie: on which rank, and where in that rank's array. */
export interface Layout {
  readonly partition: Partition;
  readonly storage: Storage;
  /** The length of this rank's array, halos included. */
  readonly arrayLength: number;
  /** A vector's distribution. */
  readonly distribution?: Distribution;
  /** A grid's extents. Indices are flat, in C order. */
  readonly shape?: readonly number[];
  /** The plan that fills halos from their owners, if there are halos. Local. */
  haloPlan(team: Team): ExchangePlan | undefined;
  /** Presents the store of a materialized view, which would otherwise become a vector. */
  wrap?(store: Store): unknown;
}

/** Returns `layout` if this rank's part of it fits one array. Local. */
export function checkShare<L extends Layout>(layout: L, type: ElementType): L {
  const most = mostElements(type);
  if (layout.arrayLength <= most) return layout;
  throw new RangeError(
    `Expected at most ${most} elements on a rank, which is all that this Node allows, but ${layout.partition.length} elements put ${layout.arrayLength} on one`,
  );
}

/** The memory of one distributed object. Views refer to it, so it keeps its identity when it is laid out anew. */
export class Store extends Handle {
  /** Set while a loop writes to this store. */
  isBeingWritten = false;
  /** Tells this store from the team's others, alike on all ranks. */
  readonly serial: number;
  #layout: Layout;
  #memory: Segment;
  #whole: Region;

  /** Collective. The ranks have met on return. The elements are zero, unless the caller `overwrites` every one. */
  constructor(
    readonly team: Team,
    readonly type: ElementType,
    layout: Layout,
    overwrites = false,
  ) {
    super();
    this.serial = team.nextSerial();
    this.#layout = layout;
    this.#whole = new Region(layout.partition, team.rank);
    // Halos and the padding of records are no elements, and must not show what the memory held before.
    const isFilled = overwrites && type instanceof BasicType && this.#whole.count === layout.arrayLength;
    this.#memory = allocateSegment(team.userComm, checkElementType(type), layout.arrayLength, !isFilled);
  }

  get layout(): Layout {
    return this.#layout;
  }

  get storage(): Storage {
    return this.#layout.storage;
  }

  get length(): number {
    return this.#whole.length;
  }

  get memory(): Segment {
    this.assertLive();
    return this.#memory;
  }

  /** This rank's array, halos included. */
  get array(): Elements {
    return this.memory.local;
  }

  /** Whether the memory is still there. */
  get isUsable(): boolean {
    return !this.isFreed && state.phase !== Phase.finalized && this.array.length >= this.#layout.arrayLength;
  }

  /** Throws if a view's range or its memory no longer exists. */
  checkRange(start: number, length: number): void {
    if (this.array.length < this.#layout.arrayLength) {
      throw new TypeError(
        'The memory of this distributed object has been detached: never transfer the buffer of `local`',
      );
    }
    if (start + length <= this.length) return;
    throw new RangeError(
      `This view reaches index ${start + length - 1} of a vector that has been resized to ${this.length} elements`,
    );
  }

  region(start = 0, length = this.length): Region {
    this.checkRange(start, length);
    return length === this.length
      ? this.#whole
      : new Region(this.#layout.partition, this.team.rank, start, length);
  }

  /** Like `region`, and makes it an operand of the collective call that is being checked. */
  claim(start = 0, length = this.length): Region {
    const region = this.region(start, length);
    this.team.expectAlike(this.serial);
    this.team.expectAlike(start);
    this.team.expectAlike(length);
    this.team.touch(this);
    return region;
  }

  /** Returns `this` after `initialize`, and frees it if that throws. */
  initialized(initialize: (store: this) => void): this {
    try {
      this.team.touch(this);
      initialize(this);
      return this;
    } catch (error) {
      this.free();
      throw error;
    }
  }

  /** Runs `work`, which writes to this store, and whose callbacks may not get or set its elements. */
  whileWriting(work: () => void): void {
    this.isBeingWritten = true;
    try {
      work();
    } finally {
      this.isBeingWritten = false;
    }
  }

  /** Takes over the layout and memory of `other`, and frees its own. */
  replaceBy(other: Store): void {
    [this.#layout, other.#layout] = [other.#layout, this.#layout];
    [this.#memory, other.#memory] = [other.#memory, this.#memory];
    [this.#whole, other.#whole] = [other.#whole, this.#whole];
    other.free();
  }

  /** Hands the memory over between local and one-sided access. No barrier. */
  sync(): void {
    if (!this.isFreed) this.#memory.sync();
  }

  override free(): void {
    if (this.team.isLoopingOver(this))
      throw new Error('A callback cannot free an operand of the call that runs it');
    super.free();
  }

  protected override freedError(): Error {
    return new TypeError(
      `This ${this.#layout.shape ? 'DistributedGrid' : 'DistributedVector'} has been freed`,
    );
  }

  protected release(): void {
    this.#memory.free();
  }
}
