import { isUtf8 } from 'node:buffer';
import { setImmediate } from 'node:timers/promises';
import { agree } from '../../comm/agree.js';
import { type Communicator, checkCommunicator } from '../../comm/communicator.js';
import { outOfRange } from '../../runtime/arguments.js';
import { poll } from '../../runtime/progress.js';
import { checkPath } from '../opening.js';
import { type Block, blocksOf, lineNumberAt, nextLine, type Share, sharesOf } from './blocks.js';
import { inspectFile, malformed, type TextFile } from './text-file.js';

/** Collective on the private communicator `comm`. Throws on every rank unless each can read its shares. */
export function openShares(
  comm: Communicator,
  given: readonly unknown[],
): { files: TextFile[]; shares: Share[] } {
  const paths = agree(comm, () => Array.from(given, checkPath));
  const files = comm.objects.bcast(agree(comm, () => (comm.rank === 0 ? paths.map(inspectFile) : [])));
  return agree(comm, () => {
    for (let i = 0; i < Math.max(files.length, paths.length); i++) {
      const first = files[i]?.path;
      if (paths[i] !== first)
        throw outOfRange('path', `what rank 0 passed, ${JSON.stringify(first)},`, paths[i]);
    }
    const shares = sharesOf(files, comm);
    for (const { file } of shares) {
      if (inspectFile(file.path).size >= file.size) continue;
      throw malformed(file.path, `it is shorter here than the ${file.size} bytes that rank 0 sees`);
    }
    return { files, shares };
  });
}

/** NUL is valid UTF-8, but marks UTF-16 and binary files. */
export const isText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.includes(0);

function notText(file: TextFile, { bytes, position }: Block): Error {
  let at = 0;
  while (isText(bytes.subarray(at, nextLine(bytes, at)))) at = nextLine(bytes, at);
  return malformed(file.path, 'it is not UTF-8 text; save it as UTF-8', lineNumberAt(file, position + at));
}

function splitLines(bytes: Buffer): string[] {
  const text = bytes.toString();
  const lines = text.split(text.includes('\r') ? /\r\n?|\n/ : '\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

/** This rank's lines of some text files, without their line ends. Calls are local, and each starts afresh. */
export class Lines implements AsyncIterable<string>, Iterable<string> {
  /** The size of the files on the disk, over all ranks. */
  readonly byteLength: number;
  readonly #shares: readonly Share[];

  /** @internal */
  constructor(files: readonly TextFile[], shares: readonly Share[]) {
    this.byteLength = files.reduce((sum, { size }) => sum + size, 0);
    this.#shares = shares;
  }

  /** The same lines as UTF-8 bytes, many at a time and with their line ends. Each block overwrites the one before. */
  *blocks(): Generator<Buffer, void> {
    for (const share of this.#shares) {
      for (const block of blocksOf(share)) {
        if (!isText(block.bytes)) throw notText(share.file, block);
        yield block.bytes;
        poll();
      }
    }
  }

  /** The lines, with no turns of the event loop. */
  *[Symbol.iterator](): Iterator<string> {
    for (const bytes of this.blocks()) yield* splitLines(bytes);
  }

  /** Lets the event loop turn between blocks. An async generator would cost several promises a line. */
  [Symbol.asyncIterator](): AsyncIterator<string, undefined> {
    const blocks = this.blocks();
    let lines: string[] = [];
    let nth = 0;
    const afterTurn = (): IteratorResult<string, undefined> => {
      if (nth === lines.length) {
        const block = blocks.next();
        if (block.done) return { done: true, value: undefined };
        [lines, nth] = [splitLines(block.value), 0];
      }
      return { done: false, value: lines[nth++] };
    };
    let turn: Promise<unknown> | undefined;
    return {
      next() {
        if (nth < lines.length && !turn) return Promise.resolve({ done: false, value: lines[nth++] });
        turn ??= setImmediate().then(() => (turn = undefined));
        return turn.then(afterTurn);
      },
      async return() {
        [lines, nth] = [[], 0];
        blocks.return();
        return { done: true, value: undefined };
      },
    };
  }
}

/**
 * Divides the lines of a UTF-8 text file, or of several, among the ranks: each line goes to exactly one.
 * Files may be compressed with gzip. Collective, and throws on every rank if a file is missing or is not such
 * text. Reading the result is local.
 */
export function readLines(comm: Communicator, path: string | URL | readonly (string | URL)[]): Lines {
  const own = checkCommunicator(comm).internal();
  const { files, shares } = openShares(own, Array.isArray(path) ? path : [path]);
  const lines = new Lines(files, shares);
  // A pass of its own, because a rank may leave its loop early and would then miss an agreement at the end.
  agree(own, () => {
    for (const _ of lines.blocks());
  });
  return lines;
}
