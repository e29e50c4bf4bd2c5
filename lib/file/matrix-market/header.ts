import { inspect } from 'node:util';
import { blocksBetween, nextLine } from '../lines/blocks.js';
import { isText } from '../lines/lines.js';
import { MAX_INFLATION, malformed, type TextFile } from '../lines/text-file.js';
import { MAX_EXTENT } from './triplets.js';

export interface Header {
  readonly isArray: boolean;
  readonly field: 'real' | 'integer' | 'pattern';
  /** The factor from an entry to its mirror image: 1 if symmetric, -1 if skew, 0 if there is none. */
  readonly mirror: number;
  readonly rows: number;
  readonly columns: number;
  /** How many entries the file says it lists. */
  readonly entries: number;
  /** The position of the line after the sizes. */
  readonly bodyStart: number;
}

type Banner = Pick<Header, 'isArray' | 'field' | 'mirror'>;

/** What is wrong with the text at `position`. */
export class Flaw extends Error {
  constructor(
    message: string,
    public position = 0,
  ) {
    super(message);
  }
}

export const unexpected = (expected: string, found: string): Flaw =>
  new Flaw(`expected ${expected} but found ${found ? inspect(found, { maxStringLength: 60 }) : 'nothing'}`);

const FORMATS = { coordinate: false, array: true };
const FIELDS = {
  real: 'real',
  double: 'real',
  integer: 'integer',
  'unsigned-integer': 'integer',
  pattern: 'pattern',
} as const;
const MIRRORS = { general: 0, symmetric: 1, 'skew-symmetric': -1, hermitian: 1 };

function choose<T>(choices: Record<string, T>, name: string, word = ''): T {
  if (Object.hasOwn(choices, word)) return choices[word];
  throw unexpected(`a ${name} (${Object.keys(choices).join(', ')})`, word);
}

function parseBanner(line: string): Banner {
  const words = /^%%?\s*matrixmarket\s+matrix\s+(.*)$/.exec(line.toLowerCase())?.[1].split(/\s+/);
  if (!words) throw unexpected("a banner such as '%%MatrixMarket matrix coordinate real general'", line);
  if (words[1] === 'complex') throw new Flaw('the matrix is complex, and a SparseMatrix holds real numbers');
  const isArray = choose(FORMATS, 'format', words[0]);
  const field = choose(FIELDS, 'field', words[1]);
  if (isArray && field === 'pattern') throw new Flaw('a pattern needs the coordinate format, not array');
  return { isArray, field, mirror: choose(MIRRORS, 'symmetry', words[2]) };
}

function parseSizes(line: string, banner: Banner, file: TextFile, bodyStart: number): Header {
  const { isArray, field, mirror } = banner;
  const words = line.split('%', 1)[0].trim().split(/\s+/, 4);
  if (words.length !== (isArray ? 2 : 3) || !words.every((word) => /^\+?\d+$/.test(word))) {
    throw unexpected(`the numbers of ${isArray ? 'rows and columns' : 'rows, columns and entries'}`, line);
  }
  const [rows, columns, listed] = words.map(Number);
  if (Math.max(rows, columns) > MAX_EXTENT) throw unexpected(`at most ${MAX_EXTENT} rows and columns`, line);
  if (mirror && rows !== columns) throw unexpected('a square shape, which symmetry needs,', line);
  const entries = listed ?? (mirror ? (rows * (rows + mirror)) / 2 : rows * columns);
  // Each number takes a digit and a separator, but for the last.
  const entryBytes = isArray ? 2 : field === 'pattern' ? 4 : 6;
  const room = Math.floor((file.size * (file.isGzip ? MAX_INFLATION : 1) - bodyStart + 1) / entryBytes);
  if (entries > room) {
    throw new Flaw(
      `the header claims ${entries} entries but the file can hold at most ${room}; is it truncated?`,
    );
  }
  return { ...banner, rows, columns, entries, bodyStart };
}

/** Reads the banner and the sizes. Local. */
export function readHeader(file: TextFile): Header {
  let banner: Banner | undefined;
  let number = 0;
  try {
    for (const { bytes, position } of blocksBetween(file, 0)) {
      for (let start = 0, end = 0; start < bytes.length; start = end) {
        end = nextLine(bytes, start);
        number++;
        const line = bytes.toString('utf8', start, end).trim();
        // Comments may be in any encoding, and may even precede the banner.
        if (line === '' || (line[0] === '%' && (banner || !/^%%?\s*matrixmarket\s+\w/i.test(line)))) continue;
        if (!isText(bytes.subarray(start, end)))
          throw new Flaw('it is neither UTF-8 text nor such text in gzip');
        if (banner) return parseSizes(line, banner, file, position + end);
        banner = parseBanner(line);
      }
    }
    throw new Flaw(`it ends before the ${banner ? 'line with the sizes' : '%%MatrixMarket banner'}`);
  } catch (error) {
    throw error instanceof Flaw ? malformed(file.path, error.message, Math.max(number, 1)) : error;
  }
}
