import type { TypedArray } from '../../datatype/typed-array.js';
import { checkBoolean, checkFunction, invalid } from '../../runtime/arguments.js';
import { Handle } from '../../runtime/handle.js';
import { checkOptions } from '../../runtime/options.js';
import { isThenable } from '../../runtime/scope.js';
import type { Copies, Placement } from './copies.js';
import { type Axis, checkRange, splitEvenly, type TileRange } from './range.js';
import type { Matrix } from './tile.js';

/** The options of `byRows` and `byCols`. */
export interface SplitOptions {
  /** Gives tasks the workers' memory itself, not a copy. The `compute` then counts as a write to the matrix. */
  inPlace?: boolean;
}

/** A matrix as an argument of `compute`, with the way to cut it into tiles. No call is collective. */
export class Split<A extends TypedArray = TypedArray> {
  /** The matrix that is cut. */
  readonly matrix: PlacedMatrix<A>;
  /** What the tiles divide; undefined if each is the whole matrix. */
  readonly axis: Axis | undefined;
  /** Whether tasks get the placements themselves, and not copies. */
  readonly inPlace: boolean;

  /** @internal */
  constructor(matrix: PlacedMatrix<A>, axis?: Axis, options?: SplitOptions) {
    matrix.assertUsable();
    this.matrix = matrix;
    this.axis = axis;
    this.inPlace = checkBoolean(checkOptions(options, 'inPlace').inPlace ?? false, 'inPlace');
  }

  /** The range of each worker in turn. `count` is how many replicas there are. @internal */
  ranges(count: number): TileRange[] {
    const { whole } = this.matrix.copies;
    return this.axis ? splitEvenly(whole, this.axis, count) : Array.from({ length: count }, () => whole);
  }

  /** Sends the tiles that are missing or stale now, rather than at the next `compute`. */
  async place(): Promise<void> {
    const { copies } = this.matrix;
    const ranges = this.ranges(copies.crew.workers.length);
    await PlacedMatrix.inTurn([this.matrix], () => copies.place(ranges, this.axis ?? 'rows'));
  }
}

/**
 * A matrix with a copy on rank 0 and any number on the workers. Its calls take effect in the order they are
 * made. No call is collective.
 */
export class PlacedMatrix<A extends TypedArray = Float64Array> extends Handle {
  /** The number of rows. */
  readonly rows: number;
  /** The number of columns. */
  readonly cols: number;
  /** Keeps a matrix or its split from being sent as plain data, which would leave out the elements. @internal */
  readonly onlyAsAnArgumentOfCompute = Symbol('pass a split as an argument of compute');
  readonly #copies: Copies;
  /** Ends with the last call that was made. */
  #last: Promise<void> = Promise.resolve();
  #isBeingWritten = false;

  /** @internal */
  constructor(copies: Copies) {
    super();
    this.rows = copies.whole.rows;
    this.cols = copies.whole.cols;
    this.#copies = copies;
  }

  /** @internal */
  get copies(): Copies {
    return this.#copies;
  }

  /** Runs `call` after the earlier calls on `matrices`, and before their later ones. @internal */
  static async inTurn<T>(matrices: readonly PlacedMatrix<TypedArray>[], call: () => Promise<T>): Promise<T> {
    for (const matrix of matrices) {
      matrix.assertUsable();
      // From inside the write's function, it would wait for itself.
      if (matrix.#isBeingWritten) throw new TypeError('This matrix is being written: await the write first');
    }
    const { dispatcher } = matrices[0].#copies.crew;
    const earlier = matrices.map((matrix) => matrix.#last);
    let end!: () => void;
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    for (const matrix of matrices) {
      matrix.#last = ended;
      matrix.#copies.pending++;
    }
    dispatcher.hold();
    try {
      await Promise.all(earlier);
      return await call();
    } finally {
      for (const matrix of matrices) if (--matrix.#copies.pending === 0 && matrix.freed) matrix.release();
      end();
      dispatcher.letGo();
    }
  }

  /** @internal */
  assertUsable(): void {
    this.assertLive();
    this.#copies.crew.dispatcher.assertOpen();
  }

  /** The copies on the workers, as they are now. */
  get placements(): Placement[] {
    return this.#copies.all.map(({ id, range, current, descriptor }) => ({ id, range, current, descriptor }));
  }

  /** Whether the copy on rank 0 holds the present values. */
  get hostCurrent(): boolean {
    return !this.freed && this.#copies.isHostCurrent;
  }

  /** Even bands of rows, one a worker. The first workers take the remainder; those with no row get no tile. */
  byRows(options?: SplitOptions): Split<A> {
    return new Split(this, 'rows', options);
  }

  /** The same for columns. */
  byCols(options?: SplitOptions): Split<A> {
    return new Split(this, 'cols', options);
  }

  /** The whole matrix on each worker that runs the task. */
  whole(): Split<A> {
    return new Split(this);
  }

  /** A copy of the matrix, or of a range of it. What the range leaves out reaches to the edges. */
  async read(range?: Partial<TileRange> | { range: Partial<TileRange> }): Promise<Matrix<A>> {
    const given =
      'range' in Object(range) ? checkOptions(range as { range: TileRange }, 'range').range : range;
    const part = checkRange(given as TileRange, this.#copies.whole);
    const data = await PlacedMatrix.inTurn([this], () => this.#copies.read(part));
    return { data: data as A, rows: part.rows, cols: part.cols };
  }

  /** Has `change`, which may be async, change the host copy. All other copies become stale, even if it throws. */
  async write(change: (data: A) => unknown): Promise<void> {
    checkFunction(change, 'change');
    await PlacedMatrix.inTurn([this], async () => {
      const data = await this.#copies.currentHost();
      this.#copies.outdate();
      this.#isBeingWritten = true;
      try {
        let outcome = change(data as A);
        if (isThenable(outcome)) outcome = await outcome;
        // What `map` or `toSorted` makes would be lost.
        if (ArrayBuffer.isView(outcome) && outcome.buffer !== data.buffer)
          throw invalid(
            'the result of change',
            'nothing, once data is changed in place (as by data.set),',
            outcome,
          );
      } finally {
        this.#isBeingWritten = false;
      }
    });
  }

  /** Calls that were made earlier still end, and the last of them releases the memory. @internal */
  protected release(): void {
    if (this.#copies.pending === 0) this.#copies.release();
  }
}
