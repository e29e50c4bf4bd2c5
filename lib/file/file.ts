import { inspect } from 'node:util';
import { files } from '../binding/files.js';
import { agree } from '../comm/agree.js';
import { type Communicator, checkCommunicator } from '../comm/communicator.js';
import type { Datatype } from '../datatype/datatype.js';
import { checkBoolean, checkInteger, invalid } from '../runtime/arguments.js';
import type { ErrorHandler } from '../runtime/error-scope.js';
import { checkInfo, type Info, type InfoOption, readInfo, withInfo } from '../runtime/info.js';
import { checkOptions } from '../runtime/options.js';
import { Channel } from './channel.js';
import { withPath } from './errors.js';
import { expectAlike, type FileMode } from './opening.js';
import { FileTransfers } from './read-write.js';
import { FileView } from './view.js';

/** Where a view starts. */
export interface ViewOptions extends InfoOption {
  /** The place in the file of the first copy of the type. By default, 0. */
  byteOffset?: number;
}

/** What the offset of a seek counts from. */
export interface SeekOptions {
  /** By default, `'start'`. */
  from?: 'start' | 'current' | 'end';
}

function originIn(options: SeekOptions | undefined): unknown {
  const { from = 'start' } = checkOptions(options, 'from');
  return from;
}

/** A file that the ranks of a communicator have open together. A collective call throws on every rank or on none. */
export class MpiFile extends FileTransfers {
  /** The path that the file was opened with. */
  readonly path: string;
  /** The mode that it was opened in. */
  readonly mode: FileMode;
  readonly #opened: Channel;

  /** @internal */
  constructor(channel: Channel) {
    super(channel);
    this.path = channel.path;
    this.mode = channel.mode;
    this.#opened = channel;
  }

  /** Collective. Opens `path`, which all ranks pass alike. `mode` means what it does to `fs.open`. */
  static open(comm: Communicator, path: string | URL, mode: FileMode = 'r', options?: InfoOption): MpiFile {
    const own = checkCommunicator(comm).internal();
    return comm.context.guard(() => new MpiFile(Channel.open(own, path, mode, options)));
  }

  /** The size of the whole file, whatever the view. Not collective. */
  get byteLength(): number {
    return this.errors.guard(() => this.channel.byteLength);
  }

  /** Where this rank's next `read` or `write` starts, in bytes of its view. */
  get position(): number {
    this.assertLive();
    return this.ownPosition;
  }

  /** Where the next `readOrdered` or `writeOrdered` starts, in bytes of the view. */
  get sharedPosition(): number {
    this.assertLive();
    return this.orderedPosition;
  }

  /** The hints that MPI is using. */
  get info(): Info {
    return readInfo(files.fileInfo(this.channel.id));
  }

  /** What an `MpiError` of this file does. Setting it is not collective. */
  get errorHandler(): ErrorHandler<MpiFile> {
    return this.errors.handler as ErrorHandler<MpiFile>;
  }

  set errorHandler(handler: ErrorHandler<MpiFile>) {
    this.errors.setHandler(handler, this);
  }

  /** Whether overlapping transfers of different ranks happen one after the other. Setting it is collective. */
  get atomic(): boolean {
    return this.channel.atomic;
  }

  set atomic(atomic: boolean) {
    const { id } = this.channel;
    this.#checkAlike('atomic', () => checkBoolean(atomic, 'atomic'));
    this.#together('set the atomicity of', () => files.fileSetAtomicity(id, +atomic));
    this.channel.atomic = atomic;
  }

