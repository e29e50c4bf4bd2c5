// Sends and receives as operations, each written once for its blocking, nonblocking and persistent forms.
import { Mode } from '../binding/constants.js';
import * as native from '../binding/point-to-point.js';
import type { Region } from '../datatype/region.js';
import { handled } from '../runtime/error-scope.js';
import { type Operation, Role, startOperation } from '../runtime/native-request.js';
import { load } from '../runtime/progress.js';
import type { Context } from './context.js';
import { readStatus, type Status } from './status.js';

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
    native.send(mode, request, this.kind, this.context.id, this.data.wire, this.dest, this.tag);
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
    native.recv(mode, request, this.context.id, this.room.wire, this.source, this.tag);
  }

  result(): Status {
    return readStatus(this.room.type, this.source);
  }

  intact(): boolean {
    return this.room.intact();
  }
}

/** Runs a transfer to its end. Blocks inside MPI only when no other work needs JavaScript to move. */
export function transfer<T>(operation: Operation<T>): T {
  if (load.drivers > 0) return startOperation(operation).wait();
  try {
    operation.issue(Mode.blocking, 0);
    return operation.result();
  } catch (error) {
    throw handled(operation.context, error);
  }
}
