// Which memory each rank has attached to a dynamic window, in a table that origins read before they use it.
import { Access, ASSERTIONS, accessAlike, Completion, Sync, synchronize } from '../binding/one-sided.js';
import { OP_IDS } from '../binding/ops.js';
import { windows } from '../binding/windows.js';
import { locate, regionOf } from '../datatype/region.js';
import { releaseContextId } from '../runtime/context-ids.js';
import { MpiError } from '../runtime/errors.js';
import { isOpenMpi5WithoutRdma } from './open-mpi.js';

/** How many regions a rank can have at once. An id is a stamp times this, plus a slot. */
const SLOTS = 2 ** 16;
const STAMPS = 2 ** 30;
/** A slot's state is its stamp times this, plus the origins that are using it. One atomic add claims and checks. */
const USERS = 2 ** 22;
/** A slot is its state, an int64, and then its address and byte length, which change only while it is vacant. */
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
  /** The operand of an atomic call, the state that a swap expects, and the state that was found. */
  private readonly states = new BigInt64Array(new ArrayBuffer(24));
  private readonly operand = locate(regionOf(this.states.subarray(0, 1), 'operand'));
  private readonly found = locate(regionOf(this.states.subarray(2), 'found'));
  private readonly place = new Float64Array(new ArrayBuffer(16));
  private readonly placeRegion = locate(regionOf(this.place, 'place'));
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

  private assertLive(): void {
    if (this.freed) throw new TypeError('This Window has been freed');
  }

  /** Makes an atomic call on the state of a slot, flushes, and returns what the state was. */
  private change(kind: Access, rank: number, id: number, operand: number): number {
    this.assertLive();
    this.states[0] = BigInt(operand);
    const at = (id % SLOTS) * WORDS;
    accessAlike(Completion.onReturn, this.id, kind, this.operand, rank, at, OP_IDS.sum, this.found.address);
    return Number(this.states[2]);
  }

  /** Adds to the state of a slot on `rank`, and returns what it was. That is most often `likely`, if given. */
  private add(rank: number, id: number, amount: number, likely?: number): number {
    if (likely !== undefined && rank !== this.rank && isOpenMpi5WithoutRdma()) {
      this.states[1] = BigInt(likely);
      if (this.change(Access.compareAndSwap, rank, id, likely + amount) === likely) return likely;
    }
    return this.change(Access.fetchAndOp, rank, id, amount);
  }

  /** Starts to put or get the place in a slot. The next `add` on `rank` completes that. */
  private movePlace(kind: Access, rank: number, id: number): void {
    this.assertLive();
    accessAlike(Completion.byEpoch, this.id, kind, this.placeRegion, rank, (id % SLOTS) * WORDS + 1, 0, 0);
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
    // The place first: whoever sees the stamp must see the place too.
    this.place.set([address, byteLength]);
    this.movePlace(Access.put, this.rank, id);
    synchronize(this.id, Sync.flush, this.rank, 0);
    this.add(this.rank, id, this.stamp * USERS);
    return id;
  }

  /** Refuses new claims on this rank's region `id`. `recycle` must follow. */
  revoke(id: number): void {
    this.add(this.rank, id, -stampOf(id) * USERS);
  }

  /** Gives up the slot of a revoked region if no origin is using it, and says whether it did. */
  recycle(id: number): boolean {
    if (this.add(this.rank, id, 0) > 0) return false;
    this.vacant.push(id % SLOTS);
    return true;
  }

  /** The address of the region `id` of `rank`, which keeps its memory until `release`. Throws unless it is attached. */
  claim(rank: number, id: number, byteLength: number): number {
    let place = this.claims.get(rank)?.get(id);
    if (place === undefined) {
      // A region that proves to be listed has been so since its id was given out, so the order does not matter.
      this.movePlace(Access.get, rank, id);
      if (!isListed(id, this.add(rank, id, 1, stampOf(id) * USERS))) {
        this.add(rank, id, -1);
        throw new RangeError(
          `Expected memory that rank ${rank} has attached to this window for region, but ${id} has been detached or never was`,
        );
      }
      place = { address: this.place[0], byteLength: this.place[1] };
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
    return [...claims.keys()].some((held) => !isListed(held, this.add(rank, held, 0)));
  }

  /** Gives up the claims on `rank`, whose operations have completed there. */
  release(rank: number): void {
    const ids = this.claims.get(rank)?.keys() ?? [];
    this.claims.delete(rank);
    for (const id of ids) this.add(rank, id, -1, stampOf(id) * USERS + 1);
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
