// Object receives. Their sizes are unknown, so they are matched here, by probing, in the order of posting.
import { ANY_SOURCE, ANY_TAG, Mode, PROC_NULL } from '../../binding/constants.js';
import { statusSource, statusTag } from '../../binding/frame.js';
import { mprobe, probe } from '../../binding/point-to-point.js';
import { regionOf } from '../../datatype/region.js';
import { assertIntact, startOperation } from '../../runtime/native-request.js';
import { addDriver, type Driver, load, removeDriver } from '../../runtime/progress.js';
import { finalizedReason, MpiRequest, Outcome } from '../../runtime/request.js';
import { keepTurning } from '../../runtime/scheduler.js';
import { waitAll } from '../../runtime/wait.js';
import type { Context } from '../context.js';
import type { Status } from '../status.js';
import { claimedReceive, Receive, type ReceiveLine } from '../transfers.js';
import { decode } from './codec.js';
import { type Envelope, piecesOf } from './envelope.js';
import { receiveClaimedHead, receiveHead } from './head.js';

/** An object, with where it came from. */
export interface Delivery<T> {
  value: T;
  source: number;
  tag: number;
}

/** Makes a receive's result. */
export type Shape<R> = (value: unknown, source: number, tag: number) => R;

export const valueOnly: Shape<unknown> = (value) => value;
export const withStatus: Shape<Delivery<unknown>> = (value, source, tag) => ({ value, source, tag });

/** Called before any other receive can be posted, as the parts are the next messages with this source and tag. */
function receiveParts(
  context: Context,
  envelope: Envelope,
  source: number,
  tag: number,
): MpiRequest<unknown>[] {
  return piecesOf(envelope).map((piece) =>
    startOperation(new Receive(context, regionOf(piece, 'a part'), source, tag)),
  );
}

/** A receive that waits in a mailbox's line. */
abstract class Posted<R = unknown> extends MpiRequest<R> {
  readonly source: number;
  readonly tag: number;
  private readonly mailbox: Mailbox;

  constructor(mailbox: Mailbox, source: number, tag: number) {
    super();
    this.mailbox = mailbox;
    this.source = source;
    this.tag = tag;
  }

  /** Whether it takes a message from `source` with `tag`, either of which may be a wildcard. */
  accepts(source: number, tag: number): boolean {
    const sourceFits = this.source === source || this.source === ANY_SOURCE || source === ANY_SOURCE;
    return sourceFits && (this.tag === tag || this.tag === ANY_TAG || tag === ANY_TAG);
  }

  /** Takes the message that was just claimed. */
  abstract take(context: Context, message: number): void;

  override withdraw(reason: unknown): boolean {
    if (this.mailbox.remove(this)) this.settle(Outcome.cancelled, reason);
    return true;
  }

  protected attempt(context: Context, action: () => void): void {
    try {
      action();
    } catch (error) {
      this.settle(Outcome.failed, context.handle(error));
    }
  }
}

/** A buffer receive that MPI would otherwise give the message of an earlier object receive. */
class BufferRequest extends Posted<Status> {
  private readonly receive: Receive;

  constructor(mailbox: Mailbox, receive: Receive) {
    super(mailbox, receive.source, receive.tag);
    this.receive = receive;
  }

  take(context: Context, message: number): void {
    this.attempt(context, () => {
      const operation = claimedReceive(context, message, this.receive.room, statusSource());
      assertIntact(operation);
      const request = startOperation(operation);
      request.whenDone(() => this.attempt(context, () => this.settle(Outcome.fulfilled, request.wait())));
    });
  }
}

class ObjectRequest<R> extends Posted<R> {
  private readonly shape: Shape<R>;

  constructor(mailbox: Mailbox, source: number, tag: number, shape: Shape<R>) {
    super(mailbox, source, tag);
    this.shape = shape;
  }

