// The copies of one matrix, and which of them are current.
import type { TypedArray } from '../../datatype/typed-array.js';
import { bytesPerElement, newArray } from './arrays.js';
import { type Course, runNow, runSoon } from './course.js';
import type { Crew } from './crew.js';
import { type Allocation, AllocationDescriptor } from './descriptor.js';
import {
  areaOf,
  type Combine,
  intersect,
  isAxis,
  type Reduction,
  sameRange,
  type TileRange,
} from './range.js';
import { blocksOf, FAN, fill, type Held, replicate, withSubtotals } from './relay.js';
import { assemble, copyCommon, put } from './transfer.js';

/** A copy of part of a matrix on a worker. */
export interface Placement {
  readonly id: number;
  readonly range: TileRange;
  /** Whether it holds the matrix's present values, or an operand of them if they are still to be combined. */
  readonly current: boolean;
  readonly descriptor: AllocationDescriptor;
}

export interface Copy extends Placement {
  current: boolean;
  /** Whether it is one of several results that are combined element by element. */
  isOperand: boolean;
  readonly allocation: Allocation;
}

/** The host copy is current, or else `origin` is: tiles that cover the matrix once, or operands of `op`. */
export class Copies {
  /** By rank. */
  private readonly placed = new Map<number, Copy[]>();
  private origin: { copies: Copy[]; op?: Reduction } | undefined;
  /** Calls that are queued or under way. */
  pending = 0;

  constructor(
    readonly crew: Crew,
    readonly kind: string,
    readonly whole: TileRange,
    private host?: TypedArray,
  ) {}

  get all(): Copy[] {
    return [...this.placed.values()].flat();
  }

  get isHostCurrent(): boolean {
    return this.origin === undefined;
  }

  /** Takes over the block `id` of each worker in turn, as the only copies there are. */
  adopt(id: number, ranges: readonly TileRange[], combine: Combine): this {
    const op = isAxis(combine) || ranges.length === 1 ? undefined : combine;
    const copies = ranges.map((range, index) => this.add(index, range, combine, id));
    for (const copy of copies) copy.isOperand = op !== undefined;
    this.markCurrent(copies);
    this.origin = { copies, op };
    return this;
  }

  private add(index: number, range: TileRange, combine: Combine, blockId?: number): Copy {
    const { crew, kind } = this;
    const [rank, id] = [crew.workers[index], crew.newId()];
    const allocation: Allocation = { block: { rank, id: blockId ?? id, kind, length: areaOf(range) } };
    const descriptor = new AllocationDescriptor(crew, rank, allocation);
    descriptor.updateDistributedData({
      identifier: String(id),
      rows: range.rows,
      cols: range.cols,
      combine,
      index,
    });
    const copy = {
      id,
      range: Object.freeze(range),
      current: false,
      descriptor,
      isOperand: false,
      allocation,
    };
    allocation.owner = {
      assertIdle: () => this.assertIdle(),
      overwrite: (data, write) => this.overwrite(copy, data, write),
      evict: () => this.evict(copy),
    };
    this.placed.set(rank, [...(this.placed.get(rank) ?? []), copy]);
    return copy;
  }

  private markCurrent(copies: readonly Copy[]): void {
    for (const copy of copies) {
      copy.current = true;
      copy.descriptor.updateDistributedData({ placed: true });
    }
  }

  /** Makes sure that each worker in turn has a current copy of its range, and returns those copies. */
  async place(ranges: readonly TileRange[], combine: Combine): Promise<Copy[]> {
    const copies = ranges.map(
      (range, index) =>
        this.placed
          .get(this.crew.workers[index])
          ?.find((copy) => !copy.isOperand && sameRange(copy.range, range)) ??
        this.add(index, range, combine),
    );
    const stale = copies.filter(({ current }) => !current);
    if (stale.length > 0) await this.crew.betweenTasks(this.origin ? this.forward(stale) : this.send(stale));
    return copies;
  }

  private *send(copies: Copy[]): Course {
    const { crew } = this;
    const host = { data: this.host as TypedArray, range: this.whole };
    if (host.data.length !== areaOf(this.whole)) throw new TypeError("The matrix's data has been detached");
    const direct = areReplicas(copies) ? copies.slice(0, FAN) : copies;
    yield* crew.exposing(blocksOf(direct), function* (regionOf) {
      for (const { range, allocation } of direct) {
        const { block } = allocation;
        yield* put(crew.window, host, { region: regionOf(block), range, courier: crew.courierOf(block) });
        crew.dispatcher.counts.bytesSent += areaOf(range) * host.data.BYTES_PER_ELEMENT;
      }
    });
    yield* replicate(crew, copies, direct.length);
    this.markCurrent(copies);
  }

