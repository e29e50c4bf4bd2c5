import { closeSync, openSync, readSync, statfsSync, writeSync } from 'node:fs';
import { FileAccess, files, fileTransfer } from '../binding/files.js';
import { isIntercepted } from '../binding/intercept.js';
import { agree, Tally } from '../comm/agree.js';
import type { Communicator } from '../comm/communicator.js';
import type { Region } from '../datatype/region.js';
import { releaseContextId, reserveContextId } from '../runtime/context-ids.js';
import { checkInfo, type Info, type InfoOption, withInfo } from '../runtime/info.js';
import { atExit } from '../runtime/lifecycle.js';
import { checkOptions } from '../runtime/options.js';
import { StepQueue } from '../runtime/steps.js';
import { Appender } from './appender.js';
import { withPath } from './errors.js';
import { isCoherent } from './file-systems.js';
import { checkMode, checkPath, expectAlike, type FileMode, openDescriptor } from './opening.js';
import { FileView } from './view.js';

/** Up to this size, MPI's own work on a transfer is a noticeable part of it. */
const SYSTEM_CALL_BYTES = 2 ** 20;

/**
 * The name by which MPI opens the file. Given the user's, MPICH takes whatever precedes a colon for the name of
 * a file system, and Open MPI makes files beside it and overruns a buffer on a long one.
 */
const aliasOf = (descriptor: number): string =>
  `${process.platform === 'linux' ? '/proc/self' : '/dev'}/fd/${descriptor}`;

function openInMpi(comm: Communicator, descriptor: number, mode: FileMode, hints: Info): number {
  // Open MPI reads this at the first open. Its other shared file pointers need one name on all ranks.
  process.env.OMPI_MCA_sharedfp ??= 'individual';
  // For the reason of `romio_ds_write`.
  process.env.OMPI_MCA_fbtl_posix_write_datasieving ??= 'false';
  return withInfo(hints, (info) =>
    files.fileOpen(comm.context.id, aliasOf(descriptor), +(mode !== 'r'), info),
  );
}

/** Every file that MPI has open, oldest first: an order in which all ranks can close them. */
const channels = new Set<Channel>();

// Registered on import, so that it has the same place among the exit's collective steps on every rank.
atExit(() => {
  for (const channel of channels) channel.close();
});

/** A file that MPI has open. It outlives the user's handle until all ranks can close it together. */
export class Channel {
  /** This rank's independent transfers, which run in the order of their calls. */
  readonly queue = new StepQueue(() => {});
  view: FileView;
  atomic = false;
  /** Whether this rank has freed its handle. */
  retired = false;
  /** In an append mode, the bytes that no write may touch. */
  keptBytes: number;
  /** Whether a write without an offset goes to the end of the file. Alike on all ranks. */
  appends: boolean;
  /** Whether this rank has written since it last met the others in a collective transfer. */
  hasNews = false;
  /** For the rounds in which the ranks agree. */
  readonly sums: Tally;
  readonly maxima: Tally;
  /** Whether MPI's locks add nothing, unless the file is atomic. */
  private readonly needsNoLocks: boolean;

  private constructor(
    readonly id: number,
    /** The private communicator. */
    readonly comm: Communicator,
    readonly path: string,
    private readonly descriptor: number,
    readonly mode: FileMode,
    readonly appender: Appender | undefined,
  ) {
    this.appends = appender !== undefined;
    this.view = new FileView();
    this.keptBytes = mode[0] === 'a' ? this.byteLength : 0;
    this.sums = new Tally(comm.context, 'sum', 3);
    this.maxima = new Tally(comm.context, 'max', 4);
    this.needsNoLocks =
      isCoherent(aliasOf(descriptor)) && process.env.OMPI_MCA_fbtl_posix_write_datasieving === 'false';
    comm.context.retain();
    channels.add(this);
  }

