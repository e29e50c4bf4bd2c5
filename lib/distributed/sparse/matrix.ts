import type { Communicator } from '../../comm/communicator.js';
import { types } from '../../datatype/index.js';
import { readMatrixMarket } from '../../file/matrix-market/reader.js';
import { MAX_EXTENT, type Triplets } from '../../file/matrix-market/triplets.js';
import { writeMatrixMarket } from '../../file/matrix-market/writer.js';
import { checkIntegers, invalid } from '../../runtime/arguments.js';
import { Handle } from '../../runtime/handle.js';
import { checkOptions } from '../../runtime/options.js';
import type { AnyElements } from '../elements.js';
import type { Indices } from '../exchange/locate.js';
import { Distribution } from '../layout/distribution.js';
import { Region } from '../layout/region.js';
import { StoredView } from '../stored-view.js';
import { Team } from '../team.js';
import type { DistributedVector } from '../vector.js';
import type { View } from '../view.js';
import { assemble, type Csr, checkTriplets } from './assemble.js';
import { checkOperand, liesOn, Scratch } from './operands.js';
import { SplitRows } from './split-rows.js';

/** The rows `start` up to `end` of a matrix. Row `start + i` has the entries from `offsets[i]` up to `offsets[i + 1]`. */
export interface LocalRows extends Csr {
  readonly start: number;
  readonly end: number;
}

/** A matrix of float64 entries, which do not change. Each rank holds one balanced range of its rows. */
export class SparseMatrix extends Handle {
  /** The numbers of rows and of columns. */
  readonly shape: readonly [number, number];
  /** The number of stored entries on all ranks, which includes zeros that were given. */
  readonly nonzeros: number;
  /** @internal */
  readonly team: Team;
  /** Where products lie. @internal */
  readonly rowRegion: Region;
  readonly #columnRegion: Region;
  readonly #id: number;
  #rows: SplitRows | undefined;
  #local: LocalRows | undefined;

  /** Ends a collective call. */
  private constructor(team: Team, [height, width]: readonly number[], parts: readonly Triplets[]) {
    super();
    this.team = team;
    this.shape = Object.freeze([height, width] as const);
    this.rowRegion = Region.block(height, team);
    this.#columnRegion = Region.block(width, team);
    this.#id = team.nextSerial();
    const csr = assemble(team, this.rowRegion, parts);
    this.nonzeros = team.meet(csr.values.length);
    this.#rows = new SplitRows(team, csr, this.#columnRegion);
  }

  /**
   * The matrix with `values[k]` in row `rows[k]` and column `columns[k]`, counted from 0. Any rank may give
   * entries of any row. Entries for one place are added up. Collective.
   */
  static fromTriplets(
    comm: Communicator,
    shape: readonly [number, number],
    rows: Indices,
    columns: Indices,
    values: ArrayLike<number>,
  ): SparseMatrix {
    const team = Team.of(comm);
    const { extents, triplets } = team.enter('fromTriplets', () => {
      const extents = checkIntegers(shape, 'shape', 2, MAX_EXTENT);
      for (const extent of extents) team.expectAlike(extent);
      return { extents, triplets: checkTriplets(extents, rows, columns, values) };
    });
    return new SparseMatrix(team, extents, [triplets]);
  }

  /** Reads a Matrix Market file, which may be compressed with gzip. Symmetric files are expanded. Collective. */
  static async load(comm: Communicator, path: string | URL): Promise<SparseMatrix> {
    const team = Team.of(comm);
    team.enter('SparseMatrix.load', () => {});
    const { shape, parts, checkNonzeros } = readMatrixMarket(team.comm, path);
    const matrix = new SparseMatrix(team, shape, parts);
    checkNonzeros(matrix.nonzeros);
    return matrix;
  }

  /** The communicator that the matrix was created on. */
  get comm(): Communicator {
    return this.team.userComm;
  }

  /** How the rows, and so the elements of a product, are dealt to the ranks. */
  get rowDistribution(): Distribution {
    return Distribution.block();
  }