  /** Has the workers fill `copies` from each other. */
  private *forward(copies: Copy[]): Course {
    const { crew } = this;
    const { copies: sources, op } = this.origin as NonNullable<Copies['origin']>;
    // Replicas are copied from one, so that the tiles are collected only once.
    const direct = areReplicas(copies) ? copies.slice(0, 1) : copies;
    yield* withSubtotals(crew, sources, this.whole, op, (tiles) =>
      fill(crew, direct, ({ range }) => touching(tiles, range), op),
    );
    if (direct !== copies) {
      this.markCurrent(direct);
      this.origin = { copies: direct };
      yield* replicate(crew, copies, 1);
    }
    this.markCurrent(copies);
  }

  private *collect(data: TypedArray, range: TileRange): Course {
    const { crew, kind } = this;
    const { copies, op } = this.origin as NonNullable<Copies['origin']>;
    yield* withSubtotals(crew, touching(copies, range), range, op, function* (sources) {
      yield* crew.exposing(blocksOf(sources), (regionOf) => {
        const remotes = sources.map(({ allocation, range }) => ({
          region: regionOf(allocation.block),
          courier: crew.courierOf(allocation.block),
          range,
        }));
        return assemble(crew.window, { data, range }, remotes, op);
      });
      crew.dispatcher.counts.bytesReceived +=
        areaOf(range) * bytesPerElement(kind) * (op ? sources.length : 1);
    });
  }

  private *refreshHost(): Course {
    if (this.isHostCurrent) return;
    this.host ??= newArray(this.kind, areaOf(this.whole));
    yield* this.collect(this.host, this.whole);
    this.origin = undefined;
  }

  /** A new array with the present values of `range`. Reading all of them makes the host copy current. */
  async read(range: TileRange): Promise<TypedArray> {
    const data = newArray(this.kind, areaOf(range));
    if (!this.isHostCurrent && !sameRange(range, this.whole))
      await this.crew.betweenTasks(this.collect(data, range));
    else await runSoon(copyCommon({ data: await this.currentHost(), range: this.whole }, { data, range }));
    return data;
  }

  async currentHost(): Promise<TypedArray> {
    if (!this.isHostCurrent) await this.crew.betweenTasks(this.refreshHost());
    if (this.host?.length !== areaOf(this.whole)) throw new TypeError("The matrix's data has been detached");
    return this.host;
  }

  /** Leaves only `writers` current, which cover the matrix; or without them, only the host copy. */
  outdate(writers?: Copy[], op?: Reduction): void {
    for (const copy of this.all) copy.current = false;
    if (writers) this.markCurrent(writers);
    this.origin = writers && { copies: writers, op };
  }

  private assertIdle(): void {
    if (this.pending > 0)
      throw new TypeError('This matrix is in use: await its calls before using a descriptor');
  }

  private overwrite(copy: Copy, data: TypedArray, write: () => void): void {
    this.assertIdle();
    if (this.origin?.copies.includes(copy)) {
      this.outdate(this.origin.copies, this.origin.op);
      write();
      return;
    }
    // The other tiles of this one's split may be stale, so the host copy takes the write too.
    runNow(this.refreshHost());
    for (const other of this.all) if (intersect(other.range, copy.range)) other.current = false;
    runNow(copyCommon({ data, range: copy.range }, { data: this.host as TypedArray, range: this.whole }));
    write();
    copy.isOperand = false;
    this.markCurrent([copy]);
  }

  private evict(copy: Copy): void {
    this.assertIdle();
    this.crew.dispatcher.assertOpen();
    if (this.origin?.copies.includes(copy)) runNow(this.refreshHost());
    const { rank } = copy.descriptor;
    this.placed.set(rank, this.placed.get(rank)?.filter((other) => other !== copy) ?? []);
    copy.allocation.owner = undefined;
  }

  /** Releases the workers' memory, and lets go of the host copy. */
  release(): void {
    for (const { allocation } of this.all) {
      allocation.isFreed = true;
      this.crew.tell(allocation.block.rank, 'drop', allocation.block.id);
    }
    this.placed.clear();
    this.host = undefined;
  }
}

const areReplicas = ([first, second]: readonly Copy[]) => second && sameRange(first.range, second.range);
const touching = (copies: readonly Held[], range: TileRange) =>
  copies.filter((copy) => intersect(copy.range, range));
