// Cuts text files into blocks of whole lines, and deals those to the ranks. Lines end with LF, CRLF or CR.
import { blockBounds } from '../../comm/block-range.js';
import { chunksOf, malformed, type TextFile } from './text-file.js';

export const LF = 10;
export const CR = 13;
/** Within the longest string that V8 makes. */
const MAX_LINE_BYTES = 500 * 2 ** 20;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** Whole lines, with their line ends. The bytes are valid until the next block is asked for. */
export interface Block {
  readonly bytes: Buffer;
  readonly position: number;
}

/** Where the line after the one that holds byte `at` starts, or the length if there is none. */
export function nextLine(bytes: Buffer, at: number): number {
  let end = at;
  while (end < bytes.length && bytes[end] !== LF && bytes[end] !== CR) end++;
  return Math.min(end + (bytes[end] === CR && bytes[end + 1] === LF ? 2 : 1), bytes.length);
}

/** The end of the last line that is surely complete: a final CR may yet be followed by LF. */
function endOfLines(chunk: Buffer): number {
  return chunk.lastIndexOf(LF) + 1 || chunk.subarray(0, -1).lastIndexOf(CR) + 1;
}

/** The lines that start at a position from `start` up to `end`. */
export function* blocksBetween(file: TextFile, start: number, end = Infinity): Generator<Block> {
  if (start >= end) return;
  // The line that holds the byte before `start` is someone else's.
  let isForeign = start > 0;
  let position = isForeign ? start - 1 : 0;
  let buffer = Buffer.alloc(0);
  let held = 0;

  const take = (length: number): Block => {
    const lines = buffer.subarray(0, length);
    const hasMark = position === 0 && BYTE_ORDER_MARK.equals(lines.subarray(0, 3));
    const from = isForeign ? nextLine(lines, 0) : hasMark ? 3 : 0;
    const to = position + length > end ? nextLine(lines, end - 1 - position) : length;
    isForeign = false;
    return { bytes: lines.subarray(from, to), position: position + from };
  };

  for (const chunk of chunksOf(file, position)) {
    if (held + chunk.length > buffer.length) {
      const larger = Buffer.allocUnsafeSlow(2 * (held + chunk.length));
      buffer.copy(larger, 0, 0, held);
      buffer = larger;
    }
    chunk.copy(buffer, held);
    const complete = endOfLines(chunk);
    const length = complete > 0 ? held + complete : 0;
    held += chunk.length;
    if (length > 0) {
      const block = take(length);
      if (block.bytes.length > 0) yield block;
    }
    // Of a foreign line, only a last CR matters.
    const done = isForeign ? held - 1 : length;
    if (done > 0) buffer.copyWithin(0, done, held);
    held -= done;
    position += done;
    if (position >= end) return;
    if (held > MAX_LINE_BYTES) throw malformed(file.path, 'it has a line of more than 500 MiB');
  }
  const block = take(held);
  if (block.bytes.length > 0) yield block;
}

/** One rank's lines of a file: those that start in a range, and of their blocks every `stride`th from `turn` on. */
export interface Share {
  readonly file: TextFile;
  readonly start: number;
  readonly end: number;
  readonly turn: number;
  readonly stride: number;
}

/** This rank's shares of `files`, which are laid end to end and divided by their bytes. */
export function sharesOf(
  files: readonly TextFile[],
  { rank, size }: { rank: number; size: number },
): Share[] {
  const total = files.reduce((sum, file) => sum + file.size, 0);
  const ranges = Array.from({ length: size }, (_, each) => blockBounds(total, each, size));
  const shares: Share[] = [];
  let offset = 0;
  for (const file of files) {
    const overlaps = ({ start, end }: (typeof ranges)[0]) =>
      Math.max(start, offset) < Math.min(end, offset + file.size);
    if (overlaps(ranges[rank])) {
      const { start, end } = ranges[rank];
      // A gzip stream can only be read from its start, so its readers all inflate it, and take turns.
      const part = file.isGzip
        ? { start: 0, end: Infinity, turn: rank - ranges.findIndex(overlaps) }
        : { start: Math.max(start - offset, 0), end: end - offset, turn: 0 };
      shares.push({ file, ...part, stride: file.isGzip ? ranges.filter(overlaps).length : 1 });
    }
    offset += file.size;
  }
  return shares;
}

export function* blocksOf({ file, start, end, turn, stride }: Share): Generator<Block> {
  let nth = 0;
  for (const block of blocksBetween(file, start, end)) if (nth++ % stride === turn) yield block;
}

/** The number, from 1, of the line that holds `position`, or else of the last. It reads the file up to there. */
export function lineNumberAt(file: TextFile, position: number): number {
  let line = 0;
  for (const { bytes } of blocksBetween(file, 0, position + 1)) {
    for (let at = 0; at < bytes.length; at = nextLine(bytes, at)) line++;
  }
  return line;
}
