import { kernels } from '../../binding/kernels.js';
import { sparseKernels } from '../../binding/sparse.js';
import { types } from '../../datatype/index.js';
import { poll } from '../../runtime/progress.js';
import { IndexList } from '../exchange/indexed.js';
import { ExchangePlan } from '../exchange/plan.js';
import { RunsByRank } from '../exchange/selection.js';
import { StandingExchange } from '../exchange/standing.js';
import { DenseStorage, type Region } from '../layout/region.js';
import type { Team } from '../team.js';
import { temporary } from '../temporary.js';
import type { Csr } from './assemble.js';
import { originOf, type PackedRows, packRows, SECTION, valuesByRow } from './packed-rows.js';

/** The entries whose columns other ranks own. Only rows that have some are listed, in `rows`. */
interface HaloPart extends Csr {
  readonly rows: Int32Array;
}

/** Moves the entries outside the `count` columns from `first` on out of `csr`, whose columns become local. */
function split(csr: Csr, first: number, count: number): { own: PackedRows; halo: HaloPart } {
  const { offsets, columns, values } = csr;
  let foreign = 0;
  for (let at = 0; at < columns.length; at++) foreign += +((columns[at] - first) >>> 0 >= count);
  const haloRows = new Int32Array(Math.min(foreign, offsets.length - 1));
  const haloOffsets = new Int32Array(haloRows.length + 1);
  const haloColumns = temporary(types.int32, foreign + 1);
  const haloValues = temporary(types.float64, foreign + 1);
  let kept = 0;
  let moved = 0;
  let listed = 0;
  for (let row = 1, at = 0; row < offsets.length; row++) {
    for (const end = offsets[row]; at < end; at++) {
      // Both sides get each entry and one keeps it, as a branch here is often mispredicted.
      const column = columns[at];
      const value = values[at];
      const isOwn = +((column - first) >>> 0 < count);
      columns[kept] = column - first;
      values[kept] = value;
      haloColumns[moved] = column;
      haloValues[moved] = value;
      kept += isOwn;
      moved += 1 - isOwn;
    }
    offsets[row] = kept;
    if (moved === haloOffsets[listed]) continue;
    haloRows[listed++] = row - 1;
    haloOffsets[listed] = moved;
  }
  return {
    own: packRows({ offsets, columns: columns.subarray(0, kept), values: values.subarray(0, kept) }),
    halo: {
      rows: haloRows.slice(0, listed),
      offsets: haloOffsets.slice(0, listed + 1),
      columns: haloColumns.subarray(0, foreign),
      values: haloValues.subarray(0, foreign),
    },
  };
}

/** Needs no sort, but room for every column. */
function renumberByTable(columns: Int32Array, width: number): Int32Array {
  const places = temporary(types.int32, width);
  for (let i = 0; i < columns.length; i++) places[columns[i]] = 1;
  const distinct = temporary(types.int32, Math.min(width, columns.length));
  let count = 0;
  for (let column = 0; column < width; column++) {
    if (places[column] === 0) continue;
    places[column] = count;
    distinct[count++] = column;
  }
  for (let i = 0; i < columns.length; i++) columns[i] = places[columns[i]];
  return distinct.slice(0, count);
}

/** Returns the distinct `columns` in order, and replaces each by its place among those. */
function renumber(columns: Int32Array, width: number): Int32Array {
  const { length } = columns;
  if (width <= 4 * length) return renumberByTable(columns, width);
  const sorted = columns.slice();
  const places = temporary(types.float64, length);
  for (let i = 0; i < length; i++) places[i] = i;
  if (length > 1)
    kernels.sortKeys(sorted, temporary(types.int32, length), places, temporary(types.float64, length));
  let distinct = 0;
  for (let i = 0; i < length; i++) {
    if (distinct === 0 || sorted[i] !== sorted[distinct - 1]) sorted[distinct++] = sorted[i];
    columns[places[i]] = distinct - 1;
  }
  return sorted.slice(0, distinct);
}

/** One rank's rows, as a part that needs only its own elements of a vector and a part that needs a halo. */
export class SplitRows {
  readonly #own: PackedRows;
  readonly #halo: HaloPart;
  readonly #firstColumn: number;
  readonly #width: number;
  /** The global index of each halo element, and its value in the current product. */
  readonly #haloIndices: Int32Array;
  readonly #haloElements: Float64Array;
  readonly #exchange: StandingExchange;

