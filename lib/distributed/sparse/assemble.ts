// From entries in any order and on any rank to each rank's rows.
import { isTypedArray } from 'node:util/types';
import { kernels } from '../../binding/kernels.js';
import { types } from '../../datatype/index.js';
import { allocateTriplets, MAX_EXTENT, type Triplets } from '../../file/matrix-market/triplets.js';
import { checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import { exchangeCounts } from '../exchange/counts.js';
import { runsOf } from '../exchange/indexed.js';
import { ExchangePlan } from '../exchange/plan.js';
import type { Region } from '../layout/region.js';
import type { Team } from '../team.js';
import { temporary } from '../temporary.js';

/** Compressed sparse rows: the entries of row `i` are those from `offsets[i]` up to `offsets[i + 1]`. */
export interface Csr {
  readonly offsets: Int32Array;
  readonly columns: Int32Array;
  readonly values: Float64Array;
}

/** Longer rows are not sorted by insertion. */
const SHORT_ROW = 48;

function checkList(list: unknown, name: string, length?: number): ArrayLike<unknown> {
  if (!Array.isArray(list) && !isTypedArray(list)) throw invalid(name, 'an array or a typed array', list);
  if (length === undefined || list.length === length) return list;
  throw outOfRange(`the length of ${name}`, `${length}, one for each row index,`, list.length);
}

function copyIndices(list: ArrayLike<unknown>, name: string, extent: number, into: Int32Array): void {
  for (let i = 0; i < into.length; i++) {
    const given = list[i];
    const index = typeof given === 'bigint' ? Number(given) : given;
    const isValid = typeof index === 'number' && (index | 0) === index && index >= 0 && index < extent;
    into[i] = isValid ? index : checkInteger(index, `${name}[${i}]`, 0, extent - 1);
  }
}

/** A checked copy of the user's entries. */
export function checkTriplets(shape: readonly number[], is: unknown, js: unknown, values: unknown): Triplets {
  const rows = checkList(is, 'rows');
  const columns = checkList(js, 'columns', rows.length);
  const numbers = checkList(values, 'values', rows.length);
  const triplets = allocateTriplets(checkInteger(rows.length, 'the number of entries', 0, MAX_EXTENT));
  copyIndices(rows, 'rows', shape[0], triplets.rows);
  copyIndices(columns, 'columns', shape[1], triplets.columns);
  for (let i = 0; i < rows.length; i++) {
    const value = numbers[i];
    if (typeof value !== 'number') throw invalid(`values[${i}]`, 'a number', value);
    triplets.values[i] = value;
  }
  return triplets;
}

function temporaryTriplets(count: number): Triplets {
  const [rows, columns] = [temporary(types.int32, count), temporary(types.int32, count)];
  return { rows, columns, values: temporary(types.float64, count) };
}

const sum = (counts: Float64Array) => counts.reduce((a, b) => a + b, 0);

function countByOwner({ rows }: Triplets, { partition }: Region, counts: Float64Array): void {
  for (let i = 0; i < rows.length; i++) counts[partition.owner(rows[i])]++;
}

function packForOthers(
  { rows, columns, values }: Triplets,
  region: Region,
  next: Float64Array,
  into: Triplets,
) {
  const { partition, rank } = region;
  for (let i = 0; i < rows.length; i++) {
    const owner = partition.owner(rows[i]);
    if (owner === rank) continue;
    const at = next[owner]++;
    into.rows[at] = rows[i];
    into.columns[at] = columns[i];
    into.values[at] = values[i];
  }
}

/** Sends entries to the owners of their rows. Returns `parts` between what lower and higher ranks sent. */
function route(team: Team, region: Region, parts: readonly Triplets[]): Triplets[] {
  const sent = new Float64Array(team.size);
  for (const part of parts) countByOwner(part, region, sent);
  const received = exchangeCounts(team, sent);
  const [outgoing, incoming] = team.agreeOn(() => {
    checkInteger(sum(received), 'the number of entries on one rank', 0, MAX_EXTENT);
    sent[team.rank] = received[team.rank] = 0;
    return [temporaryTriplets(sum(sent)), temporaryTriplets(sum(received))];
  });
  const next = new Float64Array(team.size);
  for (let rank = 1; rank < team.size; rank++) next[rank] = next[rank - 1] + sent[rank - 1];
  if (outgoing.rows.length > 0) for (const part of parts) packForOthers(part, region, next, outgoing);

  const plan = new ExchangePlan(team, runsOf(sent), runsOf(received));
  plan.run(types.int32, outgoing.rows, incoming.rows);
  plan.run(types.int32, outgoing.columns, incoming.columns);
  plan.run(types.float64, outgoing.values, incoming.values);
  const range = (start: number, end?: number) => ({
    rows: incoming.rows.subarray(start, end),
    columns: incoming.columns.subarray(start, end),
    values: incoming.values.subarray(start, end),
  });
  const fromLower = sum(received.subarray(0, team.rank));
  return [range(0, fromLower), ...parts, range(fromLower)];
}

function countByRow({ rows }: Triplets, firstRow: number, counts: Int32Array): void {
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i] - firstRow;
    if (row >= 0 && row < counts.length) counts[row]++;
  }
}

