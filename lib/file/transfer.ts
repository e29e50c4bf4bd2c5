// Moving data between buffers and files, in ways that report a full disk and the end of a file truly.
//
// MPI's own nonblocking transfers are not used: on a full disk they crash or hang Open MPI, and hang MPICH or
// report success, and Open MPI's hang at the end of a file. A nonblocking call here makes a short blocking
// transfer in each poll.

import { constants } from 'node:os';
import { FileAccess, transferErrno } from '../binding/files.js';
import { basicTypes } from '../datatype/basic.js';
import { NO_REGION, type Region, regionOf, temporaryRegion, writableRegionOf } from '../datatype/region.js';
import { checkInteger } from '../runtime/arguments.js';
import { MpiError } from '../runtime/errors.js';
import { detachedError } from '../runtime/native-request.js';
import { addDriver, type Driver, removeDriver } from '../runtime/progress.js';
import { MpiRequest, Outcome } from '../runtime/request.js';
import type { Steps } from '../runtime/steps.js';
import type { Channel } from './channel.js';
import { fileError, withPath } from './errors.js';

/** Libraries count a transfer's bytes in 32 bits. */
const BLOCKING_PIECE_BYTES = 2 ** 30;
const NONBLOCKING_PIECE_BYTES = 2 ** 20;
/** A buffer with gaps goes through a packed copy: MPICH would make a system call for each stretch of it. */
const PACKED_PIECE_BYTES = 2 ** 24;
/** Copying so many bytes takes less time than asking for the size of a file. */
const SHORT_READ_BYTES = 2 ** 13;

const { ENOSPC, EDQUOT, EFBIG, EROFS, EIO } = constants.errno;
/** Any other `errno` may be left over from MPI's own work. */
const DISK_ERRORS = [ENOSPC, EDQUOT, EFBIG, EROFS, EIO];

const isDense = (region: Region): boolean => region.source === region.view || region.layout.dense;

/** Ends in the next poll. */
class Pause extends MpiRequest<void> implements Driver {
  constructor() {
    super();
    addDriver(this);
  }

  drive(): void {
    removeDriver(this);
    this.settle(Outcome.fulfilled, undefined);
  }

  abandon(): void {}
}

/** One rank's read or write, with checked arguments. */
export class Transfer {
  readonly #region: Region;
  readonly #pieceLength: number;
  /** Where it starts, in bytes of the view. */
  offset = 0;
  /** How many elements it moves, once `measure` has found that out. */
  count = 0;
  #appends = false;

  constructor(
    private readonly channel: Channel,
    readonly writes: boolean,
    buf: unknown,
    readonly blocks: boolean,
  ) {
    const { mode, path } = channel;
    if (!mode.endsWith('+') && writes === (mode === 'r')) {
      const other = writes ? 'r+' : `${mode}+`;
      throw new TypeError(`Cannot ${this.action} '${path}', which was opened with '${mode}': use '${other}'`);
    }
    this.#region = (writes ? regionOf : writableRegionOf)(buf, 'buf');
    const blockingBytes = isDense(this.#region) ? BLOCKING_PIECE_BYTES : PACKED_PIECE_BYTES;
    const pieceBytes = channel.atomic
      ? BLOCKING_PIECE_BYTES
      : blocks
        ? blockingBytes
        : NONBLOCKING_PIECE_BYTES;
    this.#pieceLength = Math.ceil(pieceBytes / this.#region.type.size);
  }

  get action(): string {
    return this.writes ? 'write' : 'read';
  }

  /** The bytes of data in the buffer, or in `count` of its elements. */
  bytes(count = this.#region.count): number {
    return count * this.#region.type.size;
  }

  /** Sends a write to the end of the file, if the file was opened for that. Says whether it did. */
  atEnd(): boolean {
    this.#appends = this.writes && this.channel.appends;
    return this.#appends;
  }

  /** Checks and sets where the transfer starts. */
  at(offset: unknown): this {
    const bytes = this.bytes();
    const { view, keptBytes, path } = this.channel;
    this.offset = checkInteger(offset, 'byteOffset');
    if (bytes === 0) return this;
    view.checkReach(this.offset + bytes);
    if (this.writes && view.isEmpty)
      throw new RangeError(`Cannot write '${path}' through a view of no bytes`);
    if (this.writes && keptBytes > 0 && view.locate(this.offset) < keptBytes) {
      throw new RangeError(
        `Cannot overwrite the first ${keptBytes} bytes of '${path}', which was opened to append: use 'r+'`,
      );
    }
    return this;
  }

  /** How many elements to move. Under a view, libraries count what lies past the end of the file as read. */
  #countToMove(): number {
    const { count, type } = this.#region;
    const bytes = this.bytes();
    if (bytes === 0) return 0;
    if (this.writes) return count;
    const { view, byteLength } = this.channel;
    if (!view.isEmpty && view.locate(this.offset + bytes - 1) < byteLength) return count;
    return Math.max(0, Math.floor((view.lengthIn(byteLength) - this.offset) / type.size));
  }

