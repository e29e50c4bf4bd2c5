import { BasicType } from '../datatype/basic.js';
import type { Datatype } from '../datatype/datatype.js';
import { type CopyLoop, copyLoopOf } from '../datatype/number-access.js';
import { copy } from '../datatype/pack.js';
import { type MpiBuffer, type Region, regionOf, writableRegionOf } from '../datatype/region.js';
import { lengthOf, type TypedArray } from '../datatype/typed-array.js';
import { badNumber } from '../runtime/arguments.js';
import { type Elements, type ElementType, elementsIn, Loans } from '../window/elements.js';
import { KEEPS_ORDER, memoryFence } from '../window/memory-fence.js';
import { sameNumbers } from '../window/target.js';
import type { Window } from '../window/window.js';
import type { Chunk, Joined } from './chunk.js';

/** The buffers of all live segments. */
export const pinned = new WeakSet<object>();

/** Looked up once: on arrays of many kinds, each lookup is slow. */
const setElements = Float64Array.prototype.set;

/** Up to this length a loop copies faster than a view can be made. */
const SHORT_COPY = 16;

/**
 * One array on every rank, in the heap. This is the one place that chooses between direct memory and RMA.
 * Callers check the ranks; everything else is checked here.
 */
export class Segment<A extends Elements = Elements> {
  /** This rank's array, in a buffer of its own that `free()` detaches. */
  readonly local: A;
  readonly type: ElementType<A>;
  /** The window for ranks whose memory this rank cannot address, in which offsets are `byteOffsetOf`'s. */
  readonly remote: Window<Uint8Array> | undefined;
  /** Whether some rank is on another host. */
  readonly spansHosts: boolean;
  private readonly chunk: Chunk;
  private readonly rank: number;
  private readonly offset: number;
  private readonly lengths: number | Float64Array;
  private readonly retire: () => void;
  private readonly loans = new Loans();
  private readonly copyShort: CopyLoop | undefined;
  /** By rank; null where RMA is needed. It starts as the kind of array that V8 would make of it. */
  private readonly views = new Array<A | null | undefined>(1).fill(undefined);

  constructor(
    chunk: Chunk,
    offset: number,
    type: ElementType<A>,
    rank: number,
    lengths: number | Float64Array,
    retire: () => void,
    isZeroed: boolean,
  ) {
    this.chunk = chunk;
    this.rank = rank;
    this.remote = chunk.remote;
    this.spansHosts = chunk.remote?.exposure.community.isOneHost === false;
    this.offset = offset;
    this.type = type;
    this.copyShort = type instanceof BasicType ? copyLoopOf(type) : undefined;
    this.lengths = lengths;
    this.retire = retire;
    const length = this.lengthOf(rank);
    const bytes = length * type.extent;
    const buffer = this.loans.lend(chunk.claim(offset, bytes, isZeroed), bytes);
    pinned.add(buffer);
    this.local = elementsIn(type, buffer, 0, length);
  }

  /** Whether every rank can address every other's array. Alike on all ranks. */
  get isAllDirect(): boolean {
    return this.remote === undefined;
  }

  /** The length of the array of `rank`. */
  lengthOf(rank: number): number {
    return typeof this.lengths === 'number' ? this.lengths : this.lengths[rank];
  }

  /** Where element `index` lies in `remote`. */
  byteOffsetOf(index: number): number {
    return this.offset + index * this.type.extent;
  }

  /** The array of `rank`, if this rank can address it. Never hand it to users: `free()` does not empty it. */
  direct(rank: number): A | undefined {
    const view = this.views[rank];
    return (view === undefined ? this.map(rank) : view) ?? undefined;
  }

  private map(rank: number): A | null {
    const bytes = this.chunk.bytesOf(rank);
    const view =
      bytes === undefined ? null : elementsIn(this.type, bytes.buffer, this.offset, this.lengthOf(rank));
    this.views[rank] = view;
    return view;
  }

  /** Like `direct`, for all ranks' arrays at once; `starts` are in bytes. Alike on all ranks. */
  joined(): Joined | undefined {
    const joined = this.chunk.joined();
    return joined && { buffer: joined.buffer, starts: joined.starts.map((start) => start + this.offset) };
  }