  /** Takes over `csr`. `columns` says where the vectors lie that the matrix multiplies. Collective. */
  constructor(team: Team, csr: Csr, columns: Region) {
    this.#firstColumn = columns.indexOf(0);
    this.#width = columns.count;
    const { own, halo, indices, elements, list } = team.agreeOn(() => {
      const parts = split(csr, this.#firstColumn, columns.count);
      const indices = renumber(parts.halo.columns, columns.length);
      const list = new IndexList(team, indices, {
        partition: columns.partition,
        storage: new DenseStorage(0),
      });
      return { ...parts, indices, elements: new Float64Array(indices.length), list };
    });
    this.#own = own;
    this.#halo = halo;
    this.#haloIndices = indices;
    this.#haloElements = elements;
    // The indices ascend, so each rank's elements can arrive in place.
    const { sends, receives } = list.plan();
    const arrivals = new RunsByRank();
    let filled = 0;
    for (const { rank, selection } of receives) {
      arrivals.add(rank, filled, selection.count);
      filled += selection.count;
    }
    const plan = new ExchangePlan(team, sends, arrivals.transfers());
    this.#exchange = new StandingExchange(plan, types.float64, elements, false);
  }

  /**
   * Sets this rank's part of y = A·x, while the halo travels. Returns this rank's part of `weights`·y, if given.
   * Every rank calls it; it is no barrier.
   */
  multiply(x: Float64Array, y: Float64Array, weights?: Float64Array): number {
    const { offsets, columns, values, bands } = this.#own;
    const height = offsets.length - 1;
    let dot = 0;
    this.#exchange.pack(x).start();
    for (let start = 0; start < height; start += SECTION) {
      // Large messages move only while their sender is in MPI.
      if (start > 0) poll();
      const end = Math.min(start + SECTION, height);
      dot += sparseKernels.multiplyRows(
        start,
        end,
        offsets,
        columns,
        values,
        this.#width,
        x,
        y,
        weights,
        bands,
      );
    }
    this.#exchange.finish();
    return dot + this.#addHalo(y, weights);
  }

  #addHalo(y: Float64Array, weights: Float64Array | undefined): number {
    const { rows, offsets, columns, values } = this.#halo;
    const x = this.#haloElements;
    if (rows.length === 0) return 0;
    return sparseKernels.multiplyRows(
      0,
      rows.length,
      offsets,
      columns,
      values,
      x.length,
      x,
      y,
      weights,
      undefined,
      rows,
    );
  }

  /** This rank's part of the diagonal of a square matrix. */
  diagonal(into: Float64Array): Float64Array {
    const { offsets, columns } = this.#own;
    const values = valuesByRow(this.#own);
    for (let row = 0; row < into.length; row++) {
      let at = offsets[row];
      const end = offsets[row + 1];
      const wanted = row - originOf(this.#own, row);
      while (at < end && columns[at] < wanted) at++;
      into[row] = at < end && columns[at] === wanted ? values[at] : 0;
    }
    return into;
  }

  /** A copy of both parts as one, sorted and with global columns. */
  joined(): Csr {
    const [own, halo, indices, first] = [this.#own, this.#halo, this.#haloIndices, this.#firstColumn];
    const ownValues = valuesByRow(own);
    const offsets = new Int32Array(own.offsets.length);
    const columns = temporary(types.int32, own.values.length + halo.values.length);
    const values = temporary(types.float64, columns.length);
    for (
      let row = 0, listed = 0, mine = 0, theirs = 0, to = 0;
      row < offsets.length - 1;
      offsets[++row] = to
    ) {
      const origin = first + originOf(own, row);
      const ownEnd = own.offsets[row + 1];
      const haloEnd =
        listed < halo.rows.length && halo.rows[listed] === row ? halo.offsets[++listed] : theirs;
      for (; mine < ownEnd || theirs < haloEnd; to++) {
        const isHalo = theirs < haloEnd && (mine === ownEnd || indices[halo.columns[theirs]] < first);
        columns[to] = isHalo ? indices[halo.columns[theirs]] : origin + own.columns[mine];
        values[to] = isHalo ? halo.values[theirs++] : ownValues[mine++];
      }
    }
    return { offsets, columns, values };
  }
}
