// Atomic access to single numbers of a segment. The processor's atomics and MPI's do not exclude each other,
// so one segment uses only one kind: the processor's if all ranks can address it.
import type { BasicType } from '../datatype/basic.js';
import { writeNumber } from '../datatype/number-access.js';
import type { TypedArray } from '../datatype/typed-array.js';
import { KEEPS_ORDER } from '../window/memory-fence.js';
import { isOpenMpi5WithoutRdma } from '../window/open-mpi.js';
import type { Window } from '../window/window.js';
import type { Segment } from './segment.js';

type Value = number | bigint;

/** The atomic calls on one segment, with checked arguments. Each that returns a value returns the old one. */
export interface SegmentAtomics {
  fetchAdd(value: Value, rank: number, index: number): Value;
  exchange(value: Value, rank: number, index: number): Value;
  compareAndSwap(expected: Value, value: Value, rank: number, index: number): Value;
  /** An `exchange` that comes after this rank's earlier writes, and returns nothing. */
  signal(value: Value, rank: number, index: number): void;
}

class IntegerAtomics implements SegmentAtomics {
  private readonly segment: Segment<Int32Array>;
  private readonly type: BasicType;

  constructor(segment: Segment, type: BasicType) {
    this.segment = segment as Segment<Int32Array>;
    this.type = type;
  }

  fetchAdd(value: number, rank: number, index: number): Value {
    return Atomics.add(this.segment.direct(rank) as Int32Array, index, value);
  }

  exchange(value: number, rank: number, index: number): Value {
    return Atomics.exchange(this.segment.direct(rank) as Int32Array, index, value);
  }

  compareAndSwap(expected: number, value: number, rank: number, index: number): Value {
    return Atomics.compareExchange(this.segment.direct(rank) as Int32Array, index, expected, value);
  }

  signal(value: number, rank: number, index: number): void {
    const view = this.segment.direct(rank) as Int32Array;
    if (KEEPS_ORDER) writeNumber(view, index, this.type, value);
    else Atomics.store(view, index, value);
  }
}

/** `Atomics` has no floats, so these work on their bits. */
class FloatAtomics implements SegmentAtomics {
  private readonly segment: Segment<Float64Array>;
  private readonly Bits: Int32ArrayConstructor;
  private readonly views: Int32Array[] = [];
  private readonly float: Float64Array;
  private readonly bits: Int32Array;

  constructor(segment: Segment, type: BasicType) {
    this.segment = segment as Segment<Float64Array>;
    this.Bits = (type.size === 8 ? BigInt64Array : Int32Array) as Int32ArrayConstructor;
    this.float = type.array(1) as Float64Array;
    this.bits = new this.Bits(this.float.buffer);
  }

  private bitsOn(rank: number): Int32Array {
    if (this.views[rank] === undefined) {
      const { buffer, byteOffset, length } = this.segment.direct(rank) as TypedArray;
      this.views[rank] = new this.Bits(buffer, byteOffset, length);
    }
    return this.views[rank];
  }

  private encode(value: number): number {
    this.float[0] = value;
    return this.bits[0];
  }

  private decode(bits: number): number {
    this.bits[0] = bits;
    return this.float[0];
  }

  fetchAdd(value: number, rank: number, index: number): Value {
    const view = this.bitsOn(rank);
    for (let seen = view[index]; ; ) {
      const old = this.decode(seen);
      const found = Atomics.compareExchange(view, index, seen, this.encode(old + value));
      if (found === seen) return old;
      seen = found;
    }
  }

  exchange(value: number, rank: number, index: number): Value {
    return this.decode(Atomics.exchange(this.bitsOn(rank), index, this.encode(value)));
  }

  compareAndSwap(expected: number, value: number, rank: number, index: number): Value {
    return this.decode(
      Atomics.compareExchange(this.bitsOn(rank), index, this.encode(expected), this.encode(value)),
    );
  }

  signal(value: number, rank: number, index: number): void {
    Atomics.store(this.bitsOn(rank), index, this.encode(value));
  }
}

class MpiAtomics implements SegmentAtomics {
  private readonly segment: Segment;
  private readonly window: Window<Uint8Array>;
  private readonly options: { type: BasicType };
  /** By rank, where two swaps are quicker than one exchange. */
  private readonly lastSignals: Value[] | undefined;

  constructor(segment: Segment, window: Window<Uint8Array>, type: BasicType) {
    this.segment = segment;
    this.window = window;
    this.options = { type };
    const swapsQuickly = type.kind !== 'float' && type.size >= 4 && isOpenMpi5WithoutRdma();
    this.lastSignals = swapsQuickly && segment.spansHosts ? [] : undefined;
  }

  fetchAdd(value: Value, rank: number, index: number): Value {
    return this.window.fetchAndOp(value, rank, this.segment.byteOffsetOf(index), 'sum', this.options);
  }

  exchange(value: Value, rank: number, index: number): Value {
    return this.window.fetchAndOp(value, rank, this.segment.byteOffsetOf(index), 'replace', this.options);
  }

  compareAndSwap(expected: Value, value: Value, rank: number, index: number): Value {
    return this.window.compareAndSwap(expected, value, rank, this.segment.byteOffsetOf(index), this.options);
  }

  signal(value: Value, rank: number, index: number): void {
    this.segment.sync();
    if (!this.swaps(value, rank, index)) this.exchange(value, rank, index);
  }

  /** Tries to set an element by swaps: first for this rank's last signal to `rank`, then for what that finds. */
  private swaps(value: Value, rank: number, index: number): boolean {
    const { lastSignals } = this;
    if (lastSignals === undefined) return false;
    const guess = lastSignals[rank] ?? (typeof value === 'bigint' ? 0n : 0);
    lastSignals[rank] = value;
    const found = this.compareAndSwap(guess, value, rank, index);
    return found === guess || this.compareAndSwap(found, value, rank, index) === found;
  }
}

/** The atomic calls for a segment of numbers. */
export function atomicsOf(segment: Segment, type: BasicType): SegmentAtomics {
  if (segment.remote !== undefined) return new MpiAtomics(segment, segment.remote, type);
  return type.kind === 'float' ? new FloatAtomics(segment, type) : new IntegerAtomics(segment, type);
}