  /** A copy of this rank's rows, sorted by their global columns. It is made once. Local. */
  get local(): LocalRows {
    const start = this.rowRegion.indexOf(0);
    this.assertLive();
    this.#local ??= Object.freeze({ start, end: start + this.rowRegion.count, ...this.rows.joined() });
    return this.#local;
  }

  /** @internal */
  get rows(): SplitRows {
    this.assertLive();
    return this.#rows as SplitRows;
  }

  /** Makes this an operand of the collective call that is being checked. @internal */
  claim(): SplitRows {
    this.team.expectAlike(this.#id);
    return this.rows;
  }

  /** The product with `x`, which is any view of numbers, in `out` or else in a new vector. Collective. */
  multiply(x: View<AnyElements>, options?: { out?: undefined }): DistributedVector;
  multiply<Out extends StoredView<AnyElements>>(x: View<AnyElements>, options: { out: Out }): Out;
  multiply(x: View<AnyElements>, options?: { out?: StoredView<AnyElements> }): unknown {
    const { team, rowRegion } = this;
    const { rows, out, readsDirectly, writesDirectly } = team.enter('multiply', () => {
      const { out } = checkOptions(options, 'out');
      checkOperand(team, x, 'x', this.shape[1]);
      if (out !== undefined) {
        if (!(out instanceof StoredView)) throw invalid('out', 'a vector or a slice of one', out);
        checkOperand(team, out, 'out', this.shape[0]);
      }
      team.expectAlike(+!out);
      const readsDirectly = liesOn(x, this.#columnRegion);
      return { rows: this.claim(), out, readsDirectly, writesDirectly: out !== x && liesOn(out, rowRegion) };
    });
    return Scratch.during(team, (scratch) => {
      const input = readsDirectly ? (x as DistributedVector) : scratch.vector(x.length).assign(x);
      const output = writesDirectly ? (out as DistributedVector) : scratch.vector(rowRegion.length);
      rows.multiply(input.local, output.local);
      team.touch(output.store);
      team.synchronize();
      return writesDirectly ? out : out ? out.assign(output) : scratch.keep(output);
    });
  }

  /** The diagonal of a square matrix, as a new vector. Collective. */
  diagonal(): DistributedVector {
    const { team } = this;
    const rows = team.enter('diagonal', () => this.claimSquare('the matrix'));
    return Scratch.during(team, (scratch) => {
      const diagonal = scratch.vector(this.shape[0]);
      team.touch(diagonal.store);
      team.leave(() => rows.diagonal(diagonal.local));
      return scratch.keep(diagonal);
    });
  }

  /** Like `claim`. @internal */
  claimSquare(name: string): SplitRows {
    const [height, width] = this.shape;
    if (height === width) return this.claim();
    throw new RangeError(`Expected a square shape for ${name} but received ${height} × ${width}`);
  }

  /** The transpose, as a new matrix. Collective. */
  transpose(): SparseMatrix {
    const { rows, columns, values } = this.#triplets('transpose');
    return new SparseMatrix(this.team, this.shape.toReversed(), [{ rows: columns, columns: rows, values }]);
  }

  /**
   * Writes a Matrix Market file that holds every value exactly, with gzip if the name ends in `.gz`. The file
   * replaces `path` only once it is complete. Collective.
   */
  async save(path: string | URL): Promise<void> {
    writeMatrixMarket(this.team.comm, path, this.shape, this.nonzeros, this.#triplets('save'));
  }

  /** Starts the collective call `name`, which works on a copy of this rank's entries. */
  #triplets(name: string): Triplets {
    return this.team.enter(name, () => {
      const { offsets, columns, values } = this.claim().joined();
      const rows = types.int32.array(values.length);
      for (let i = 0, at = 0, row = this.rowRegion.indexOf(0); at < rows.length; i++, row++) {
        for (const end = offsets[i + 1]; at < end; at++) rows[at] = row;
      }
      return { rows, columns, values };
    });
  }

  /** @internal */
  protected override freedError(): Error {
    return new TypeError('This SparseMatrix has been freed');
  }

  /** @internal */
  protected release(): void {
    this.#rows = this.#local = undefined;
  }
}
