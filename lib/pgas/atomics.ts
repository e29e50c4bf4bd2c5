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
type Update = 'sum' | 'replace';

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

  constructor(segment: Segment, window: Window<Uint8Array>, type: BasicType) {
    this.segment = segment;
    this.window = window;
    this.options = { type };
  }

  protected update(op: Update, value: Value, rank: number, index: number): Value {
    return this.window.fetchAndOp(value, rank, this.segment.byteOffsetOf(index), op, this.options);
  }

  fetchAdd(value: Value, rank: number, index: number): Value {
    return this.update('sum', value, rank, index);
  }

  exchange(value: Value, rank: number, index: number): Value {
    return this.update('replace', value, rank, index);
  }

  compareAndSwap(expected: Value, value: Value, rank: number, index: number): Value {
    return this.window.compareAndSwap(expected, value, rank, this.segment.byteOffsetOf(index), this.options);
  }

  signal(value: Value, rank: number, index: number): void {
    this.segment.sync();
    this.exchange(value, rank, index);
  }
}

/** For integers, where two swaps are quicker than any other call. Only an element that keeps changing needs a third. */
class SwappingAtomics extends MpiAtomics {
  /** By rank, the value that this rank last knew to be there, at whichever index. */
  private readonly guesses: Value[] = [];
  /** Makes a sum wrap around as an element does. */
  private readonly cell: TypedArray;
  private readonly zero: Value;

  constructor(segment: Segment, window: Window<Uint8Array>, type: BasicType) {
    super(segment, window, type);
    this.cell = type.array(1);
    this.zero = this.cell[0];
  }

  protected override update(op: Update, value: Value, rank: number, index: number): Value {
    const { cell } = this;
    for (let tries = 0; tries < 2; tries++) {
      const guess = this.guesses[rank] ?? this.zero;
      cell[0] = op === 'sum' ? (guess as number) + (value as number) : value;
      if (this.compareAndSwap(guess, cell[0], rank, index) === guess) return guess;
    }
    return super.update(op, value, rank, index);
  }

  override compareAndSwap(expected: Value, value: Value, rank: number, index: number): Value {
    const found = super.compareAndSwap(expected, value, rank, index);
    this.guesses[rank] = found === expected ? value : found;
    return found;
  }
}

/** The atomic calls for a segment of numbers. */
export function atomicsOf(segment: Segment, type: BasicType): SegmentAtomics {
  const { remote, spansHosts } = segment;
  const isFloat = type.kind === 'float';
  if (remote === undefined) return new (isFloat ? FloatAtomics : IntegerAtomics)(segment, type);
  const swapsQuickly = spansHosts && !isFloat && type.size >= 4 && isOpenMpi5WithoutRdma();
  return new (swapsQuickly ? SwappingAtomics : MpiAtomics)(segment, remote, type);
}
