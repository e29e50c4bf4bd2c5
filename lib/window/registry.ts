// Which memory each rank has attached to a dynamic window, in a table that origins read before they use it.
import { Access, ASSERTIONS, access, Completion, Sync, synchronize } from '../binding/one-sided.js';
import { OP_IDS } from '../binding/ops.js';
import { windows } from '../binding/windows.js';
import { basicTypes } from '../datatype/basic.js';
import { regionOf } from '../datatype/region.js';
import { releaseContextId } from '../runtime/context-ids.js';
import { MpiError } from '../runtime/errors.js';

/** How many regions a rank can have at once. An id is a stamp times this, plus a slot. */
const SLOTS = 2 ** 16;
const STAMPS = 2 ** 30;
/** A slot's state is its stamp times this, plus the origins that are using it. One atomic add claims and checks. */
const USERS = 2 ** 22;
/** A slot is its state, address and byte length. */
const WORDS = 3;
const FEW_CLAIMS = 4;

/** The size of one rank's table. */
export const TABLE_BYTES = SLOTS * WORDS * Float64Array.BYTES_PER_ELEMENT;

const stampOf = (id: number): number => Math.floor(id / SLOTS);
const isListed = (id: number, state: number): boolean =>
  stampOf(id) !== 0 && Math.floor(state / USERS) === stampOf(id);

/** Where a region is. */
interface Place {
  readonly address: number;
  readonly byteLength: number;
}

/** One rank's view of the tables of a dynamic window. No method but `free` is collective. */
export class Registry {
  private readonly change = new Float64Array(WORDS);
  private readonly before = new Float64Array(WORDS);
  /** The regions that this rank's unfinished operations use, by rank and id. */
  private readonly claims = new Map<number, Map<number, Place>>();
  private readonly vacant: number[] = [];
  private slotsUsed = 0;
  /** Starts anywhere, so that the ids of other ranks and windows mean nothing here. */
  private stamp = process.getBuiltinModule('node:crypto').randomInt(STAMPS);
  private freed = false;

  /** Takes over the window `id`, whose context id has been reserved. It exposes zeros: `table`, or MPI's own. */
  constructor(
    private readonly id: number,
    private readonly rank: number,
    readonly table?: Float64Array,
  ) {
    synchronize(id, Sync.lockAll, 0, ASSERTIONS.noCheck);
  }

  /** Adds to the words of a slot on `rank`, and returns what they were. */
  private add(rank: number, id: number, state: number, address = 0, byteLength = 0): Float64Array {
    if (this.freed) throw new TypeError('This Window has been freed');
    const { change, before } = this;
    change[0] = state;
    change[1] = address;
    change[2] = byteLength;
    const target = { rank, displacement: (id % SLOTS) * WORDS, count: WORDS, typeId: basicTypes.float64.id };
    const [operand, result] = [regionOf(change, 'change'), regionOf(before, 'before')];
    access(Completion.byEpoch, 0, this.id, Access.getAccumulate, operand, result, target, OP_IDS.sum);
    synchronize(this.id, Sync.flush, rank, 0);
    return before;
  }

  /** Whether `enter` would throw. */
  get isFull(): boolean {
    return this.slotsUsed === SLOTS && this.vacant.length === 0;
  }

  /** Lists memory of this rank, and returns its id. */
  enter(address: number, byteLength: number): number {
    if (this.isFull)
      throw new MpiError('MPI_ERR_RMA_ATTACH', `A rank can attach at most ${SLOTS} arrays to one window`);
    this.stamp = (this.stamp % STAMPS) + 1;
    const id = this.stamp * SLOTS + (this.vacant.pop() ?? this.slotsUsed++);
    const old = this.add(this.rank, id, 0);
    // The place first: whoever sees the stamp must see the place too.
    this.add(this.rank, id, 0, address - old[1], byteLength - old[2]);
    this.add(this.rank, id, this.stamp * USERS);
    return id;
  }

  /** Refuses new claims on this rank's region `id`. `recycle` must follow. */
  revoke(id: number): void {
    this.add(this.rank, id, -stampOf(id) * USERS);
  }

  /** Gives up the slot of a revoked region if no origin is using it, and says whether it did. */
  recycle(id: number): boolean {
    if (this.add(this.rank, id, 0)[0] > 0) return false;
    this.vacant.push(id % SLOTS);
    return true;
  }

  /** The address of the region `id` of `rank`, which keeps its memory until `release`. Throws unless it is attached. */
  claim(rank: number, id: number, byteLength: number): number {
    let place = this.claims.get(rank)?.get(id);
    if (place === undefined) {
      const [state, address, length] = this.add(rank, id, 1);
      if (!isListed(id, state)) {
        this.add(rank, id, -1);
        throw new RangeError(
          `Expected memory that rank ${rank} has attached to this window for region, but ${id} has been detached or never was`,
        );
      }
      place = { address, byteLength: length };
      this.claims.set(rank, (this.claims.get(rank) ?? new Map()).set(id, place));
    }
    if (byteLength <= place.byteLength) return place.address;
    throw new RangeError(
      `Expected at most the ${place.byteLength} attached bytes for region.byteLength but received ${byteLength}`,
    );
  }

  /**
   * Whether `rank` has detached a region that this rank still claims. To cost little, it looks only before a new
   * claim, on `id`, and only each time that the claims have doubled.
   */
  holdsDetached(rank: number, id: number): boolean {
    const claims = this.claims.get(rank);
    if (claims === undefined || claims.size < FEW_CLAIMS || claims.has(id)) return false;
    if (!Number.isInteger(Math.log2(claims.size))) return false;
    return [...claims.keys()].some((held) => !isListed(held, this.add(rank, held, 0)[0]));
  }

  /** Gives up the claims on `rank`, whose operations have completed there. */
  release(rank: number): void {
    const ids = this.claims.get(rank)?.keys() ?? [];
    this.claims.delete(rank);
    for (const id of ids) this.add(rank, id, -1);
  }

  /** Gives up the claims on every rank. */
  releaseAll(): void {
    for (const rank of this.claims.keys()) this.release(rank);
  }

  /** Collective. */
  free(): void {
    this.freed = true;
    synchronize(this.id, Sync.unlockAll, 0, 0);
    windows.winFree(this.id);
    releaseContextId();
  }
}
