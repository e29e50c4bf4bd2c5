import { ANY_SOURCE, PROC_NULL } from '../binding/constants.js';
import { SendKind } from '../binding/point-to-point.js';
import { type MpiBuffer, writableRegionOf } from '../datatype/region.js';
import { checkSignal } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';
import type { PersistentRequest } from '../runtime/persistent-request.js';
import { MpiRequest, type SignalOption } from '../runtime/request.js';
import { sendBuffered, sendCopy, sendReady } from './buffered.js';
import { PointToPoint, type SendrecvOptions, type TagOption } from './point-to-point.js';
import type { Status } from './status.js';
import { Send } from './transfers.js';

type Post = (send: Send) => void;

/** The rarer calls that involve two ranks. None is collective. */
export abstract class SendModes extends PointToPoint {
  /**
   * Sends a copy of `buf` and returns at once. No buffer needs attaching. Throws `MPI_ERR_BUFFER` while more
   * than 1 GiB of earlier copies is undelivered.
   */
  bsend(buf: MpiBuffer, dest: number, options?: TagOption): void {
    sendBuffered(this.sending(SendKind.standard, buf, dest, checkOptions(options, 'tag').tag));
  }

  /** The nonblocking `bsend`. Its request is done at once. */
  ibsend(buf: MpiBuffer, dest: number, options?: TagOption & SignalOption): MpiRequest<void> {
    return this.#posted(sendBuffered, buf, dest, options);
  }

  /** The persistent `bsend`. Each `start()` takes a copy. */
  bsendInit(buf: MpiBuffer, dest: number, options?: TagOption): PersistentRequest<void> {
    return this.#postedOnStart(sendBuffered, buf, dest, options);
  }

  /** A send whose receive has been posted. It sends a copy, so it is also right if the receive comes later. */
  rsend(buf: MpiBuffer, dest: number, options?: TagOption): void {
    sendReady(this.sending(SendKind.standard, buf, dest, checkOptions(options, 'tag').tag));
  }

  /** The nonblocking `rsend`. Its request is done at once. */
  irsend(buf: MpiBuffer, dest: number, options?: TagOption & SignalOption): MpiRequest<void> {
    return this.#posted(sendCopy, buf, dest, options);
  }

  /** The persistent `rsend`. Each `start()` takes a copy. */
  rsendInit(buf: MpiBuffer, dest: number, options?: TagOption): PersistentRequest<void> {
    return this.#postedOnStart(sendCopy, buf, dest, options);
  }

  #posted(post: Post, buf: unknown, dest: unknown, options?: TagOption & SignalOption): MpiRequest<void> {
    const { tag, signal } = checkOptions(options, 'tag', 'signal');
    const send = this.sending(SendKind.standard, buf, dest, tag);
    if (checkSignal(signal)?.aborted) return MpiRequest.aborted(signal as AbortSignal);
    post(send);
    return MpiRequest.of(undefined);
  }

  #postedOnStart(post: Post, buf: unknown, dest: unknown, options?: TagOption): PersistentRequest<void> {
    const send = this.sending(SendKind.standard, buf, dest, checkOptions(options, 'tag').tag);
    // The request itself sends to nobody, so it never waits for the receiver.
    const toNobody = new Send(send.context, send.kind, send.data, PROC_NULL, send.tag);
    return this.persisting(Object.assign(toNobody, { beforeStart: () => post(send) }));
  }

  /** Sends `buf` to `dest`, and replaces its contents with a message from `source`. */
  sendrecvReplace(
    buf: MpiBuffer,
    dest: number,
    source: number = ANY_SOURCE,
    options?: SendrecvOptions,
  ): Status {
    writableRegionOf(buf, 'buf');
    return this.sendrecv(buf, dest, buf, source, options);
  }

  /** The nonblocking `sendrecvReplace`. */
  isendrecvReplace(
    buf: MpiBuffer,
    dest: number,
    source: number = ANY_SOURCE,
    options?: SendrecvOptions & SignalOption,
  ): MpiRequest<Status> {
    writableRegionOf(buf, 'buf');
    return this.isendrecv(buf, dest, buf, source, options);
  }
}
