import { windows } from '../binding/windows.js';
import type { Communicator } from '../comm/communicator.js';
import { Group } from '../comm/group.js';
import { BasicType } from '../datatype/basic.js';
import { checkInteger, outOfRange } from '../runtime/arguments.js';
import { Attributes } from '../runtime/attributes.js';
import type { ErrorHandler } from '../runtime/error-scope.js';
import { MpiError } from '../runtime/errors.js';
import { checkInfo, checkName, type Info, type InfoOption, readInfo, withInfo } from '../runtime/info.js';
import {
  type Allocation,
  allocate,
  create,
  createDynamic,
  elementsRegion,
  type Flavor,
} from './allocation.js';
import { Atomic } from './atomic.js';
import type { DynamicExposure } from './dynamic.js';
import { type Elements, type ElementType, elementsIn } from './elements.js';
import type { AttachedRegion } from './target.js';

/** Live windows whose Fortran handle has been asked for. */
const exported = new Map<number, Window>();

/** Memory that the other ranks of a communicator can read and write without this rank's code taking part. */
export class Window<A extends Elements = Elements> extends Atomic<A> {
  /** This rank's memory. Where the library allocated it, `free()` empties it and every view of it. */
  readonly local: A;
  readonly type: ElementType<A>;
  /** Which call made the window. */
  readonly flavor: Flavor;
  /** The bytes in `local`. */
  readonly byteLength: number;
  /** The bytes that an offset counts in. */
  readonly displacementUnit: number;
  /** Values that libraries keep on this window. */
  readonly attributes: Attributes = new Attributes(this);
  /** The address of `local`. @internal */
  readonly base: bigint;
  readonly #neighbors = new Map<number, A>();
  readonly #regions = new Map<unknown, AttachedRegion>();
  #hints: Info;
  #name = '';
  #fortran: number | undefined;

  private constructor(comm: Communicator, allocation: Allocation) {
    super(comm, allocation);
    this.local = allocation.local as A;
    this.type = allocation.type as ElementType<A>;
    this.flavor = allocation.flavor;
    this.displacementUnit = this.type.extent;
    this.byteLength = allocation.lengths[this.rank] * this.displacementUnit;
    this.base = allocation.base;
    this.#hints = allocation.info;
  }

  /** Collective. A window of `length` zeroed elements. Lengths may differ by rank, and may be zero. */
  static allocate<A extends Elements>(
    comm: Communicator,
    type: ElementType<A>,
    length: number,
    options?: InfoOption,
  ): Window<A> {
    return new Window(comm, allocate(comm, 'allocate', type, length, options));
  }

  /** Collective. An `allocate` for ranks on one host, which can reach each other's memory by `sharedQuery`. */
  static allocateShared<A extends Elements>(
    comm: Communicator,
    type: ElementType<A>,
    length: number,
    options?: InfoOption,
  ): Window<A> {
    return new Window(comm, allocate(comm, 'shared', type, length, options));
  }

  /** Collective. A window over `array`, which is held until every rank has freed the window. */
  static create<A extends Elements>(comm: Communicator, array: A, options?: InfoOption): Window<A> {
    return new Window(comm, create(comm, array, options));
  }

  /** Collective. A window to which each rank can `attach` memory at any time. */
  static dynamic(comm: Communicator, options?: InfoOption): Window<Uint8Array> {
    return new Window(comm, createDynamic(comm, options));
  }

  /** The window whose `toFortran()` gave `id`. Others are refused, as their sizes and epochs are unknown. Local. */
  static fromFortran(id: number): Window {
    const window = exported.get(checkInteger(id, 'id', -(2 ** 31), 2 ** 31 - 1));
    if (window === undefined) throw outOfRange('id', "the result of a live window's toFortran()", id);
    return window;
  }

  /** The integer by which other native code in this process can use the window, until `free()`. Local. */
  toFortran(): number {
    this.#fortran = windows.winToFortran(this.exposure.id);
    exported.set(this.#fortran, this as unknown as Window);
    return this.#fortran;
  }

  /** The processes of the window, in rank order. */
  get group(): Group {
    return Group.of(this.exposure.community.comm.context);
  }

  /** What MPI's tools call this window: at most 63 bytes. */
  get name(): string {
    return this.#name;
  }

  set name(name: string) {
    windows.winSetName(this.exposure.id, checkName(name));
    this.#name = name;
  }

  /** The hints that were given, and those that MPI reports. Setting adds to them, and is collective. */
  get info(): Info {
    return { ...readInfo(windows.winGetInfo(this.exposure.id)), ...this.#hints };
  }

  set info(info: NonNullable<InfoOption['info']>) {
    this.assertLive();
    const hints = checkInfo(info);
    const { exposure } = this;
    if (Object.keys(hints).length > 0)
      exposure.guard(() => withInfo(hints, (id) => windows.winSetInfo(exposure.id, id)));
    this.#hints = { ...this.#hints, ...hints };
  }

  /** What an `MpiError` of this window does. */
  get errorHandler(): ErrorHandler<Window<A>> {
    return this.exposure.handler as ErrorHandler<Window<A>>;
  }

  set errorHandler(handler: ErrorHandler<Window<A>>) {
    this.exposure.setHandler(handler, this);
  }

  /** The number of elements in the window of `rank`. Not collective. */
  lengthOf(rank: number): number {
    return this.targets.lengthOf(this.checkRank(rank));
  }

  #requireFlavor(call: string, flavor: Flavor, maker: string): void {
    if (this.flavor === flavor) return;
    throw this.exposure.handle(
      new MpiError('MPI_ERR_RMA_FLAVOR', `${call} needs a window from Window.${maker}`),
    );
  }

  /** The memory of `rank` in a shared window, as an array. `free()` empties it. Not collective. */
  sharedQuery(rank: number): A {
    const { loans } = this.exposure;
    this.#requireFlavor('sharedQuery', 'shared', 'allocateShared');
    if (this.checkRank(rank) === this.rank) return this.local;
    let array = this.#neighbors.get(rank);
    if (array === undefined) {
      const length = this.lengthOf(rank);
      const address = windows.winSharedQuery(this.exposure.id, rank);
      array = elementsIn(this.type, loans.lend(address, length * this.displacementUnit), 0, length);
      this.#neighbors.set(rank, array);
    }
    return array;
  }

  /** Exposes `array` in a dynamic window, and returns what other ranks need to reach it. Not collective. */
  attach(array: Elements): AttachedRegion {
    this.#requireFlavor('attach', 'dynamic', 'dynamic');
    const region = elementsRegion(array);
    const exposure = this.exposure as DynamicExposure;
    const byteLength = region.count * region.type.extent;
    const address = BigInt(byteLength === 0 ? 0 : exposure.attach(region));
    const type = region.type instanceof BasicType ? { type: region.type.name } : {};
    const attached = Object.freeze({ address, byteLength, rank: this.rank, ...type });
    this.#regions.set(array, attached);
    return attached;
  }

  /** Ends the exposure of `array`. Operations that begin later throw at their origin. Not collective. */
  detach(array: Elements): void {
    const exposure = this.exposure as DynamicExposure;
    const attached = this.#regions.get(array);
    if (attached === undefined) throw outOfRange('array', 'an array that has been attached', array);
    if (attached.byteLength > 0) exposure.detach(Number(attached.address));
    this.#regions.delete(array);
  }

  /** @internal */
  protected override release(): void {
    if (this.#fortran !== undefined) exported.delete(this.#fortran);
    try {
      this.attributes.clear();
    } finally {
      this.#regions.clear();
      super.release();
    }
  }
}
