import type { MpiBuffer } from '../datatype/region.js';
import { checkSignal } from '../runtime/arguments.js';
import { ErrorScope } from '../runtime/error-scope.js';
import { Handle } from '../runtime/handle.js';
import { checkOptions } from '../runtime/options.js';
import type { MpiRequest, SignalOption } from '../runtime/request.js';
import type { Steps } from '../runtime/steps.js';
import type { Channel } from './channel.js';
import { agreed, bytesBefore, commonEnd, refused } from './collective.js';
import { Transfer } from './transfer.js';

const READ = false;
const WRITE = true;
/** In place of an offset: at this rank's position. */
const HERE = Symbol('here');

/**
 * The calls of a file that move data. Each returns the number of elements: all of the buffer's, except that a
 * read stops after the last whole element in the file. Offsets count the bytes of this rank's view.
 */
export abstract class FileTransfers extends Handle {
  /** @internal */
  protected readonly errors = new ErrorScope();
  /** @internal */
  protected ownPosition: number;
  /** @internal */
  protected orderedPosition: number;
  readonly #channel: Channel;

  /** @internal */
  constructor(channel: Channel) {
    super();
    this.#channel = channel;
    this.ownPosition = this.orderedPosition = channel.keptBytes;
  }

  /** @internal */
  protected get channel(): Channel {
    this.assertLive();
    return this.#channel;
  }

  /** Reads into `buf` from `byteOffset` on. Not collective. */
  readAt(buf: MpiBuffer, byteOffset: number): number {
    return this.#run(READ, buf, byteOffset);
  }

  /** Writes `buf` from `byteOffset` on. Not collective. */
  writeAt(buf: MpiBuffer, byteOffset: number): number {
    return this.#run(WRITE, buf, byteOffset);
  }

  /** Reads into `buf` at this rank's position, and advances that. Not collective. */
  read(buf: MpiBuffer): number {
    return this.#run(READ, buf, HERE);
  }

  /** Writes `buf` at this rank's position, and advances that; in an append mode, at the end of the file. Not collective. */
  write(buf: MpiBuffer): number {
    return this.#run(WRITE, buf, HERE);
  }

  /** Collective. Every rank's `readAt`. */
  readAtAll(buf: MpiBuffer, byteOffset: number): number {
    return this.#runAll(READ, buf, byteOffset);
  }

  /** Collective. Every rank's `writeAt`. */
  writeAtAll(buf: MpiBuffer, byteOffset: number): number {
    return this.#runAll(WRITE, buf, byteOffset);
  }

  /** Collective. Every rank's `read`. */
  readAll(buf: MpiBuffer): number {
    return this.#runAll(READ, buf, HERE);
  }

  /** Collective. Every rank's `write`. */
  writeAll(buf: MpiBuffer): number {
    return this.#runAll(WRITE, buf, HERE);
  }

  /** Collective. Fills the ranks' buffers in rank order from the shared position on, and advances that. */
  readOrdered(buf: MpiBuffer): number {
    return this.#perform(() => this.#ordered(READ, buf));
  }

  /** Collective. Writes the ranks' buffers in rank order from the shared position on, and advances that. */
  writeOrdered(buf: MpiBuffer): number {
    return this.#perform(() => this.#ordered(WRITE, buf));
  }

  /** The nonblocking `readAt`. Not collective. */
  ireadAt(buf: MpiBuffer, byteOffset: number, options?: SignalOption): MpiRequest<number> {
    return this.#start(READ, buf, byteOffset, options);
  }

  /** The nonblocking `writeAt`. Not collective. */
  iwriteAt(buf: MpiBuffer, byteOffset: number, options?: SignalOption): MpiRequest<number> {
    return this.#start(WRITE, buf, byteOffset, options);
  }

  /** The nonblocking `read`. The position advances at once. Not collective. */
  iread(buf: MpiBuffer, options?: SignalOption): MpiRequest<number> {
    return this.#start(READ, buf, HERE, options);
  }

  /** The nonblocking `write`. The position advances at once. Not collective. */
  iwrite(buf: MpiBuffer, options?: SignalOption): MpiRequest<number> {
    return this.#start(WRITE, buf, HERE, options);
  }

  /** Collective. The nonblocking `readAtAll`. */
  ireadAtAll(buf: MpiBuffer, byteOffset: number, options?: SignalOption): MpiRequest<number> {
    return this.#startAll(READ, buf, byteOffset, options);
  }