  /** Collective. Throws on every rank or on none. Messages name the file as `shownPath`, if that is given. */
  static open(
    comm: Communicator,
    givenPath: unknown,
    mode: FileMode,
    options: InfoOption | undefined,
    shownPath?: string,
  ): Channel {
    const { ownPath, hints } = agree(comm, () => {
      checkMode(mode);
      // A sieving write rewrites the gaps of its view, and with them what another rank is writing there.
      const hints = { romio_ds_write: 'disable', ...checkInfo(checkOptions(options, 'info').info) };
      return { ownPath: checkPath(givenPath), hints };
    });
    expectAlike(comm, 'path', ownPath);
    expectAlike(comm, 'mode', mode);
    Channel.closeRetired(comm);

    const path = shownPath ?? ownPath;
    const together = <T>(call: () => T): T => agree(comm, () => withPath('open', path, call));
    let isReserved = false;
    let descriptor = -1;
    let appender: Appender | undefined;
    try {
      together(() => {
        reserveContextId();
        isReserved = true;
      });
      // Rank 0 goes first, as it may create the file.
      for (const isFirst of [true, false]) {
        together(() => {
          if (isFirst !== (comm.rank === 0)) return;
          descriptor = openDescriptor(ownPath, mode, isFirst);
          if (mode[0] === 'a') appender = new Appender(ownPath, comm.size === 1);
        });
      }
      return together(
        () => new Channel(openInMpi(comm, descriptor, mode, hints), comm, path, descriptor, mode, appender),
      );
    } catch (error) {
      if (isReserved) releaseContextId();
      if (descriptor >= 0) closeSync(descriptor);
      appender?.close();
      throw error;
    }
  }

  /** Collective. Closes the files of `comm` that every rank has freed. */
  private static closeRetired(comm: Communicator): void {
    const own = [...channels].filter((channel) => channel.comm === comm);
    if (own.length === 0) return;
    const retired = comm.allreduce(
      Uint8Array.from(own, (channel) => +channel.retired),
      'min',
    );
    for (const [i, channel] of own.entries()) if (retired[i]) channel.close();
  }

  /**
   * Makes one blocking transfer at `offset` of the view, and returns the bytes that were moved. A short array
   * takes one system call, to which Open MPI 5 would add two for a lock. MPI repeats one that falls short.
   */
  transfer(access: FileAccess, offset: number, memory: Region): number {
    const { view } = this;
    const { size } = memory;
    const isSimple =
      access <= FileAccess.write &&
      size <= SYSTEM_CALL_BYTES &&
      memory.source === memory.view &&
      !this.atomic;
    const skipsMpi = isSimple && this.needsNoLocks && !isIntercepted() && !view.hasGapWithin(offset, size);
    if (skipsMpi && this.movesBySystemCall(access, view.locate(offset), memory)) return size;
    return fileTransfer(this.id, access, offset, memory.wire);
  }

  private movesBySystemCall(access: FileAccess, place: number, { view, size }: Region): boolean {
    const call: typeof readSync = access === FileAccess.write ? (writeSync as never) : readSync;
    try {
      return call(this.descriptor, view, 0, size, place) === size;
    } catch {
      // MPI's attempt names the cause.
      return false;
    }
  }

  get byteLength(): number {
    return withPath('measure', this.path, () => files.fileSize(this.id));
  }

  /** The space left on the file's disk; NaN if the system does not say. */
  get freeBytes(): number {
    try {
      const { bavail, bsize, blocks } = statfsSync(aliasOf(this.descriptor));
      return blocks > 0 ? bavail * bsize : Number.NaN;
    } catch {
      return Number.NaN;
    }
  }

  /** MPICH keeps its lock after a failed write. Closing any descriptor of a file drops a process's locks on it. */
  dropLocks(): void {
    withPath('unlock', this.path, () => closeSync(openSync(aliasOf(this.descriptor), 'r')));
  }

  /** Collective. */
  close(): void {
    this.queue.drain();
    channels.delete(this);
    try {
      withPath('close', this.path, () => {
        try {
          files.fileClose(this.id);
        } finally {
          closeSync(this.descriptor);
          this.appender?.close();
        }
      });
    } finally {
      releaseContextId();
      this.comm.context.release();
    }
  }
}
