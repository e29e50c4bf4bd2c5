import { ANY_SOURCE, Mode } from '../binding/constants.js';
import { SendKind, sendrecv } from '../binding/point-to-point.js';
import { type MpiBuffer, regionOf, writableRegionOf } from '../datatype/region.js';
import { checkSignal } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import type { Operation } from '../runtime/native-request.js';
import { checkOptions } from '../runtime/options.js';
import { type PersistentRequest, persist } from '../runtime/persistent-request.js';
import { load, poll } from '../runtime/progress.js';
import { MpiRequest, type SignalOption } from '../runtime/request.js';
import { Phase, state } from '../runtime/state.js';
import { type Context, checkRecvTag, checkSendTag } from './context.js';
import { receiveRegion, sendRegion, startReceiving, startSending } from './plain-transfers.js';
import { type Message, Probe, type ProbeOptions, ProbeRequest, probeUntilFound } from './probe.js';
import { startSendrecv } from './sendrecv-request.js';
import { readReceived, type Status } from './status.js';
import { Receive, Send, startTransfer, transfer } from './transfers.js';

/** The tag of a message: 0 by default for a send, any for a receive. */
export interface TagOption {
  tag?: number;
}

/** The tags of `sendrecv`: 0 and any by default. */
export interface SendrecvOptions {
  sendTag?: number;
  recvTag?: number;
}

/** Starts a transfer, unless its signal has already fired. */
function begin<T>(operation: Operation<T>, signal: unknown): MpiRequest<T> {
  if (signal === undefined) return startTransfer(operation);
  const checked = checkSignal(signal) as AbortSignal;
  return checked.aborted ? MpiRequest.aborted(checked) : startTransfer(operation).abortOn(checked);
}