  /** Sets `count`, and returns the number of pieces to move. */
  measure(): number {
    this.count = this.#countToMove();
    return this.count === 0 ? 0 : Math.ceil(this.count / this.#pieceLength);
  }

  #intactRegion(): Region {
    if (this.#region.intact()) return this.#region;
    throw detachedError();
  }

  /** Moves the piece numbered `nth`, which past the last is empty. With `merges`, that is collective. */
  move(nth: number, merges = false): void {
    const { channel, writes } = this;
    const access = merges
      ? writes
        ? FileAccess.writeAll
        : FileAccess.readAll
      : writes
        ? FileAccess.write
        : FileAccess.read;
    const whole = this.#intactRegion();
    const start = nth === 0 ? 0 : nth * this.#pieceLength;
    const length = Math.min(this.#pieceLength, this.count - start);
    channel.hasNews ||= writes;
    const piece = length <= 0 ? NO_REGION : length === whole.count ? whole : whole.slice(start, length);
    const expected = this.bytes(piece.count);
    const isPacked = !isDense(piece) && expected <= BLOCKING_PIECE_BYTES;
    const memory = isPacked ? temporaryRegion(basicTypes.byte, expected) : piece;
    if (isPacked && this.writes) piece.copyTo(memory);
    let cause: unknown;
    try {
      const moved = channel.transfer(access, this.offset + this.bytes(start), memory);
      if (moved === expected || expected === 0) {
        if (isPacked && !this.writes) memory.copyTo(piece);
        memory.discard();
        return;
      }
      // Open MPI 4 returns success from a failed transfer.
      cause = new MpiError('MPI_ERR_IO', `it stopped after ${moved} of ${expected} bytes`);
    } catch (error) {
      if (!(error instanceof MpiError)) throw error;
      cause = error;
    }
    const errno = transferErrno();
    if (DISK_ERRORS.includes(errno)) cause = { errno: -errno };
    else if (this.writes && channel.freeBytes < expected) cause = { errno: -ENOSPC };
    channel.dropLocks();
    throw fileError(this.action, channel.path, cause);
  }

  /** Makes a short read without measuring the file. Unless all of it succeeds, the buffer stays as it was. */
  #triesShortRead(): boolean {
    const { channel } = this;
    const bytes = this.bytes();
    if (
      this.writes ||
      bytes === 0 ||
      bytes > SHORT_READ_BYTES ||
      channel.view.hasGaps ||
      channel.view.isEmpty
    )
      return false;
    const region = this.#intactRegion();
    const memory = temporaryRegion(basicTypes.byte, bytes);
    try {
      if (channel.transfer(FileAccess.read, this.offset, memory) !== bytes) return false;
      memory.copyTo(region);
      this.count = region.count;
      return true;
    } catch (error) {
      // The usual way then finds the cause.
      if (error instanceof MpiError) return false;
      throw error;
    } finally {
      memory.discard();
    }
  }

  /** Starts to move the data without other ranks, and returns the number of pieces that are left. */
  #begin(): number {
    if (this.#triesShortRead()) return 0;
    const pieces = this.measure();
    if (!this.#appends || pieces === 0) return pieces;
    const { channel } = this;
    channel.hasNews = true;
    withPath('write', channel.path, () => channel.appender?.append(this.#intactRegion()));
    return 0;
  }

  /** Whether a nonblocking call must leave some of it to later polls. */
  get pauses(): boolean {
    return !this.blocks && this.#region.count > this.#pieceLength;
  }

  /** Moves all the data now, without other ranks, and returns the number of elements. */
  run(): number {
    for (let nth = 0, pieces = this.#begin(); nth < pieces; nth++) this.move(nth);
    return this.count;
  }

  /** The same, with one piece in each poll. */
  *runInPolls(): Steps<number> {
    for (let nth = 0, pieces = this.#begin(); nth < pieces; nth++) {
      if (nth > 0) yield new Pause();
      this.move(nth);
    }
    return this.count;
  }
}
