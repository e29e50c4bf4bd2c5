import type { TypedArray } from '../../datatype/typed-array.js';
import { checkBoolean, checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import { Handle } from '../../runtime/handle.js';
import { checkOptions } from '../../runtime/options.js';
import { bytesPerElement, checkArray, newArray, viewAs } from './arrays.js';
import { type Course, runNow } from './course.js';
import type { Crew } from './crew.js';
import type { Block } from './depot.js';
import { type Combine, checkCombine, wholeRange } from './range.js';
import { assemble, put } from './transfer.js';

/** What an allocation holds. */
export interface DistributedData {
  /** Names the allocation within its pool. */
  readonly identifier: string;
  readonly rows: number;
  readonly cols: number;
  /** How it makes up a matrix with the other tiles. */
  readonly combine: Combine;
  /** Whether data has been put there. */
  readonly placed: boolean;
  /** Which tile it is. */
  readonly index: number;
}

/** A matrix's hold on an allocation, by which it learns of direct calls. */
export interface Owner {
  /** Throws unless the matrix is at rest. */
  assertIdle(): void;
  /** Runs `write`, which replaces all the elements with `data`. */
  overwrite(data: TypedArray, write: () => void): void;
  /** Called before the allocation is given up. */
  evict(): void;
}

/** Memory on a worker. Clones of a descriptor share it. */
export interface Allocation {
  readonly block: Block;
  owner?: Owner;
  isFreed?: boolean;
}

const byteLengthOf = ({ kind, length }: Block): number => length * bytesPerElement(kind);

/**
 * Says where memory lies, and allocates, writes and reads it. The calls block until the worker is between tasks.
 * None is collective.
 */
export class AllocationDescriptor extends Handle {
  /** The kind of memory. */
  readonly type = 'mpi';
  /** Where the memory lies: the worker's rank, as text. */
  readonly location: string;
  /** The worker. */
  readonly rank: number;
  readonly #crew: Crew;
  #data: DistributedData = Object.freeze({
    identifier: '',
    rows: 0,
    cols: 0,
    combine: 'rows',
    placed: false,
    index: 0,
  });
  #allocation: Allocation | undefined;
  #isBorrowed = false;

  /** @internal */
  constructor(crew: Crew, rank: number, allocation?: Allocation) {
    super();
    this.location = String(rank);
    this.rank = rank;
    this.#crew = crew;
    this.#allocation = allocation;
  }

  /** What the allocation holds. */
  get distributedData(): DistributedData {
    return this.#data;
  }

  /** Replaces the given fields of `distributedData`. Moves nothing. */
  updateDistributedData(data: Partial<DistributedData>): void {
    if (typeof data !== 'object' || data === null) throw invalid('data', 'an object', data);
    const { identifier, rows, cols, combine, placed, index } = { ...this.#data, ...data };
    if (typeof identifier !== 'string') throw invalid('identifier', 'a string', identifier);
    this.#data = Object.freeze({
      identifier,
      rows: checkInteger(rows, 'rows'),
      cols: checkInteger(cols, 'cols'),
      combine: checkCombine(combine),
      placed: checkBoolean(placed, 'placed'),
      index: checkInteger(index, 'index'),
    });
  }

  /** Whether `other` has the same type and location. */
  equals(other: unknown): boolean {
    return (
      other instanceof AllocationDescriptor && other.type === this.type && other.location === this.location
    );
  }

  /** An equal descriptor with its own `distributedData`. It shares this one's allocation until it creates one. */
  clone(): AllocationDescriptor {
    this.assertLive();
    const clone = new AllocationDescriptor(this.#crew, this.rank, this.#allocation);
    clone.#data = this.#data;
    clone.#isBorrowed = true;
    return clone;
  }

  /** Allocates `byteLength` bytes on the worker, in place of any earlier allocation. They are always zeroed. */
  createAllocation(byteLength: number, options?: { zero?: boolean }): void {
    checkBoolean(checkOptions(options, 'zero').zero ?? false, 'zero');
    const length = checkInteger(byteLength, 'byteLength');
    this.assertLive();
    const crew = this.#crew;
    crew.dispatcher.assertOpen();
    const block = { rank: this.rank, id: crew.newId(), kind: 'Uint8Array', length, needsZeros: true };
    if (!this.#isBorrowed) this.#allocation?.owner?.evict();
    runNow(crew.exposing([block], function* (): Course {}));
    this.release();
    this.#allocation = { block };
    this.#isBorrowed = false;
    this.updateDistributedData({ identifier: String(block.id), placed: false });
  }

  /** A copy of the allocation: in the matrix's kind of array for a placement, else as bytes. */
  getData(): TypedArray {
    const { block } = this.#live();
    const data = newArray(block.kind, block.length);
    this.transferFrom(data);
    return data;
  }

  /** Copies `source` to the start of the allocation. On a placement, this is a write to the matrix. */
  transferTo(source: TypedArray): void {
    const { block, owner } = this.#live();
    const data = this.#elements(source, 'source', block, owner !== undefined);
    const { window, dispatcher } = this.#crew;
    const range = wholeRange(1, data.length);
    const write = () =>
      runNow(
        this.#crew.exposing([block], (regionOf) =>
          put(window, { data, range }, { region: regionOf(block), range }),
        ),
      );
    if (owner) owner.overwrite(data, write);
    else write();
    dispatcher.counts.bytesSent += data.byteLength;
    this.updateDistributedData({ placed: true });
  }

  /** Fills `destination` from the start of the allocation, and returns it. */
  transferFrom<A extends TypedArray>(destination: A): A {
    const { block, owner } = this.#live();
    const data = this.#elements(destination, 'destination', block, false);
    const { window, dispatcher } = this.#crew;
    const range = wholeRange(1, data.length);
    owner?.assertIdle();
    runNow(
      this.#crew.exposing([block], (regionOf) =>
        assemble(window, { data, range }, [{ region: regionOf(block), range }]),
      ),
    );
    dispatcher.counts.bytesReceived += data.byteLength;
    return destination;
  }

  #live(): Allocation {
    this.assertLive();
    this.#crew.dispatcher.assertOpen();
    if (this.#allocation === undefined)
      throw new TypeError('This descriptor has no allocation: call createAllocation');
    if (this.#allocation.isFreed) throw new TypeError("This descriptor's allocation has been freed");
    return this.#allocation;
  }

  /** `array` as elements of the block. Bytes go with any kind. */
  #elements(array: TypedArray, name: string, block: Block, mustFill: boolean): TypedArray {
    const kind = checkArray(array, name);
    if (![kind, block.kind].includes('Uint8Array') && kind !== block.kind)
      throw invalid(name, `a ${block.kind} or bytes`, array);
    const [given, room, unit] = [array.byteLength, byteLengthOf(block), bytesPerElement(block.kind)];
    if (given > room || (mustFill && given < room))
      throw outOfRange(
        `the byteLength of ${name}`,
        `${mustFill ? 'the' : 'at most the'} allocation's ${room}`,
        given,
      );
    if (given % unit !== 0 || array.byteOffset % unit !== 0)
      throw new RangeError(`Expected whole, aligned elements of ${unit} bytes for ${name}`);
    return viewAs(block.kind, array);
  }

  /** Releases the allocation, unless it is another descriptor's. A matrix first saves what only it holds. */
  override free(): void {
    if (!this.#isBorrowed && !this.#allocation?.isFreed) this.#allocation?.owner?.evict();
    super.free();
  }

  /** @internal */
  protected release(): void {
    const allocation = this.#allocation;
    if (allocation === undefined || this.#isBorrowed || allocation.isFreed) return;
    allocation.isFreed = true;
    this.#crew.tell(this.rank, 'drop', allocation.block.id);
  }
}