  take(context: Context, message: number): void {
    const source = statusSource();
    const tag = statusTag();
    this.attempt(context, () => {
      const envelope = receiveClaimedHead(context, message);
      const finish = (): void => this.settle(Outcome.fulfilled, this.shape(decode(envelope), source, tag));
      const requests = receiveParts(context, envelope, source, tag);
      let left = requests.length;
      if (left === 0) finish();
      const finishLast = (): void => {
        if (--left > 0) return;
        waitAll(requests);
        finish();
      };
      for (const request of requests) request.whenDone(() => this.attempt(context, finishLast));
    });
  }
}

/** The object receives of one communicator. */
export class Mailbox implements Driver, ReceiveLine {
  readonly callsMpi: boolean;
  private readonly context: Context;
  private readonly posted = new Set<Posted>();

  private constructor(context: Context) {
    this.callsMpi = context.probesMakeProgress;
    this.context = context;
  }

  /** The mailbox of `context`. */
  static of(context: Context): Mailbox {
    context.line ??= new Mailbox(context);
    return context.line as Mailbox;
  }

  /** Blocks until an object arrives. */
  receive<R>(source: number, tag: number, shape: Shape<R>): R {
    if (load.drivers > 0 || source === PROC_NULL) return this.post(source, tag, shape).wait();
    const envelope = receiveHead(this.context, source, tag);
    const sender = statusSource();
    const sentTag = statusTag();
    if (envelope.parts.length > 0) waitAll(receiveParts(this.context, envelope, sender, sentTag));
    return shape(decode(envelope), sender, sentTag);
  }

  /** Posts a receive. */
  post<R>(source: number, tag: number, shape: Shape<R>): MpiRequest<R> {
    if (source === PROC_NULL) return MpiRequest.of(shape(undefined, PROC_NULL, ANY_TAG));
    return this.enqueue(new ObjectRequest(this, source, tag, shape));
  }

  postIfContested(receive: Receive): MpiRequest<Status> | undefined {
    if (receive.source === PROC_NULL) return undefined;
    for (const request of this.posted) {
      if (request.accepts(receive.source, receive.tag)) return this.enqueue(new BufferRequest(this, receive));
    }
    return undefined;
  }

  private enqueue<R>(request: Posted<R>): MpiRequest<R> {
    if (this.posted.add(request).size === 1) {
      this.context.retain();
      addDriver(this);
      keepTurning();
    }
    return request;
  }

  /** Takes a receive out of the line. False if it already has its message. */
  remove(request: Posted): boolean {
    if (!this.posted.delete(request)) return false;
    if (this.posted.size === 0) {
      removeDriver(this);
      this.context.release();
    }
    return true;
  }

  drive(): void {
    const { id } = this.context;
    if (this.posted.size > 1 && !probe(Mode.nonblocking, id, ANY_SOURCE, ANY_TAG)) return;
    let isFirst = true;
    for (const request of this.posted) {
      const message = isFirst ? mprobe(Mode.nonblocking, id, request.source, request.tag) : -1;
      if (message >= 0) this.hand(request, message);
      else if (isFirst) isFirst = false;
      else if (probe(Mode.nonblocking, id, request.source, request.tag)) this.handToEarliest(request);
    }
  }

  abandon(): void {
    for (const request of this.posted) request.withdraw(finalizedReason());
  }

  /** A message for `candidate` may have arrived since earlier receives looked, and then it is theirs. */
  private handToEarliest(candidate: Posted): void {
    const { id } = this.context;
    const source = statusSource();
    const tag = statusTag();
    for (const request of this.posted) {
      if (!request.accepts(source, tag)) continue;
      if (request === candidate) this.hand(request, mprobe(Mode.blocking, id, source, tag));
      else if (probe(Mode.nonblocking, id, request.source, request.tag)) this.handToEarliest(request);
      return;
    }
  }

  private hand(request: Posted, message: number): void {
    this.context.retain();
    this.remove(request);
    request.take(this.context, message);
    this.context.release();
  }
}