/** The calls of a communicator that involve two ranks. None is collective. */
export abstract class PointToPoint extends Handle {
  /** This process's number in the communicator, from 0. */
  readonly rank: number;
  /** How many ranks the communicator has. */
  readonly size: number;
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    super();
    this.#context = context;
    this.rank = context.rank;
    this.size = context.size;
  }

  /** Read this after the options, whose getters could free the communicator. @internal */
  get context(): Context {
    // Every kind of handle shares `assertLive`, which makes it slow.
    if (this.isFreed || state.phase !== Phase.running) this.assertLive();
    return this.#context;
  }

  /** @internal */
  protected release(): void {
    this.#context.release();
  }

  /** @internal */
  protected sending(kind: SendKind, buf: unknown, dest: unknown, tag: unknown): Send {
    const { context } = this;
    return new Send(context, kind, regionOf(buf, 'buf'), context.checkDest(dest), checkSendTag(tag));
  }

  /** @internal */
  protected receiving(buf: unknown, source: unknown, tag: unknown): Receive {
    const { context } = this;
    return new Receive(context, writableRegionOf(buf, 'buf'), context.checkSource(source), checkRecvTag(tag));
  }

  /** Sends `buf` to `dest`. Returns when `buf` may be reused, which may be only once it is being received. */
  send(buf: MpiBuffer, dest: number, options?: TagOption): void {
    const { tag } = checkOptions(options, 'tag');
    const { context } = this;
    sendRegion(context, regionOf(buf, 'buf'), context.checkDest(dest), checkSendTag(tag));
  }

  /** The nonblocking `send`. */
  isend(buf: MpiBuffer, dest: number, options?: TagOption & SignalOption): MpiRequest<void> {
    const { tag, signal } = checkOptions(options, 'tag', 'signal');
    if (signal !== undefined) return begin(this.sending(SendKind.standard, buf, dest, tag), signal);
    const { context } = this;
    return startSending(context, regionOf(buf, 'buf'), context.checkDest(dest), checkSendTag(tag));
  }

  /** The persistent `send`. */
  sendInit(buf: MpiBuffer, dest: number, options?: TagOption): PersistentRequest<void> {
    return this.persisting(this.sending(SendKind.standard, buf, dest, checkOptions(options, 'tag').tag));
  }

  /** A `send` that returns only once `dest` has begun to receive. */
  ssend(buf: MpiBuffer, dest: number, options?: TagOption): void {
    transfer(this.sending(SendKind.synchronous, buf, dest, checkOptions(options, 'tag').tag));
  }

  /** The nonblocking `ssend`. */
  issend(buf: MpiBuffer, dest: number, options?: TagOption & SignalOption): MpiRequest<void> {
    const { tag, signal } = checkOptions(options, 'tag', 'signal');
    return begin(this.sending(SendKind.synchronous, buf, dest, tag), signal);
  }

  /** The persistent `ssend`. */
  ssendInit(buf: MpiBuffer, dest: number, options?: TagOption): PersistentRequest<void> {
    return this.persisting(this.sending(SendKind.synchronous, buf, dest, checkOptions(options, 'tag').tag));
  }

  /** Receives a message into `buf`. It may be shorter than `buf`; a longer one throws `MPI_ERR_TRUNCATE`. */
  recv(buf: MpiBuffer, source: number = ANY_SOURCE, options?: TagOption): Status {
    const { tag } = checkOptions(options, 'tag');
    const { context } = this;
    return receiveRegion(
      context,
      writableRegionOf(buf, 'buf'),
      context.checkSource(source),
      checkRecvTag(tag),
    );
  }

  /** The nonblocking `recv`. */
  irecv(buf: MpiBuffer, source: number = ANY_SOURCE, options?: TagOption & SignalOption): MpiRequest<Status> {
    const { tag, signal } = checkOptions(options, 'tag', 'signal');
    if (signal !== undefined) return begin(this.receiving(buf, source, tag), signal);
    const { context } = this;
    return startReceiving(
      context,
      writableRegionOf(buf, 'buf'),
      context.checkSource(source),
      checkRecvTag(tag),
    );
  }

  /** The persistent `recv`. */
  recvInit(buf: MpiBuffer, source: number = ANY_SOURCE, options?: TagOption): PersistentRequest<Status> {
    return this.persisting(this.receiving(buf, source, checkOptions(options, 'tag').tag));
  }

  /** @internal */
  protected persisting<T>(operation: Operation<T>, mode?: Mode): PersistentRequest<T> {
    const context = this.#context;
    const request = persist(operation, () => context.release(), mode);
    context.retain();
    return request;
  }

  /** Sends and receives at once, so that a ring of such calls cannot deadlock. The buffers may overlap. */
  sendrecv(
    sendBuf: MpiBuffer,
    dest: number,
    recvBuf: MpiBuffer,
    source: number = ANY_SOURCE,
    options?: SendrecvOptions,
  ): Status {
    const { sendTag, recvTag } = checkOptions(options, 'sendTag', 'recvTag');
    const [out, into] = this.#pair(sendBuf, dest, sendTag, recvBuf, source, recvTag);
    if (load.drivers > 0 || out.isToSelf || into.needsCare) return startSendrecv(out, into).wait();
    try {
      sendrecv(out.context.id, out.data.wire, out.dest, out.tag, into.room.wire, into.source, into.tag);
      out.data.discard();
      return readReceived(into.room, into.source);
    } catch (error) {
      throw out.context.handle(error);
    }
  }

  /** The nonblocking `sendrecv`. */
  isendrecv(
    sendBuf: MpiBuffer,
    dest: number,
    recvBuf: MpiBuffer,
    source: number = ANY_SOURCE,
    options?: SendrecvOptions & SignalOption,
  ): MpiRequest<Status> {
    const { sendTag, recvTag, signal } = checkOptions(options, 'sendTag', 'recvTag', 'signal');
    const [out, into] = this.#pair(sendBuf, dest, sendTag, recvBuf, source, recvTag);
    if (checkSignal(signal)?.aborted) return MpiRequest.aborted(signal as AbortSignal);
    return startSendrecv(out, into).abortOn(signal);
  }

  #pair(
    sendBuf: unknown,
    dest: unknown,
    sendTag: unknown,
    recvBuf: unknown,
    source: unknown,
    recvTag: unknown,
  ): [Send, Receive] {
    const { context } = this;
    const room = writableRegionOf(recvBuf, 'recvBuf');
    const given = regionOf(sendBuf, 'sendBuf');
    const data = given.overlaps(room) ? given.clone() : given;
    return [
      new Send(context, SendKind.standard, data, context.checkDest(dest), checkSendTag(sendTag, 'sendTag')),
      new Receive(context, room, context.checkSource(source), checkRecvTag(recvTag, 'recvTag')),
    ];
  }

  #probing(source: unknown, options: ProbeOptions | undefined, also?: 'signal'): Probe {
    const { tag, type } = checkOptions(options, 'tag', 'type', also);
    const probe = new Probe(this.context, source, tag, type);
    // Object receives that were posted earlier get their messages first.
    if (load.drivers > 0) poll();
    return probe;
  }

  /** Waits for a message and describes it, without receiving it. */
  probe(source: number = ANY_SOURCE, options?: ProbeOptions): Status {
    const probe = this.#probing(source, options);
    return probeUntilFound((mode) => probe.look(mode));
  }

  /** Describes a message that is waiting now, if there is one. */
  tryProbe(source: number = ANY_SOURCE, options?: ProbeOptions): Status | undefined {
    return this.#probing(source, options).look(Mode.nonblocking);
  }

  /** The nonblocking `probe`. */
  iprobe(source: number = ANY_SOURCE, options?: ProbeOptions & SignalOption): MpiRequest<Status> {
    const signal = checkSignal(options?.signal);
    const probe = this.#probing(source, options, 'signal');
    return new ProbeRequest(probe.context, () => probe.look(Mode.nonblocking), true).abortOn(signal);
  }

  /** A matched probe: waits for a message and claims it, so that only the result can receive it. */
  mprobe(source: number = ANY_SOURCE, options?: ProbeOptions): Message {
    const probe = this.#probing(source, options);
    return probeUntilFound((mode) => probe.claim(mode));
  }

  /** Claims a message that is waiting now, if there is one. */
  tryMprobe(source: number = ANY_SOURCE, options?: ProbeOptions): Message | undefined {
    return this.#probing(source, options).claim(Mode.nonblocking);
  }

  /** The nonblocking `mprobe`. */
  improbe(source: number = ANY_SOURCE, options?: ProbeOptions & SignalOption): MpiRequest<Message> {
    const signal = checkSignal(options?.signal);
    const probe = this.#probing(source, options, 'signal');
    return new ProbeRequest(probe.context, () => probe.claim(Mode.nonblocking), true).abortOn(signal);
  }
}
