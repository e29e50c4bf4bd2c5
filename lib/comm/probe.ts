import { Mode, PROC_NULL } from '../binding/constants.js';
import { statusBytes } from '../binding/frame.js';
import * as native from '../binding/point-to-point.js';
import { basicTypes } from '../datatype/basic.js';
import { Datatype } from '../datatype/datatype.js';
import { type MpiBuffer, writableRegionOf } from '../datatype/region.js';
import { invalid, outOfRange } from '../runtime/arguments.js';
import { type Operation, startOperation } from '../runtime/native-request.js';
import { addDriver, type Driver, load, poll, removeDriver } from '../runtime/progress.js';
import { finalizedReason, MpiRequest, Outcome } from '../runtime/request.js';
import { keepTurning } from '../runtime/scheduler.js';
import { assertRunning } from '../runtime/state.js';
import { type Context, checkRecvTag } from './context.js';
import { readStatus, type Status } from './status.js';
import { claimedReceive, transfer } from './transfers.js';

/** Which message a probe looks for. */
export interface ProbeOptions {
  /** By default, any. */
  tag?: number;
  /** The element type that `count` is in. By default, bytes. */
  type?: Datatype;
}

/** A message that a matched probe has claimed: no other receive can take it. No call is collective. */
export class Message implements Status {
  /** The rank that sent it. */
  readonly source: number;
  /** The tag that it was sent with. */
  readonly tag: number;
  /** Its length, in the elements that the probe named. */
  readonly count: number;
  readonly #byteLength: number;
  readonly #context: Context;
  #id: number | undefined;

  /** @internal */
  constructor(context: Context, id: number, status: Status, byteLength: number) {
    this.#context = context;
    this.source = status.source;
    this.tag = status.tag;
    this.count = status.count;
    this.#byteLength = byteLength;
    this.#id = id;
  }

  /** Receives the message. If `buf` is too short, this throws and the message is kept. Not collective. */
  recv(buf: MpiBuffer): Status {
    return transfer(this.#receive(buf));
  }

  /** The nonblocking `recv`. */
  irecv(buf: MpiBuffer): MpiRequest<Status> {
    return startOperation(this.#receive(buf));
  }

  #receive(buf: MpiBuffer): Operation<Status> {
    assertRunning();
    const id = this.#id;
    if (id === undefined) throw new TypeError('This Message has already been received');
    const room = writableRegionOf(buf, 'buf');
    const needed = this.#byteLength && Math.ceil(this.#byteLength / room.type.size);
    if (room.count < needed) throw outOfRange('the length of buf', `at least ${needed}`, room.count);
    this.#id = undefined;
    return claimedReceive(this.#context, id, room, this.source);
  }
}

/** A probe with checked arguments. */
export class Probe {
  readonly context: Context;
  private readonly source: number;
  private readonly tag: number;
  private readonly type: Datatype;

  constructor(context: Context, source: unknown, tag: unknown, type: unknown = basicTypes.byte) {
    if (!(type instanceof Datatype)) throw invalid('type', 'a datatype', type);
    this.context = context;
    this.source = context.checkSource(source);
    this.tag = checkRecvTag(tag);
    this.type = type;
  }

  /** The status of a waiting message. */
  look(mode: Mode): Status | undefined {
    if (!native.probe(mode, this.context.id, this.source, this.tag)) return undefined;
    try {
      return readStatus(this.type, this.source);
    } catch (error) {
      throw this.context.handle(error);
    }
  }

  /** Claims a waiting message. It is looked at first, so that a wrong `type` throws without losing it. */
  claim(mode: Mode): Message | undefined {
    const status = this.look(mode);
    if (status === undefined) return undefined;
    const id = native.mprobe(Mode.blocking, this.context.id, status.source, status.tag);
    return new Message(this.context, id, status, status.source === PROC_NULL ? 0 : statusBytes());
  }
}

/** Repeats `attempt` until it finds something. Blocks inside MPI only when nothing needs JavaScript to move. */
export function probeUntilFound<T>(attempt: (mode: Mode) => T | undefined): T {
  for (;;) {
    if (load.drivers > 0) poll();
    const found = attempt(load.drivers > 0 ? Mode.nonblocking : Mode.blocking);
    if (found !== undefined) return found;
  }
}

/** A probe that is repeated on every poll. @internal */
export class ProbeRequest<T> extends MpiRequest<T> implements Driver {
  declare readonly callsMpi: boolean;
  declare private readonly context: Context;
  declare private readonly attempt: () => T | undefined;

  constructor(context: Context, attempt: () => T | undefined, isMpiProbe = false) {
    super();
    this.callsMpi = isMpiProbe && context.probesMakeProgress;
    this.context = context;
    this.attempt = attempt;
    context.retain();
    addDriver(this);
    keepTurning();
  }

  override settle(outcome: Outcome, result: unknown): void {
    if (this.outcome === Outcome.pending) {
      removeDriver(this);
      this.context.release();
    }
    super.settle(outcome, result);
  }

  drive(): void {
    try {
      const found = this.attempt();
      if (found !== undefined) this.settle(Outcome.fulfilled, found);
    } catch (error) {
      this.settle(Outcome.failed, error);
    }
  }

  abandon(): void {
    this.withdraw(finalizedReason());
  }

  override withdraw(reason: unknown): boolean {
    this.settle(Outcome.cancelled, reason);
    return true;
  }
}