function placeByRow(
  { rows, columns, values }: Triplets,
  firstRow: number,
  next: Int32Array,
  into: Csr,
): void {
  const { columns: toColumns, values: toValues } = into;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i] - firstRow;
    if (row < 0 || row >= next.length) continue;
    const at = next[row]++;
    toColumns[at] = columns[i];
    toValues[at] = values[i];
  }
}

/** A stable counting sort of the entries that lie in this rank's rows. */
function groupByRow(parts: readonly Triplets[], region: Region): Csr {
  const firstRow = region.indexOf(0);
  const offsets = temporary(types.int32, region.count + 1);
  // Each row's cursor ends where the next row starts.
  const next = offsets.subarray(1);
  for (const part of parts) countByRow(part, firstRow, next);
  let total = 0;
  for (let row = 0; row < next.length; row++) {
    const count = next[row];
    next[row] = total;
    total += count;
  }
  const csr = { offsets, columns: temporary(types.int32, total), values: temporary(types.float64, total) };
  for (const part of parts) placeByRow(part, firstRow, next, csr);
  return csr;
}

function sortLongRow({ columns, values }: Csr, start: number, end: number): void {
  let sorted = start + 1;
  while (sorted < end && columns[sorted - 1] <= columns[sorted]) sorted++;
  if (sorted === end) return;
  const count = end - start;
  const [keys, payload] = [columns.subarray(start, end), values.subarray(start, end)];
  kernels.sortKeys(keys, new Int32Array(count), payload, new Float64Array(count));
}

/** Sorts each row by column and adds up entries of one column, in the order in which they came. */
function sortRows(csr: Csr): Csr {
  const { offsets, columns, values } = csr;
  let kept = 0;
  for (let row = 1, start = 0; row < offsets.length; row++) {
    const end = offsets[row];
    if (end - start > SHORT_ROW) sortLongRow(csr, start, end);
    for (const first = kept; start < end; start++) {
      const column = columns[start];
      const value = values[start];
      let at = kept;
      while (at > first && columns[at - 1] > column) at--;
      if (at > first && columns[at - 1] === column) values[at - 1] += value;
      else {
        for (let to = kept++; to > at; to--) {
          columns[to] = columns[to - 1];
          values[to] = values[to - 1];
        }
        columns[at] = column;
        values[at] = value;
      }
    }
    offsets[row] = kept;
  }
  return { offsets, columns: columns.subarray(0, kept), values: values.subarray(0, kept) };
}

/** This rank's rows of `region`, sorted and with global columns. A step of a collective call. */
export function assemble(team: Team, region: Region, parts: readonly Triplets[]): Csr {
  const arrived = route(team, region, parts);
  return team.agreeOn(() => sortRows(groupByRow(arrived, region)));
}