  /**
   * Collective. From now on this rank sees only the bytes of `fileType`, repeated from `byteOffset` on, and both
   * positions are 0. The ranks may pass different types. Without one, this rank sees every byte.
   */
  setView(fileType?: Datatype, options?: ViewOptions): void {
    const { channel } = this;
    const { view, hints, type } = this.#check(() => {
      const { byteOffset, info } = checkOptions(options, 'byteOffset', 'info');
      const hints = checkInfo(info);
      const view = new FileView(fileType, byteOffset);
      return { view, hints, type: view.tile.id };
    });
    const { hasGaps, displacement } = view;
    const set = (numbers: Float64Array): void => {
      withInfo(hints, (info) => files.fileSetView(channel.id, displacement, type, info));
      numbers[0] = +hasGaps;
      numbers[1] = displacement;
      numbers[2] = -displacement;
      if (channel.appender !== undefined) numbers[3] = displacement - files.fileSize(channel.id);
    };
    const greatest = this.errors.guard(() =>
      this.#greatest((numbers) => withPath('set the view of', this.path, () => set(numbers))),
    );
    channel.view = view;
    if (channel.appender !== undefined) {
      const [gaps, latest, earliest, pastEnd] = greatest;
      // Only then do all views have the file's end in common.
      channel.appends = gaps === 0 && latest === -earliest && pastEnd <= 0;
    }
    this.ownPosition = this.orderedPosition = 0;
  }

  /** Moves this rank's position, and returns it. Not collective. */
  seek(byteOffset: number, options?: SeekOptions): number {
    this.channel.queue.drain();
    this.ownPosition = this.#resolve(byteOffset, originIn(options), this.ownPosition);
    return this.ownPosition;
  }

  /** Collective. Moves the shared position, which all ranks pass alike, and returns it. */
  seekShared(byteOffset: number, options?: SeekOptions): number {
    this.finishTransfers();
    let origin: unknown;
    let position = 0;
    const resolve = (): number => this.#resolve(byteOffset, origin, this.orderedPosition);
    const numbers = this.#greatest((own) => {
      origin = originIn(options);
      if (origin !== 'end') position = resolve();
      own[0] = position;
      own[1] = -position;
      own[2] = +(origin === 'end');
    });
    // The end is known only now that every rank's writes are done.
    const isSettled = numbers[0] === -numbers[1] && numbers[2] === 0;
    this.orderedPosition = isSettled ? position : this.#checkAlike('the shared position', resolve);
    return this.orderedPosition;
  }

  #resolve(byteOffset: number, from: unknown, current: number): number {
    let origin = 0;
    if (from === 'current') origin = current;
    else if (from === 'end') origin = this.channel.view.lengthIn(this.byteLength);
    else if (from !== 'start') throw invalid('from', "'start', 'current' or 'end'", from);
    return origin + checkInteger(byteOffset, 'byteOffset', 0 - origin, Number.MAX_SAFE_INTEGER - origin);
  }

  /** Collective. Cuts the file to `byteLength`, or extends it with zeros. The positions stay. */
  truncate(byteLength = 0): void {
    const { channel } = this;
    this.#checkAlike('byteLength', () => {
      if (this.mode === 'r') throw new TypeError(`Cannot truncate '${this.path}', which was opened with 'r'`);
      return checkInteger(byteLength, 'byteLength');
    });
    this.#together('truncate', () => files.fileSetSize(channel.id, byteLength));
    channel.keptBytes = Math.min(channel.keptBytes, byteLength);
  }

  /** Collective. Puts every rank's earlier writes on the disk, and makes them visible to every rank. */
  sync(): void {
    const { id } = this.channel;
    this.#check(() => {});
    if (this.mode !== 'r') this.#together('sync', () => files.fileSync(id));
  }

  /** Collective. Waits for nonblocking calls and closes the file. Further calls do nothing. */
  close(): void {
    if (this.freed) return;
    const { channel } = this;
    const { context } = channel.comm;
    this.#check(() => {});
    this.isFreed = true;
    context.retain();
    try {
      this.errors.guard(() => agree(channel.comm, () => channel.close()));
    } finally {
      context.release();
    }
  }

  /** Collective. Runs `check` once this rank's earlier calls have ended. */
  #check<T>(check: () => T): T {
    this.finishTransfers();
    let result: T | undefined;
    this.#greatest(() => {
      result = check();
    });
    return result as T;
  }

  /** Collective. A `#check` that also throws unless its result, the argument `name`, is the same on every rank. */
  #checkAlike<T extends number | boolean>(name: string, check: () => T): T {
    this.finishTransfers();
    let value = 0 as T;
    const numbers = this.#greatest((own) => {
      value = check();
      own[0] = +value;
      own[1] = -value;
    });
    if (numbers[0] !== -numbers[1]) expectAlike(this.channel.comm, name, value);
    return value;
  }

  /** Collective. The greatest of each of the numbers that `attempt` sets. Throws on every rank or on none. */
  #greatest(attempt: (numbers: Float64Array) => void): Float64Array {
    const { maxima, comm } = this.channel;
    comm.perform(maxima.round(attempt));
    if (maxima.failed) comm.perform(maxima.raise());
    return maxima.numbers;
  }

  #together(action: string, call: () => void): void {
    this.errors.guard(() => this.#greatest(() => withPath(action, this.path, call)));
  }

  /** @internal */
  protected override freedError(): Error {
    return new TypeError(`The file '${this.path}' has been closed or freed`);
  }

  /** Closing waits for all ranks, so it is left to the next `open` on the communicator, or to the exit. @internal */
  protected release(): void {
    const channel = this.#opened;
    channel.queue.drain();
    if (channel.comm.size > 1) channel.retired = true;
    else {
      channel.comm.context.queue.drain();
      channel.close();
    }
  }

  /** @internal */
  [inspect.custom](): string {
    return `MpiFile '${this.path}', ${this.freed ? 'closed' : `mode '${this.mode}'`}`;
  }
}
