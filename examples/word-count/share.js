// Reads one rank's share of the input, in pieces that never split a word or a character.
import { isUtf8 } from 'node:buffer';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { checkWordLength, SEPARATOR } from './words.js';

const PIECE_BYTES = 2 ** 20;

/** Runs `action`, and words any failure as a sentence about `path`. */
function withPath(path, action) {
  try {
    return action();
  } catch (cause) {
    const reason = getSystemErrorMap().get(cause.errno)?.[1] ?? cause.message;
    throw new Error(`Cannot read ${path}: ${reason}`, { cause });
  }
}

export function sizeOf(path) {
  return withPath(path, () => {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new Error('it is a directory; name the files in it');
    if (!stats.isFile())
      throw new Error('it is a pipe or a device, which ranks cannot share; save it to a file');
    return stats.size;
  });
}

function read(descriptor, start, end) {
  const bytes = Buffer.allocUnsafe(end - start);
  for (let filled = 0; filled < bytes.length; ) {
    const count = readSync(descriptor, bytes, filled, bytes.length - filled, start + filled);
    if (count === 0) throw new Error('it became shorter while it was being read');
    filled += count;
  }
  return bytes;
}

/** The first place at or after `position` that is between words. The ranks on both sides of it find the same. */
function cutAfter(descriptor, size, position) {
  if (position <= 0) return 0;
  for (let length = 256; position < size; length *= 2) {
    const end = Math.min(position + length, size);
    const bytes = read(descriptor, position, end);
    let first = 0;
    while (first < 3 && bytes[first] >> 6 === 0b10) first++; // the tail of an earlier character
    const wordBytes = Buffer.byteLength(bytes.toString('utf8', first).split(SEPARATOR, 1)[0]);
    checkWordLength(wordBytes);
    // What looks like a separator in the last three bytes may be half of a letter.
    if (end === size || first + wordBytes < length - 3) return position + first + wordBytes;
  }
  return size;
}

function readPart({ path, size }, start, end, consume) {
  const descriptor = openSync(path);
  try {
    for (let from = cutAfter(descriptor, size, start); from < Math.min(end, size); ) {
      const to = cutAfter(descriptor, size, Math.min(from + PIECE_BYTES, end));
      const piece = read(descriptor, from, to);
      if (!isUtf8(piece)) throw new Error('it is not UTF-8 text; save it as UTF-8');
      if (piece.includes(0))
        throw new Error('it is not UTF-8 text: it has NUL bytes, as binary and UTF-16 do');
      consume(piece);
      from = to;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Passes `consume` the bytes from about `start` to about `end` of `files` (`{path, size}`), laid end to end. */
export function readShare(files, { start, end }, consume) {
  let offset = 0;
  for (const file of files) {
    if (start < offset + file.size && end > offset) {
      withPath(file.path, () => readPart(file, start - offset, end - offset, consume));
    }
    offset += file.size;
  }
}