  /** Checks that `region`, the argument `name`, fits at `offset` on `rank`, and returns how many elements it fills. */
  measure(region: Region, name: string, rank: number, offset: unknown): number {
    const { count } = region;
    const fits =
      Number.isInteger(offset) &&
      (offset as number) >= 0 &&
      (offset as number) + count <= this.lengthOf(rank);
    return fits && region.type === this.type ? count : this.measureOther(region, name, rank, offset);
  }

  private measureOther(region: Region, name: string, rank: number, offset: unknown): number {
    const type: Datatype = this.type;
    const count = region.type === type ? region.count : (region.count * region.type.size) / type.size;
    if (region.type !== type && !(sameNumbers(type, region.type) && Number.isInteger(count))) {
      throw new TypeError(`Expected ${type.name} elements for ${name} but received ${region.type.name}`);
    }
    const last = this.lengthOf(rank) - count;
    if (Number.isInteger(offset) && (offset as number) >= 0 && (offset as number) <= last) return count;
    if (last < 0)
      throw new RangeError(`Expected at most ${last + count} elements for ${name} but received ${count}`);
    throw badNumber(
      'offset',
      `an integer from 0 to ${last}, so that the ${count} elements of ${name} fit,`,
      offset,
    );
  }

  /** Copies `src` to `offset` on `rank`. Complete at the target on return. */
  put(src: MpiBuffer, rank: number, offset: number): void {
    if (this.putDirectly(src, rank, offset)) return;
    const remote = this.remote as Window;
    remote.put(src, rank, this.byteOffsetOf(offset), this.layoutFor(src));
    remote.flush(rank);
  }

  /** Copies from `offset` on `rank` into `dst`. */
  get(dst: MpiBuffer, rank: number, offset: number): void {
    if (this.getDirectly(dst, rank, offset)) return;
    const remote = this.remote as Window;
    remote.get(dst, rank, this.byteOffsetOf(offset), this.layoutFor(dst));
    remote.flushLocal(rank);
  }

  /** How elements lie in `remote`. */
  get layout(): { targetType: Datatype } {
    return { targetType: this.type };
  }

  /** The same for a call with `buf`, which may say all of that by itself. */
  layoutFor(buf: MpiBuffer): { targetType: Datatype } | undefined {
    return ArrayBuffer.isView(buf) && this.type instanceof BasicType ? undefined : this.layout;
  }

  /** Checks a put, and does it if that needs no RMA. */
  putDirectly(src: MpiBuffer, rank: number, offset: number): boolean {
    const region = regionOf(src, 'src');
    const count = this.measure(region, 'src', rank, offset);
    const view = this.direct(rank);
    if (view === undefined) return false;
    if (
      (region.isPlain && region.type === this.type) ||
      (region.source === region.view && this.type instanceof BasicType)
    )
      this.copyNumbers(region.view, 0, view as TypedArray, offset, count, rank);
    else copy(src, view.subarray(offset, offset + count));
    return true;
  }

  /** Checks a get, and does it if that needs no RMA. */
  getDirectly(dst: MpiBuffer, rank: number, offset: number): boolean {
    const region = writableRegionOf(dst, 'dst');
    const count = this.measure(region, 'dst', rank, offset);
    const view = this.direct(rank);
    if (view === undefined) return false;
    if (region.source !== region.view || !(this.type instanceof BasicType))
      copy(view.subarray(offset, offset + count), dst);
    else this.copyNumbers(view as TypedArray, offset, region.view, 0, count, rank);
    return true;
  }

  private copyNumbers(
    from: TypedArray,
    start: number,
    to: TypedArray,
    at: number,
    count: number,
    rank: number,
  ): void {
    // Only this rank's own array can overlap a user's buffer.
    if (count <= SHORT_COPY && rank !== this.rank && this.copyShort !== undefined)
      this.copyShort(from, start, to, at, count);
    else
      setElements.call(
        to,
        (lengthOf(from) === count ? from : from.subarray(start, start + count)) as Float64Array,
        at,
      );
  }

  /** Orders this rank's direct access against one-sided access. No barrier. */
  sync(): void {
    if (this.remote !== undefined) this.chunk.sync();
  }

  /** After this rank has seen a signal, makes what was written before it visible. */
  acquire(): void {
    if (this.remote !== undefined) this.chunk.sync();
    else if (!KEEPS_ORDER) memoryFence();
  }

  /** Empties `local`. The space is reused once every rank has freed it; this waits for none of them. */
  free(): void {
    pinned.delete(this.local.buffer);
    this.loans.recall(this.retire);
  }
}
