// Sends and receives as operations, each written once for its blocking, nonblocking and persistent forms.
import { Mode, PROC_NULL } from '../binding/constants.js';
import * as native from '../binding/point-to-point.js';
import type { Region } from '../datatype/region.js';
import { handled } from '../runtime/error-scope.js';
import { type Operation, Role, startOperation, startSend } from '../runtime/native-request.js';
import { load, reap } from '../runtime/progress.js';
import { MpiRequest } from '../runtime/request.js';
import type { Context } from './context.js';
import { faults, needsCare, postSafely } from './receive-room.js';
import { readReceived, type Status } from './status.js';

const EAGER_TO_SELF_BYTES = 1024;
let unreapedCopies = 0;

/** Sends a region. */
export class Send implements Operation<void> {
  declare readonly context: Context;
  declare readonly kind: native.SendKind;
  declare readonly data: Region;
  declare readonly dest: number;
  declare readonly tag: number;

  constructor(context: Context, kind: native.SendKind, data: Region, dest: number, tag: number) {
    this.context = context;
    this.kind = kind;
    this.data = data;
    this.dest = dest;
    this.tag = tag;
  }

  get role(): Role {
    return Role.send;
  }

  issue(mode: Mode, request: number): void {
    const { needsCopy } = this;
    if (needsCopy && mode !== Mode.persistent) this.postCopy();
    native.send(
      mode,
      request,
      this.kind,
      this.context.id,
      this.data.wire,
      needsCopy ? PROC_NULL : this.dest,
      this.tag,
    );
  }

  beforeStart(): void {
    if (this.needsCopy) this.postCopy();
  }

  get isToSelf(): boolean {
    return this.dest === this.context.rank;
  }

  /** Whether a synchronous copy must go in this send's place, so that a receive that is too short is reported. */
  private get needsCopy(): boolean {
    return (
      this.isToSelf &&
      faults.cutsOwn &&
      this.kind !== native.SendKind.synchronous &&
      this.data.size <= EAGER_TO_SELF_BYTES
    );
  }

  private postCopy(): void {
    const { context, data, dest, tag } = this;
    // Finished copies must not pile up in a program that never polls.
    if (++unreapedCopies > 16 + load.limit / 2 && load.active > 0) {
      unreapedCopies = 0;
      reap();
    }
    startOperation(new Send(context, native.SendKind.synchronous, data.clone(), dest, tag));
  }

  result(): void {}

  intact(): boolean {
    return this.data.intact();
  }
}

/** Receives into a region. */
export class Receive implements Operation<Status> {
  declare readonly context: Context;
  declare readonly room: Region;
  declare readonly source: number;
  declare readonly tag: number;

  constructor(context: Context, room: Region, source: number, tag: number) {
    this.context = context;
    this.room = room;
    this.source = source;
    this.tag = tag;
  }

  get role(): Role {
    return Role.receive;
  }

  issue(mode: Mode, request: number): void {
    if (this.needsCare) this.issueSafely(mode, request);
    else native.recv(mode, request, this.context.id, this.room.wire, this.source, this.tag);
  }

  get needsCare(): boolean {
    return needsCare(this.context.rank, this.source);
  }

  private issueSafely(mode: Mode, request: number): void {
    postSafely(this.room, (room) => native.recv(mode, request, this.context.id, room, this.source, this.tag));
  }

  result(): Status {
    return readReceived(this.room, this.source);
  }

  intact(): boolean {
    return this.room.intact();
  }
}

/** The receive of a message that a matched probe has claimed. */
export function claimedReceive(
  context: Context,
  message: number,
  room: Region,
  source: number,
): Operation<Status> {
  return {
    role: Role.claimedReceive,
    context,
    issue: (mode, request) => {
      if (needsCare(context.rank, source))
        postSafely(room, (safe) => native.mrecv(mode, request, message, safe));
      else native.mrecv(mode, request, message, room.wire);
    },
    result: () => readReceived(room, source),
    intact: () => room.intact(),
  };
}

/** Receives that MPI does not know of until their message is there. */
export interface ReceiveLine {
  /** Puts `receive` in the line if an earlier one there could want the same message. */
  postIfContested(receive: Receive): MpiRequest<Status> | undefined;
}

/** Starts a transfer. A receive keeps its place behind object receives that were posted before it. */
export function startTransfer<T>(operation: Operation<T>): MpiRequest<T> {
  if (operation instanceof Send) return (startSend(operation) ?? MpiRequest.of(undefined)) as MpiRequest<T>;
  const queued =
    load.drivers > 0 && operation instanceof Receive
      ? operation.context.line?.postIfContested(operation)
      : undefined;
  return (queued as MpiRequest<T> | undefined) ?? startOperation(operation);
}

/** Runs a transfer to its end. Blocks inside MPI only when no other work needs JavaScript to move. */
export function transfer<T>(operation: Operation<T>): T {
  if (load.drivers > 0) return startTransfer(operation).wait();
  try {
    operation.issue(Mode.blocking, 0);
    return operation.result();
  } catch (error) {
    throw handled(operation.context, error);
  }
}
