import { ANY_SOURCE } from '../../binding/constants.js';
import type { Combiner } from '../../datatype/op.js';
import { checkFunction, checkSignal, invalid, outOfRange } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import { MpiRequest, type SignalOption } from '../../runtime/request.js';
import type { Steps } from '../../runtime/steps.js';
import type { BaseCommunicator } from '../base-communicator.js';
import type { RootOption } from '../collectives/options.js';
import { checkRecvTag, checkSendTag } from '../context.js';
import type { TagOption } from '../point-to-point.js';
import { encode } from './codec.js';
import type { Envelope } from './envelope.js';
import { type Delivery, Mailbox, type Shape, valueOnly, withStatus } from './mailbox.js';
import {
  allgatherObjects,
  alltoallObjects,
  bcastObject,
  gatherObjects,
  reduceObjects,
  scatterObjects,
} from './object-collectives.js';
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
export class Objects {
  readonly #comm: BaseCommunicator;
  readonly #mailbox: Mailbox;

  /** @internal */
  constructor(comm: BaseCommunicator) {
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

  #root(options: RootOption | undefined, also?: 'signal'): number {
    const { root } = checkOptions(options, 'root', also);
    return this.#comm.context.checkRoot(root);
  }

  #encodeEach(values: unknown): Envelope[] {
    if (!Array.isArray(values)) throw invalid('values', 'an Array', values);
    const { size } = this.#comm;
    if (values.length !== size) throw outOfRange('the length of values', `${size}`, values.length);
    return Array.from({ length: size }, (_, rank) => encode(values[rank]));
  }

  /** Collective. Gives every rank a copy of the root's value. */
  bcast<T>(value: T | undefined | null, options?: RootOption): T {
    return this.#comm.perform(this.#bcast(value, options));
  }

  /** Collective. The nonblocking `bcast`. */
  ibcast<T>(value: T | undefined | null, options?: RootOption & SignalOption): MpiRequest<T> {
    return this.#comm.launch(this.#bcast(value, options, 'signal'), options);
  }

  #bcast(value: unknown, options: RootOption | undefined, also?: 'signal'): Steps<unknown> {
    const root = this.#root(options, also);
    return bcastObject(this.#comm.context, root === this.#comm.rank ? encode(value) : undefined, root);
  }

  /** Collective. Gives the root every rank's value, in rank order. */
  gather<T>(value: T, options?: RootOption): T[] | undefined {
    return this.#comm.perform(gatherObjects(this.#comm.context, encode(value), this.#root(options)));
  }

  /** Collective. The nonblocking `gather`. */
  igather<T>(value: T, options?: RootOption & SignalOption): MpiRequest<T[] | undefined> {
    return this.#comm.launch(
      gatherObjects(this.#comm.context, encode(value), this.#root(options, 'signal')),
      options,
    );
  }

  /** Collective. Gives every rank every rank's value, in rank order. */
  allgather<T>(value: T): T[] {
    return this.#comm.perform(allgatherObjects(this.#comm.context, encode(value)));
  }

  /** Collective. The nonblocking `allgather`. */
  iallgather<T>(value: T, options?: SignalOption): MpiRequest<T[]> {
    return this.#comm.launch(
      allgatherObjects(this.#comm.context, encode(value)),
      checkOptions(options, 'signal'),
    );
  }

  /** Collective. Gives rank `i` the root's `values[i]`. */
  scatter<T>(values: readonly T[] | undefined | null, options?: RootOption): T {
    return this.#comm.perform(this.#scatter(values, options));
  }

  /** Collective. The nonblocking `scatter`. */
  iscatter<T>(values: readonly T[] | undefined | null, options?: RootOption & SignalOption): MpiRequest<T> {
    return this.#comm.launch(this.#scatter(values, options, 'signal'), options);
  }

  #scatter(values: unknown, options: RootOption | undefined, also?: 'signal'): Steps<unknown> {
    const root = this.#root(options, also);
    return scatterObjects(
      this.#comm.context,
      root === this.#comm.rank ? this.#encodeEach(values) : undefined,
      root,
    );
  }

  /** Collective. Sends `values[i]` to rank `i`, and returns what each rank sent here. */
  alltoall<T>(values: readonly T[]): T[] {
    return this.#comm.perform(alltoallObjects(this.#comm.context, this.#encodeEach(values)));
  }

  /** Collective. The nonblocking `alltoall`. */
  ialltoall<T>(values: readonly T[], options?: SignalOption): MpiRequest<T[]> {
    return this.#comm.launch(
      alltoallObjects(this.#comm.context, this.#encodeEach(values)),
      checkOptions(options, 'signal'),
    );
  }

  /** Collective. Combines all values in rank order, for the root. If the associative `fn` throws, so does the root. */
  reduce<T>(value: T, fn: Combiner<T>, options?: RootOption): T | undefined {
    return this.#comm.perform(this.#reduce(value, fn, this.#root(options)));
  }

  /** Collective. The nonblocking `reduce`. */
  ireduce<T>(value: T, fn: Combiner<T>, options?: RootOption & SignalOption): MpiRequest<T | undefined> {
    return this.#comm.launch(this.#reduce(value, fn, this.#root(options, 'signal')), options);
  }

  /** Collective. Combines all values in rank order, for every rank. If the associative `fn` throws, so does every rank. */
  allreduce<T>(value: T, fn: Combiner<T>): T {
    return this.#comm.perform(this.#reduce(value, fn));
  }

  /** Collective. The nonblocking `allreduce`. */
  iallreduce<T>(value: T, fn: Combiner<T>, options?: SignalOption): MpiRequest<T> {
    return this.#comm.launch(this.#reduce(value, fn), checkOptions(options, 'signal'));
  }

  #reduce(value: unknown, fn: unknown, root?: number): Steps<unknown> {
    return reduceObjects(
      this.#comm.context,
      encode({ value }),
      checkFunction(fn as Combiner<unknown>, 'fn'),
      root,
    );
  }
}
