// The bytes of a text file, which may be compressed. A *position* counts bytes after decompression.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { createRequire } from 'node:module';
import { MpiError } from '../../runtime/errors.js';
import { withPath } from '../errors.js';

/** What one rank finds out about a file and tells the others. */
export interface TextFile {
  readonly path: string;
  /** The bytes on the disk. */
  readonly size: number;
  readonly isGzip: boolean;
}

const CHUNK_BYTES = 2 ** 18;
/** No byte of a gzip file stands for more bytes than this. */
export const MAX_INFLATION = 1032;
const COMPRESSED_CHUNK_BYTES = 2 ** 16;

/** The error for a file whose content is wrong. */
export function malformed(path: string, problem: string, line?: number): SyntaxError {
  return new SyntaxError(`Cannot read '${path}'${line ? `, line ${line}` : ''}: ${problem}`);
}

// Without O_NONBLOCK, opening a named pipe waits for its other end.
const open = (path: string) =>
  withPath('read', path, () => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));

/** Throws unless `path` is a file that ranks can read in parts. */
export function inspectFile(path: string): TextFile {
  const descriptor = open(path);
  try {
    return withPath('read', path, () => {
      const stats = fstatSync(descriptor);
      if (stats.isDirectory()) throw new MpiError('MPI_ERR_BAD_FILE', 'it is a directory');
      const magic = Buffer.alloc(2);
      // The files in /proc have content but no size.
      if (!stats.isFile() || (readSync(descriptor, magic, 0, 2, 0) > 0 && stats.size === 0)) {
        throw new MpiError('MPI_ERR_BAD_FILE', 'ranks cannot share a pipe or a device; save it to a file');
      }
      return { path, size: stats.size, isGzip: magic.readUInt16BE() === 0x1f8b };
    });
  } finally {
    closeSync(descriptor);
  }
}

/** The bytes on the disk from `start` on. Each chunk overwrites the one before. */
function* storedChunks({ path, size }: TextFile, start: number, chunkBytes: number): Generator<Buffer> {
  const descriptor = open(path);
  try {
    const buffer = Buffer.allocUnsafeSlow(Math.min(chunkBytes, size));
    for (let at = start; at < size; ) {
      const wanted = Math.min(buffer.length, size - at);
      const count = withPath('read', path, () => readSync(descriptor, buffer, 0, wanted, at));
      if (count === 0) throw malformed(path, `it ends after ${at} bytes, but had ${size} when it was opened`);
      at += count;
      yield buffer.subarray(0, count);
    }
  } finally {
    closeSync(descriptor);
  }
}

function* inflatedChunks(file: TextFile): Generator<Buffer> {
  // Node's own streams are asynchronous, which would let other collective calls overtake a load.
  const { Gunzip }: typeof import('minizlib') = createRequire(import.meta.url)('minizlib');
  const gunzip = new Gunzip({});
  const output: Buffer[] = [];
  let failure: Error | undefined;
  gunzip.on('data', (chunk) => output.push(chunk));
  gunzip.on('error', (error) => {
    failure ??= error as Error;
  });
  const drain = () => {
    if (failure) throw malformed(file.path, `its gzip data is damaged or cut short (${failure.message})`);
    return Buffer.concat(output.splice(0));
  };
  try {
    for (const chunk of storedChunks(file, 0, COMPRESSED_CHUNK_BYTES)) {
      gunzip.write(chunk);
      yield drain();
    }
    gunzip.end();
    yield drain();
  } finally {
    gunzip.close();
  }
}

/** The text from position `start` on, in chunks that are valid until the next is asked for. */
export function* chunksOf(file: TextFile, start: number): Generator<Buffer> {
  if (!file.isGzip) return yield* storedChunks(file, start, CHUNK_BYTES);
  let skip = start;
  for (const chunk of inflatedChunks(file)) {
    for (; skip < chunk.length; skip += CHUNK_BYTES) {
      const piece = chunk.subarray(skip, skip + CHUNK_BYTES);
      yield piece;
      skip -= CHUNK_BYTES - piece.length;
    }
    skip -= chunk.length;
  }
}
