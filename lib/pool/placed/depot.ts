// The memory that one worker holds for rank 0. Its public methods are the commands that rank 0 can give.
import type { Communicator } from '../../comm/communicator.js';
import { WORTH_HUGE_PAGES } from '../../datatype/allocation.js';
import type { TypedArray } from '../../datatype/typed-array.js';
import { discard } from '../../distributed/temporary.js';
import type { AttachedRegion } from '../../window/target.js';
import type { Window } from '../../window/window.js';
import { Tag } from '../link.js';
import { bytesPerElement, newArray, viewAs } from './arrays.js';
import { runNow } from './course.js';
import { describeFile, type FileShape, readRows } from './npy.js';
import type { Reduction, TileRange } from './range.js';
import { assemble, type Remote } from './transfer.js';

/** An allocation, which its worker makes when it first hears of it. */
export interface Block {
  readonly rank: number;
  readonly id: number;
  readonly kind: string;
  readonly length: number;
  /** Whether it may be read before all of it has been written. */
  readonly needsZeros?: boolean;
}

export const ELEMENTS = { tag: Tag.elements };

export class Depot {
  readonly arrays = new Map<number, TypedArray>();
  /** While set, no task may start. */
  paused: Promise<void> | undefined;
  /** Transfers under way. Until they end, the worker stays inside MPI, where other ranks can reach its memory. */
  attending = 0;
  private proceed: (() => void) | undefined;
  /** Attached only during transfers, because Open MPI limits a window to a few dozen regions. */
  private readonly attached = new Map<TypedArray, AttachedRegion>();
  private readonly lent = new WeakSet<TypedArray>();
  /** A dropped block, without its pages. A new array of that size would set off a full garbage collection. */
  private spare: TypedArray | undefined;

  constructor(
    private readonly comm: Communicator,
    readonly window: Window<Uint8Array>,
  ) {}

  /** An array with any contents, for a copy that will overwrite them. */
  take(kind: string, length: number): TypedArray {
    const { spare } = this;
    if (spare?.byteLength !== length * bytesPerElement(kind)) return newArray(kind, length);
    this.spare = undefined;
    return viewAs(kind, spare);
  }

  /** The block `id` itself, for a task, which may keep it. */
  lend(id: number): TypedArray {
    const array = this.arrays.get(id) as TypedArray;
    this.lent.add(array);
    return array;
  }

  pause(): void {
    this.paused = new Promise((resolve) => {
      this.proceed = resolve;
    });
  }

  resume(): void {
    this.paused = undefined;
    this.proceed?.();
  }

  /** Begins a transfer, and returns where the blocks are. `leave` must follow, even if this throws. */
  expose(blocks: readonly Block[]): AttachedRegion[] {
    this.attending++;
    const regions = blocks.map(({ id, kind, length, needsZeros }) => {
      const array = this.arrays.get(id) ?? (needsZeros ? newArray(kind, length) : this.take(kind, length));
      const region = this.attached.get(array) ?? this.window.attach(array);
      this.arrays.set(id, array);
      this.attached.set(array, region);
      return region;
    });
    this.window.sync();
    return regions;
  }

  leave(): void {
    this.window.sync();
    if (--this.attending > 0) return;
    for (const array of this.attached.keys()) this.window.detach(array);
    this.attached.clear();
  }

  /** Receives `length` elements from rank 0 into the block `id`, or sends them to it. */
  carry(call: 'put' | 'get', id: number, offset: number, length: number): void {
    const elements = (this.arrays.get(id) as TypedArray).subarray(offset, offset + length);
    if (call === 'put') this.comm.recv(elements, 0, ELEMENTS);
    else this.comm.send(elements, 0, ELEMENTS);
  }

  /** Fills the block `id`, which holds `range`, from other workers' memory. */
  fetch(id: number, range: TileRange, sources: readonly Remote[], op: Reduction | undefined): void {
    runNow(assemble(this.window, { data: this.arrays.get(id) as TypedArray, range }, sources, op));
  }

  describe(path: string, type: string | undefined): FileShape {
    return describeFile(path, type);
  }

  load(id: number, path: string, type: string | undefined, shape: FileShape, range: TileRange): void {
    this.arrays.set(id, readRows(path, type, shape, range));
  }

  drop(id: number): void {
    const array = this.arrays.get(id);
    this.arrays.delete(id);
    if (array === undefined || this.lent.has(array)) return;
    discard(array);
    if (array.byteLength >= WORTH_HUGE_PAGES) this.spare = array;
  }

  close(): void {
    for (const id of this.arrays.keys()) this.drop(id);
    this.spare = undefined;
    this.window.free();
  }
}
