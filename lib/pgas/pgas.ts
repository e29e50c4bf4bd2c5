import { type Communicator, checkCommunicator } from '../comm/communicator.js';
import { world } from '../comm/world.js';
import { basicTypes } from '../datatype/basic.js';
import { RecordArray } from '../datatype/record/record-array.js';
import type { Elements, ElementType } from '../window/elements.js';
import { PgasCollectives } from './collectives.js';
import { Heap } from './heap.js';
import { LOCK_WORDS, PgasLock } from './lock.js';
import { pinned } from './segment.js';
import { SymmetricArray } from './symmetric-array.js';
import { SyncToken } from './sync-token.js';

/**
 * A partitioned global address space: arrays that lie on every rank and that any rank can reach alone.
 * Ranks on one host use each other's memory directly. `free()` frees its arrays and locks too.
 */
export class Pgas extends PgasCollectives {
  /** Which of get and put is cheaper here: a put across hosts need not wait for data. */
  readonly preferredKind: 'get' | 'put';
  readonly #heap: Heap;
  #locks = 0;

  private constructor(comm: Communicator) {
    super(comm);
    this.#heap = Heap.of(comm);
    this.preferredKind = this.#heap.isDirect ? 'get' : 'put';
  }

  /** Collective. The address space of the ranks of `comm`: by default, all. */
  static create(comm: Communicator = world()): Pgas {
    return new Pgas(checkCommunicator(comm));
  }

  /** Collective. An array of `length` zeros on every rank. Throws on every rank unless all ask for the same. */
  allocate<A extends Elements>(type: ElementType<A>, length: number): SymmetricArray<A> {
    this.assertLive();
    return new SymmetricArray(this.space, Heap.of(this.comm).allocate(type, length, true));
  }

  /** Collective. A fair lock. */
  createLock(): PgasLock {
    const words = this.allocate(basicTypes.int32, LOCK_WORDS);
    return new PgasLock(this.space, words, this.#locks++ % this.size, () => this.#heap.sync());
  }

  /** Whether `array` lies in the memory of a live symmetric array. Not collective. */
  isPinned(array: Elements | SymmetricArray): boolean {
    const memory: unknown = array instanceof SymmetricArray ? array.local : array;
    return (
      (ArrayBuffer.isView(memory) || memory instanceof RecordArray) &&
      pinned.has(memory.buffer as ArrayBuffer)
    );
  }

  /** Completes this rank's gets and puts. Not collective. */
  quiet(): void {
    this.assertLive();
    this.space.transfers.wait();
    this.#heap.sync();
  }

  /** A token that ends once all that this rank has started so far is complete. Not collective. */
  syncToken(): SyncToken {
    this.assertLive();
    return SyncToken.after([...this.space.transfers.list(), ...this.collectives.list()]);
  }

  /** Collective. Completes all that any rank has started, and makes every write visible to every rank. */
  synchronizeAll(): void {
    this.quiet();
    this.collectives.wait();
    this.own.barrier();
    this.#heap.sync();
  }

  /** Describes this address space. Local. */
  override toString(): string {
    return `Pgas(rank ${this.rank} of ${this.size}, ${this.#heap.isDirect ? 'shared memory' : 'RMA'})`;
  }

  /** @internal */
  protected release(): void {
    this.space.transfers.wait();
    for (const handle of this.space.handles) handle.free();
  }
}
