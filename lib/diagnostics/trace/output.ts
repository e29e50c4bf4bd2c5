// Where events go. Ranks on rank 0's host append to the trace itself. Appending is not safe between hosts, so the
// others each write a part, which rank 0 copies in at the end. Viewers accept a list that lacks its closing bracket,
// so each of these files can be opened whenever and however the job ends.
import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { endJob, state } from '../internals.js';
import { next, post } from '../side.js';

const BUFFER_LENGTH = 2 ** 16;
const COPY_BYTES = 2 ** 18;
/** The events of all ranks together. Viewers cannot open much more. */
const MOST_BYTES = 2 ** 30;
const END = '\n]\n';
const { O_RDWR, O_APPEND, O_CREAT, O_TRUNC, O_EXCL, O_NONBLOCK } = constants;

function identify(path: string): string {
  try {
    const { dev, ino } = statSync(path);
    return `${hostname()} ${dev} ${ino}`;
  } catch {
    return '';
  }
}

/** Opens an empty regular file. */
function create(path: string, flags = O_TRUNC): number {
  const descriptor = openSync(path, O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK | flags);
  if (fstatSync(descriptor).isFile()) return descriptor;
  throw new Error(`'${path}' is not a regular file`);
}

/** This rank's way to the trace. */
export class Output {
  /** The trace, as rank 0 names it. */
  readonly path: string;
  /** Why events are being dropped, once they are. */
  problem: string | undefined;
  private readonly descriptor: number;
  /** This rank's own file, if it has one. */
  private part: string | undefined;
  private buffer = '';
  private room = MOST_BYTES / state.size;

  /** Collective. Ends the job if the trace cannot be written. `first` is an event. */
  constructor(given: string, first: string) {
    try {
      if (state.rank === 0) {
        this.path = resolve(given);
        this.descriptor = create(this.path);
        writeFileSync(this.descriptor, `[\n${first}`);
        for (let rank = 1; rank < state.size; rank++) post(rank, 'trace', [this.path, identify(this.path)]);
        return;
      }
      const [path, identity] = next<string[]>('trace');
      this.path = path;
      const isShared = identify(path) === identity;
      this.descriptor = isShared ? openSync(path, O_RDWR | O_APPEND) : this.createPart();
      writeFileSync(this.descriptor, `${isShared ? ',' : '['}\n${first}`);
    } catch (error) {
      endJob(1, 'cannot write the trace that MPI4NODE_TRACE names', (error as Error).message);
    }
  }

  private createPart(): number {
    this.part = this.path.replace(/\.json$/i, `.rank-${state.rank}.json`);
    try {
      return create(this.part);
    } catch {
      // This host does not have the folder.
      this.part = join(tmpdir(), `${process.pid}-${basename(this.part)}`);
      return create(this.part, O_EXCL);
    }
  }

  /** Adds an event, given as JSON. */
  add(event: string): void {
    if (this.problem !== undefined) return;
    this.buffer += `,\n${event}`;
    if (this.buffer.length > BUFFER_LENGTH) this.flush();
  }

  /** Writes the events that are in memory. */
  flush(): void {
    if (this.buffer === '') return;
    const bytes = Buffer.from(this.buffer);
    this.buffer = '';
    this.append(bytes);
    this.room -= bytes.length;
    if (this.room < 0) this.problem ??= `it filled its share of ${MOST_BYTES / 2 ** 30} GiB`;
  }

  /** A full disk must not end the job. */
  private append(bytes: Buffer): void {
    try {
      writeFileSync(this.descriptor, bytes);
    } catch (error) {
      this.problem = (error as Error).message;
    }
  }

  private *pieces(from: number): Iterable<Buffer> {
    const piece = Buffer.allocUnsafe(COPY_BYTES);
    const { size } = fstatSync(this.descriptor);
    for (let at = from, length = 1; at < size && length > 0; at += length) {
      length = readSync(this.descriptor, piece, 0, Math.min(COPY_BYTES, size - at), at);
      yield piece.subarray(0, length);
    }
  }

  /** Collective, once every rank has flushed. Rank 0 asks for the parts piece by piece, and ends the list. */
  close(): void {
    if (state.rank === 0) {
      for (let rank = 1; rank < state.size; rank++) {
        for (let isFirst = true; ; isFirst = false) {
          post(rank, 'piece?');
          const text = next<string | null>('piece');
          if (text === null) break;
          this.append(Buffer.from(isFirst ? `,${text}` : text, 'latin1'));
        }
      }
      this.append(Buffer.from(END));
    } else {
      for (const piece of this.part === undefined ? [] : this.pieces(1)) {
        next('piece?');
        post(0, 'piece', piece.toString('latin1'));
      }
      next('piece?');
      post(0, 'piece', null);
      if (this.part !== undefined) rmSync(this.part, { force: true });
    }
    closeSync(this.descriptor);
  }

  /** When the job fails: ends the list in a copy, as other ranks may still append. Returns the file's path. */
  salvage(): string {
    const path = this.part ?? this.path;
    const copy = `${path}.${process.pid}`;
    this.flush();
    try {
      const descriptor = create(copy, O_EXCL);
      // The last event may be half written.
      let rest = '';
      for (const piece of this.pieces(0)) {
        const text = rest + piece.toString('latin1');
        const cut = Math.max(0, text.lastIndexOf(',\n'));
        writeSync(descriptor, text.slice(0, cut), null, 'latin1');
        rest = text.slice(cut);
      }
      writeSync(descriptor, (isEvent(rest) ? rest : '') + END, null, 'latin1');
      renameSync(copy, path);
    } catch {
      rmSync(copy, { force: true });
    }
    return path;
  }
}

function isEvent(line: string): boolean {
  try {
    return Boolean(JSON.parse(line.slice(1)));
  } catch {
    return false;
  }
}
