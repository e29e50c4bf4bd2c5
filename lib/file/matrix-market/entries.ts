// Parses the lines after the header. A quick loop takes the usual ones; a careful one takes or refuses the rest.
import { type Block, CR, LF, nextLine } from '../lines/blocks.js';
import { scaleDecimal } from './decimal.js';
import { Flaw, type Header, unexpected } from './header.js';
import { allocateTriplets, firstTriplets, type Triplets } from './triplets.js';

const TAB = 9;
const SPACE = 32;
const PLUS = 43;
const MINUS = 45;
const POINT = 46;
const ZERO = 48;
const LOWER_CASE = 32;
const LETTER_D = 100;
const LETTER_E = 101;

/** Fortran writes D for E, and leaves the letter out of a three-digit exponent. */
const REAL = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:[ed]([+-]?\d+)|(?<=\.\d+)([+-]\d{3}))?$/i;

function parseValue(word: string, field: Header['field']): number {
  const match = REAL.exec(word);
  const value = match ? Number(`${match[1]}e${match[2] ?? match[3] ?? 0}`) : NaN;
  if (field === 'integer') {
    if (Number.isSafeInteger(value)) return value;
    throw unexpected('an integer below 2^53 in size', word);
  }
  if (Number.isFinite(value) || /^[+-]?nan$/i.test(word)) return value;
  if (/^[+-]?inf(inity)?$/i.test(word)) return word[0] === '-' ? -Infinity : Infinity;
  throw unexpected(match ? 'a value within the range of float64' : 'a number', word);
}

function parseIndex(word: string, name: string, extent: number): number {
  const index = REAL.test(word) ? Number(word) : NaN;
  if (Number.isInteger(index) && index >= 1 && index <= extent) return index - 1;
  throw unexpected(`a ${name} index from 1 to ${extent}`, word);
}

export class EntryParser {
  #entries = allocateTriplets(0);
  #count = 0;

  constructor(private readonly header: Header) {}

  /** The entries that `block` lists; for an array, only their values. Throws a `Flaw` at the first bad line. */
  parse({ bytes, position }: Block): Triplets {
    const most = (bytes.length >> (this.header.isArray ? 1 : 2)) + 1;
    if (most > this.#entries.values.length) this.#entries = allocateTriplets(2 * most);
    this.#count = 0;
    // With a line end behind it, the quick loop need not watch for the end of the bytes.
    let ended = bytes.length;
    while (ended > 0 && bytes[ended - 1] !== LF && bytes[ended - 1] !== CR) ended--;
    let at = Math.max(this.header.bodyStart - position, 0);
    for (; ; at = nextLine(bytes, at)) {
      at = this.#parseQuickly(bytes, at, ended);
      if (at >= bytes.length) return firstTriplets(this.#entries, this.#count);
      try {
        this.#parseCarefully(bytes.toString('utf8', at, nextLine(bytes, at)));
      } catch (error) {
        if (error instanceof Flaw) error.position = position + at;
        throw error;
      }
    }
  }

  #parseCarefully(line: string): void {
    const { isArray, field, mirror, rows, columns } = this.header;
    const text = line.split('%', 1)[0].trim();
    if (text === '') return;
    const words = text.split(/\s+/, 4);
    if (words.length !== (isArray ? 1 : field === 'pattern' ? 2 : 3)) {
      const entry = field === 'pattern' ? 'a row and a column' : 'a row, a column and a value';
      throw unexpected(isArray ? 'one value' : entry, text);
    }
    const row = isArray ? 0 : parseIndex(words[0], 'row', rows);
    const column = isArray ? 0 : parseIndex(words[1], 'column', columns);
    const value = field === 'pattern' ? 1 : parseValue(words[words.length - 1], field);
    if (mirror < 0 && !isArray && row === column && value !== 0) {
      throw unexpected('zeros on the diagonal of a skew-symmetric matrix', text);
    }
    this.#entries.rows[this.#count] = row;
    this.#entries.columns[this.#count] = column;
    this.#entries.values[this.#count++] = value;
  }

  /** Takes lines from `start` on, and returns where the first one starts that it leaves. */
  #parseQuickly(bytes: Buffer, start: number, end: number): number {
    const { isArray, field, mirror, rows: rowCount, columns: columnCount } = this.header;
    const { rows, columns, values } = this.#entries;
    const isPattern = field === 'pattern';
    const isInteger = field === 'integer';
    let count = this.#count;
    let line = start;
    for (let at = start; at < end; line = ++at) {
      let byte = bytes[at];
      while (byte === SPACE || byte === TAB) byte = bytes[++at];
      if (byte === LF || byte === CR) continue;

      if (!isArray) {
        let row = 0;
        let column = 0;
        let first = at;
        for (; (byte - ZERO) >>> 0 < 10; byte = bytes[++at]) row = (Math.imul(row, 10) + byte - ZERO) | 0;
        if (at - first > 9 || row < 1 || row > rowCount) break;
        while (byte === SPACE || byte === TAB) byte = bytes[++at];
        first = at;
        for (; (byte - ZERO) >>> 0 < 10; byte = bytes[++at])
          column = (Math.imul(column, 10) + byte - ZERO) | 0;
        if (at - first > 9 || column < 1 || column > columnCount || byte > SPACE) break;
        if (mirror < 0 && row === column) break;
        while (byte === SPACE || byte === TAB) byte = bytes[++at];
        rows[count] = row - 1;
        columns[count] = column - 1;
      }

      if (isPattern) values[count] = 1;
      else {
        const isNegative = byte === MINUS;
        if (isNegative || byte === PLUS) byte = bytes[++at];
        // The digits go into three integers, of 9, 6 and 9 digits, which is faster than into one double.
        const first = at;
        let point = -1;
        let digits = 0;
        let high = 0;
        let middle = 0;
        let tail = 0;
        let scale = 1;
        for (; ; byte = bytes[++at]) {
          const digit = byte - ZERO;
          if (digit >>> 0 < 10) {
            if (digits < 9) high = (Math.imul(high, 10) + digit) | 0;
            else if (digits < 15) {
              middle = (Math.imul(middle, 10) + digit) | 0;
              scale = Math.imul(scale, 10);
            } else tail = (Math.imul(tail, 10) + digit) | 0;
            digits++;
          } else if (byte === POINT && point < 0) point = at;
          else break;
        }
        if (digits === 0 || digits > 24) break;
        let exponent = point < 0 ? 0 : point - first - digits;
        if ((byte | LOWER_CASE) === LETTER_E || (byte | LOWER_CASE) === LETTER_D) {
          byte = bytes[++at];
          const isSmall = byte === MINUS;
          if (isSmall || byte === PLUS) byte = bytes[++at];
          const from = at;
          let power = 0;
          for (; (byte - ZERO) >>> 0 < 10; byte = bytes[++at])
            power = (Math.imul(power, 10) + byte - ZERO) | 0;
          if (at === from || at - from > 4) break;
          exponent += isSmall ? -power : power;
        }
        values[count] = high * scale + middle;
        if (!scaleDecimal(values, count, tail, Math.max(digits - 15, 0), exponent)) break;
        if (isInteger && !Number.isSafeInteger(values[count])) break;
        values[count] *= 1 - 2 * +isNegative;
        while (byte === SPACE || byte === TAB) byte = bytes[++at];
      }
      if (byte !== LF && byte !== CR) break;
      count++;
    }
    this.#count = count;
    return line;
  }
}
