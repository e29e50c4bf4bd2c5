import { createRequire } from 'node:module';
import { agree } from '../../comm/agree.js';
import type { Communicator } from '../../comm/communicator.js';
import { replaceFile } from '../replace.js';
import type { Triplets } from './triplets.js';

const ENTRIES_PER_PIECE = 2 ** 13;

/** The shortest text that reads back as `value`. */
function spell(value: number): string {
  if (Number.isFinite(value)) return Object.is(value, -0) ? '-0' : `${value}`;
  return value > 0 ? 'inf' : value < 0 ? '-inf' : 'nan';
}

function* linesOf({ rows, columns, values }: Triplets): Generator<string> {
  for (let at = 0; at < values.length; ) {
    let text = '';
    for (const end = Math.min(at + ENTRIES_PER_PIECE, values.length); at < end; at++) {
      text += `${rows[at] + 1} ${columns[at] + 1} ${spell(values[at])}\n`;
    }
    yield text;
  }
}

/** Gzip members that are laid end to end are one gzip file. */
function compress(text: string): Buffer {
  const zlib: typeof import('node:zlib') = createRequire(import.meta.url)('node:zlib');
  return zlib.gzipSync(text);
}

/** Collective on the private communicator `comm`. Writes all ranks' entries, `count` in all, in rank order. */
export function writeMatrixMarket(
  comm: Communicator,
  givenPath: unknown,
  [rows, columns]: readonly number[],
  count: number,
  entries: Triplets,
): void {
  replaceFile(comm, givenPath, (file, path) => {
    const encode = /\.gz$/i.test(path) ? compress : (text: string) => Buffer.from(text, 'latin1');
    // A rank learns where its text goes only when the lower ranks have made all of theirs.
    const pieces = agree(comm, () => {
      const header = `%%MatrixMarket matrix coordinate real general\n${rows} ${columns} ${count}\n`;
      return [...(comm.rank === 0 ? [encode(header)] : []), ...Array.from(linesOf(entries), encode)];
    });
    let offset = comm.exscan(
      pieces.reduce((sum, { length }) => sum + length, 0),
      'sum',
    );
    agree(comm, () => {
      for (const piece of pieces) {
        file.writeAt(piece, offset);
        offset += piece.length;
      }
    });
  });
}
