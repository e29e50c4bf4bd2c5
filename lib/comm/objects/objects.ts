import { ANY_SOURCE } from '../../binding/constants.js';
import { checkSignal } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import { MpiRequest, type SignalOption } from '../../runtime/request.js';
import type { BaseCommunicator } from '../base-communicator.js';
import { checkRecvTag, checkSendTag } from '../context.js';
import type { TagOption } from '../point-to-point.js';
import { encode } from './codec.js';
import { ObjectCollectives } from './collective-calls.js';
import { type Delivery, Mailbox, type Shape, valueOnly, withStatus } from './mailbox.js';
import { dispatch } from './outbox.js';

/** Which objects `messages()` receives, and until when. */
export interface MessagesOptions extends TagOption, SignalOption {
  /** By default, any. */
  source?: number;
}

/**
 * A communicator's calls for any value that `structuredClone` can copy, of any size. A call takes its copy
 * before it returns, so the value may be changed at once.
 */
export class Objects extends ObjectCollectives {
  readonly #comm: BaseCommunicator;
  readonly #mailbox: Mailbox;

  /** @internal */
  constructor(comm: BaseCommunicator) {
    super(comm);
    this.#comm = comm;
    this.#mailbox = Mailbox.of(comm.context);
  }

  /** Posts a copy of `value` to `dest`. Waits only while 512 MiB of earlier ones are undelivered. Not collective. */
  send(value: unknown, dest: number, options?: TagOption): void {
    this.#send(value, dest, checkOptions(options, 'tag').tag)?.wait();
  }

  /** The nonblocking `send`. Not collective. */
  isend(value: unknown, dest: number, options?: TagOption & SignalOption): MpiRequest<void> {
    const { tag, signal } = checkOptions(options, 'tag', 'signal');
    if (checkSignal(signal)?.aborted) return MpiRequest.aborted(signal as AbortSignal);
    return this.#send(value, dest, tag)?.abortOn(signal) ?? MpiRequest.of(undefined);
  }

  #send(value: unknown, dest: unknown, tag: unknown): MpiRequest<void> | undefined {
    const envelope = encode(value);
    const { context } = this.#comm;
    return dispatch(context, envelope, context.checkDest(dest), checkSendTag(tag));
  }

  /** Receives a value. Not collective. */
  recv<T = unknown>(source: number = ANY_SOURCE, options?: TagOption): T {
    return this.#receive(source, options, valueOnly) as T;
  }

  /** Receives a value, with its source and tag. Not collective. */
  recvWithStatus<T = unknown>(source: number = ANY_SOURCE, options?: TagOption): Delivery<T> {
    return this.#receive(source, options, withStatus) as Delivery<T>;
  }

  #receive<R>(source: unknown, options: TagOption | undefined, shape: Shape<R>): R {
    const tag = checkRecvTag(checkOptions(options, 'tag').tag);
    return this.#mailbox.receive(this.#comm.context.checkSource(source), tag, shape);
  }

  /** The nonblocking `recv`. Not collective. */
  irecv<T = unknown>(source: number = ANY_SOURCE, options?: TagOption & SignalOption): MpiRequest<T> {
    return this.#post(source, options, valueOnly) as MpiRequest<T>;
  }

  /** The nonblocking `recvWithStatus`. Not collective. */
  irecvWithStatus<T = unknown>(
    source: number = ANY_SOURCE,
    options?: TagOption & SignalOption,
  ): MpiRequest<Delivery<T>> {
    return this.#post(source, options, withStatus) as MpiRequest<Delivery<T>>;
  }

  #post<R>(source: unknown, options: (TagOption & SignalOption) | undefined, shape: Shape<R>): MpiRequest<R> {
    const { tag, signal } = checkOptions(options, 'tag', 'signal');
    checkSignal(signal);
    return this.#mailbox
      .post(this.#comm.context.checkSource(source), checkRecvTag(tag), shape)
      .abortOn(signal);
  }

  /**
   * Yields objects as they arrive, until the loop is left or `signal` fires, which throws its reason. A receive
   * is posted only while the loop waits, so leaving it loses no message. Not collective.
   */
  messages<T = unknown>(options?: MessagesOptions): AsyncGenerator<Delivery<T>, never, undefined> {
    const { source = ANY_SOURCE, tag, signal } = checkOptions(options, 'source', 'tag', 'signal');
    this.#comm.context.checkSource(source);
    return this.#stream(source, { tag: checkRecvTag(tag), signal: checkSignal(signal) });
  }

  async *#stream<T>(
    source: number,
    options: TagOption & SignalOption,
  ): AsyncGenerator<Delivery<T>, never, undefined> {
    for (;;) yield await this.irecvWithStatus<T>(source, options);
  }
}
