import { agree } from '../../comm/agree.js';
import type { Communicator } from '../../comm/communicator.js';
import { blocksBetween, blocksOf, lineNumberAt, nextLine } from '../lines/blocks.js';
import { openShares } from '../lines/lines.js';
import { malformed, type TextFile } from '../lines/text-file.js';
import { EntryParser } from './entries.js';
import { Flaw, type Header, readHeader } from './header.js';
import { allocateTriplets, firstTriplets, type Triplets } from './triplets.js';

/** The entries of the block at `position`. */
interface Batch {
  readonly position: number;
  entries: Triplets;
}

export interface MatrixContent {
  readonly shape: [number, number];
  /** The entries that this rank has read, of any rows, with their mirror images. */
  readonly parts: Triplets[];
  /** Throws if the matrix's number of distinct entries shows a fault in the file. Local, and alike on all ranks. */
  checkNonzeros(nonzeros: number): void;
}

/** The error for a file that lists `count` entries, which is not what its header says. */
function miscount(file: TextFile, header: Header, count: number): Error {
  const problem = `expected ${header.entries} entries, as the header says, but found ${count}`;
  if (count < header.entries)
    return malformed(file.path, `${problem}; is it truncated?`, lineNumberAt(file, Infinity));
  const parser = new EntryParser(header);
  let left = header.entries;
  let surplus = Infinity;
  for (const { bytes, position } of blocksBetween(file, header.bodyStart)) {
    const inBlock = parser.parse({ bytes, position }).values.length;
    if (inBlock <= left) left -= inBlock;
    else {
      for (let at = 0; left >= 0; at = nextLine(bytes, at)) {
        surplus = position + at;
        left -= parser.parse({ bytes: bytes.subarray(at, nextLine(bytes, at)), position: surplus }).values
          .length;
      }
      break;
    }
  }
  return malformed(file.path, problem, lineNumberAt(file, surplus));
}

/** Gives an array's values their rows and columns, and drops the zeros. Collective. */
function placeValues(comm: Communicator, batches: Batch[], { rows: height, mirror }: Header): void {
  const mine = Float64Array.from(
    batches.flatMap(({ position, entries }) => [position, entries.values.length]),
  );
  const all = comm.allgatherv(mine).data;
  const order = Array.from({ length: all.length / 2 }, (_, i) => 2 * i).sort((a, b) => all[a] - all[b]);
  // Values come column by column; with symmetry, only those of the lower triangle.
  const topOf = (column: number) => (mirror === 0 ? 0 : mirror > 0 ? column : column + 1);
  let [row, column, next] = [topOf(0), 0, 0];
  const advance = (steps: number) => {
    for (row += steps; row >= height && topOf(column) < height; ) row += topOf(++column) - height;
  };
  for (const at of order) {
    const batch = batches[next];
    if (batch?.position !== all[at]) {
      advance(all[at + 1]);
      continue;
    }
    const { rows, columns, values } = batch.entries;
    let kept = 0;
    for (let i = 0; i < values.length; i++, advance(1)) {
      if (values[i] === 0) continue;
      rows[kept] = row;
      columns[kept] = column;
      values[kept++] = values[i];
    }
    batch.entries = firstTriplets(batch.entries, kept);
    next++;
  }
}

/** The mirror images of the entries off the diagonal. Adds to `tally`: entries below, above, and all. */
function mirrored({ rows, columns, values }: Triplets, factor: number, tally: Float64Array): Triplets {
  const images = allocateTriplets(values.length);
  let count = 0;
  for (let i = 0; i < values.length; i++) {
    if (rows[i] === columns[i]) continue;
    tally[+(rows[i] < columns[i])]++;
    images.rows[count] = columns[i];
    images.columns[count] = rows[i];
    images.values[count++] = factor * values[i];
  }
  tally[2] += values.length + count;
  return firstTriplets(images, count);
}

/** Collective on the private communicator `comm`. Each rank parses its own part of a Matrix Market file. */
export function readMatrixMarket(comm: Communicator, path: unknown): MatrixContent {
  const { files, shares } = openShares(comm, [path]);
  const [file] = files;
  const header = comm.objects.bcast(agree(comm, () => comm.rank === 0 && readHeader(file))) as Header;

  const batches: Batch[] = [];
  const flaw = agree(comm, () => {
    const parser = new EntryParser(header);
    try {
      for (const share of shares) {
        for (const block of blocksOf(share)) {
          const entries = parser.parse(block);
          if (entries.values.length > 0) batches.push({ position: block.position, entries });
        }
      }
    } catch (error) {
      if (error instanceof Flaw) return error;
      throw error;
    }
  });
  const firstFlaw = comm.allreduce(flaw?.position ?? Infinity, 'min');
  const count = comm.allreduce(
    batches.reduce((sum, { entries }) => sum + entries.values.length, 0),
    'sum',
  );
  agree(comm, () => {
    if (flaw?.position === firstFlaw) throw malformed(file.path, flaw.message, lineNumberAt(file, firstFlaw));
    if (firstFlaw === Infinity && count !== header.entries && comm.rank === 0)
      throw miscount(file, header, count);
  });

  if (header.isArray) placeValues(comm, batches, header);
  const tally = new Float64Array(3);
  const parts = agree(comm, () =>
    batches.flatMap(({ entries }) =>
      header.mirror ? [entries, mirrored(entries, header.mirror, tally)] : entries,
    ),
  );
  const [below, above, expanded] = comm.allreduce(tally, 'sum');
  return {
    shape: [header.rows, header.columns],
    parts,
    checkNonzeros(nonzeros) {
      if (below === 0 || above === 0 || nonzeros === expanded) return;
      const problem =
        "it repeats entries and has some on both sides of the diagonal; list one triangle, or say 'general'";
      throw malformed(file.path, `the banner declares a symmetry, but ${problem}`, 1);
    },
  };
}
