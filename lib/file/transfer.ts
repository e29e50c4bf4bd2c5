// Moving data between buffers and files, in ways that report a full disk and the end of a file truly.
//
// MPI's own nonblocking transfers are not used: on a full disk they crash or hang Open MPI, and hang MPICH or
// report success, and Open MPI's hang at the end of a file. A nonblocking call here makes a short blocking
// transfer in each poll.

import { constants } from 'node:os';
import { FileAccess, fileTransfer, transferErrno } from '../binding/files.js';
import { allOrNone, locally, tally } from '../comm/agree.js';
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
/** Room for what a file system needs besides the data. */
const SPARE_BYTES = 2 ** 24;

const { ENOSPC, EDQUOT, EFBIG, EROFS, EIO } = constants.errno;
/** Any other `errno` may be left over from MPI's own work. */
const DISK_ERRORS = [ENOSPC, EDQUOT, EFBIG, EROFS, EIO];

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
  /** How many elements `counted` saw moved. */
  moved = 0;
  #appends = false;

  constructor(
    private readonly channel: Channel,
    private readonly writes: boolean,
    buf: unknown,
    private readonly blocks: boolean,
  ) {
    const { mode, path } = channel;
    if (!mode.endsWith('+') && writes === (mode === 'r')) {
      const other = writes ? 'r+' : `${mode}+`;
      throw new TypeError(
        `Cannot ${this.#action} '${path}', which was opened with '${mode}': use '${other}'`,
      );
    }
    this.#region = (writes ? regionOf : writableRegionOf)(buf, 'buf');
    const blockingBytes = this.#region.layout.dense ? BLOCKING_PIECE_BYTES : PACKED_PIECE_BYTES;
    const pieceBytes = channel.atomic
      ? BLOCKING_PIECE_BYTES
      : blocks
        ? blockingBytes
        : NONBLOCKING_PIECE_BYTES;
    this.#pieceLength = Math.ceil(pieceBytes / this.#region.type.size);
  }

  get #action(): string {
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

  #intactRegion(): Region {
    if (this.#region.intact()) return this.#region;
    throw detachedError();
  }

  /** Moves the piece that starts at element `start`, of `count` in all. */
  #move(access: FileAccess, start: number, count: number): void {
    const { channel } = this;
    const whole = this.#intactRegion();
    const length = Math.min(this.#pieceLength, count - start);
    const piece = length <= 0 ? NO_REGION : length === whole.count ? whole : whole.slice(start, length);
    const expected = this.bytes(piece.count);
    const isPacked = !piece.layout.dense && expected <= BLOCKING_PIECE_BYTES;
    const memory = isPacked ? temporaryRegion(basicTypes.byte, expected) : piece;
    if (isPacked && this.writes) piece.copyTo(memory);
    let cause: unknown;
    try {
      const moved = fileTransfer(channel.id, access, this.offset + this.bytes(start), memory.wire);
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
    throw fileError(this.#action, channel.path, cause);
  }

  /** Makes a short read without measuring the file. Unless all of it succeeds, the buffer stays as it was. */
  #triesShortRead(): boolean {
    const { id, view } = this.channel;
    const bytes = this.bytes();
    if (this.writes || bytes === 0 || bytes > SHORT_READ_BYTES || view.hasGaps || view.isEmpty) return false;
    const region = this.#intactRegion();
    const memory = temporaryRegion(basicTypes.byte, bytes);
    try {
      if (fileTransfer(id, FileAccess.read, this.offset, memory) !== bytes) return false;
      memory.copyTo(region);
      return true;
    } catch (error) {
      // The usual way then finds the cause.
      if (error instanceof MpiError) return false;
      throw error;
    } finally {
      memory.discard();
    }
  }

  /** Whether it reaches across a gap of the view, so that merging it with other ranks' may pay. */
  get isWorthMerging(): boolean {
    const { view } = this.channel;
    const last = this.bytes() - 1;
    if (!this.blocks || !view.hasGaps || last < 0) return false;
    return view.locate(this.offset + last) - view.locate(this.offset) > last;
  }

  /** Moves the data without other ranks, and gives the number of elements. */
  *alone(): Steps<number> {
    if (this.#triesShortRead()) return this.#region.count;
    const count = this.#countToMove();
    if (this.#appends && count > 0) {
      const { appender, path } = this.channel;
      withPath('write', path, () => appender?.append(this.#intactRegion()));
      return count;
    }
    for (let start = 0; start < count; start += this.#pieceLength) {
      if (start > 0 && !this.blocks) yield new Pause();
      this.#move(this.writes ? FileAccess.write : FileAccess.read, start, count);
    }
    return count;
  }

  /** Runs `steps`, which move this transfer, and gives their bytes as a number to tally. */
  *counted(steps: Steps<number>): Steps<number[]> {
    this.moved = yield* steps;
    return [this.bytes(this.moved)];
  }

  /** Collective. MPI merges the ranks' small blocks into large ones. What is left to do is this rank's alone. */
  *merged(): Steps<Steps<number>> {
    const { channel, writes } = this;
    const { context } = channel.comm;
    let count = 0;
    let end = 0;
    const measure = (): number[] => {
      const room = writes && context.rank === 0 ? channel.freeBytes || 0 : 0;
      count = this.#countToMove();
      if (count === 0) return [0, -Infinity, 0, room];
      end = channel.view.locate(this.offset + this.bytes(count) - 1) + 1;
      return [Math.ceil(count / this.#pieceLength), -channel.view.locate(this.offset), end, room];
    };
    const [rounds, leastFirst, greatestEnd, free] = yield* tally(
      context,
      'max',
      4,
      locally(() => withPath(this.#action, channel.path, measure)),
    );
    // A merged write that fails can leave ranks waiting, and Open MPI misses one that falls short.
    if (writes && free < greatestEnd + leastFirst + SPARE_BYTES) return this.alone();
    const access = writes ? FileAccess.writeAll : FileAccess.readAll;
    const move = (round: number) => locally(() => this.#move(access, round * this.#pieceLength, count));
    for (let round = 0; round < rounds; round++) yield* allOrNone(context, move(round));
    return this.#repeatUnlessWrittenTo(end, count);
  }

  /** A quota can cut a merged write short despite free space. An independent write then tells the cause. */
  *#repeatUnlessWrittenTo(end: number, count: number): Steps<number> {
    return this.writes && this.channel.byteLength < end ? yield* this.alone() : count;
  }
}