  /** Collective. The nonblocking `writeAtAll`. */
  iwriteAtAll(buf: MpiBuffer, byteOffset: number, options?: SignalOption): MpiRequest<number> {
    return this.#startAll(WRITE, buf, byteOffset, options);
  }

  /** Collective. The nonblocking `readAll`. The position advances at once. */
  ireadAll(buf: MpiBuffer, options?: SignalOption): MpiRequest<number> {
    return this.#startAll(READ, buf, HERE, options);
  }

  /** Collective. The nonblocking `writeAll`. The position advances at once. */
  iwriteAll(buf: MpiBuffer, options?: SignalOption): MpiRequest<number> {
    return this.#startAll(WRITE, buf, HERE, options);
  }

  #run(writes: boolean, buf: unknown, offset: unknown): number {
    const { channel } = this;
    // Earlier calls may still change the position.
    channel.queue.drain();
    const transfer = new Transfer(channel, writes, buf, true);
    const hasAdvanced = this.#place(transfer, offset);
    let count = 0;
    try {
      count = transfer.run();
      return count;
    } catch (error) {
      throw this.errors.handle(error);
    } finally {
      if (hasAdvanced) this.#retreat(transfer, count);
    }
  }

  #start(writes: boolean, buf: unknown, offset: unknown, options?: SignalOption): MpiRequest<number> {
    const signal = checkSignal(checkOptions(options, 'signal').signal);
    const { channel } = this;
    const transfer = new Transfer(channel, writes, buf, false);
    const steps = this.#watched(transfer, this.#place(transfer, offset), transfer.runInPolls());
    return channel.queue.start(steps).abortOn(signal);
  }

  #runAll(writes: boolean, buf: unknown, offset: unknown): number {
    return this.#perform(() => this.#collective(offset, () => new Transfer(this.channel, writes, buf, true)));
  }

  #startAll(writes: boolean, buf: unknown, offset: unknown, options?: SignalOption): MpiRequest<number> {
    let signal: AbortSignal | undefined;
    const steps = this.#collective(offset, () => {
      signal = checkSignal(checkOptions(options, 'signal').signal);
      return new Transfer(this.channel, writes, buf, false);
    });
    return this.channel.comm.context.queue.start(steps).abortOn(signal);
  }

  #perform(steps: () => Steps<number>): number {
    this.finishTransfers();
    return this.channel.comm.perform(steps());
  }

  /** Waits for this rank's nonblocking calls. @internal */
  protected finishTransfers(): void {
    const { queue, comm } = this.channel;
    queue.drain();
    comm.context.queue.drain();
  }

  /** Checks the arguments now. If they are bad on any rank, the steps move nothing and throw on all. */
  #collective(offset: unknown, check: () => Transfer, ended?: (bytes: number) => void): Steps<number> {
    const { channel } = this;
    try {
      const transfer = check();
      return this.#watched(transfer, this.#place(transfer, offset), agreed(channel, transfer, ended));
    } catch (error) {
      return refused(channel, error);
    }
  }

  /** Places `transfer`, and advances the position if it starts there. Says whether it did. */
  #place(transfer: Transfer, offset: unknown): boolean {
    if (offset === HERE && transfer.atEnd()) return false;
    transfer.at(offset === HERE ? this.ownPosition : offset);
    if (offset === HERE) this.ownPosition += transfer.bytes();
    return offset === HERE;
  }

  /** Takes back the advance past the `count` elements that were moved, unless a later call has built on it. */
  #retreat(transfer: Transfer, count: number): void {
    if (this.ownPosition === transfer.offset + transfer.bytes())
      this.ownPosition = transfer.offset + transfer.bytes(count);
  }

  *#watched(transfer: Transfer, hasAdvanced: boolean, steps: Steps<number>): Steps<number> {
    let count = 0;
    try {
      count = yield* steps;
      return count;
    } catch (error) {
      throw this.errors.handle(error);
    } finally {
      if (hasAdvanced) this.#retreat(transfer, count);
    }
  }

  *#ordered(writes: boolean, buf: unknown): Steps<number> {
    const { channel } = this;
    let transfer: Transfer | undefined;
    let failure: unknown;
    try {
      transfer = new Transfer(channel, writes, buf, true);
    } catch (error) {
      failure = error;
    }
    const before = yield* bytesBefore(channel, transfer?.bytes() ?? 0);
    const start = writes && channel.appends ? yield* commonEnd(channel) : this.orderedPosition;
    const check = (): Transfer => {
      if (transfer === undefined) throw failure;
      return transfer;
    };
    return yield* this.#collective(start + before, check, (bytes) => {
      this.orderedPosition = start + bytes;
    });
  }
}
