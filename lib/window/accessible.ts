import { INT_MAX, PROC_NULL } from '../binding/constants.js';
import { Access, access, accessAlike, Completion } from '../binding/one-sided.js';
import { OP_IDS } from '../binding/ops.js';
import type { Communicator } from '../comm/communicator.js';
import type { Datatype } from '../datatype/datatype.js';
import { type BuiltInOp, builtInReducer } from '../datatype/op.js';
import { operandTypeOf } from '../datatype/operands.js';
import { type MpiBuffer, type Region, regionOf, writableRegionOf } from '../datatype/region.js';
import { checkSignal } from '../runtime/arguments.js';
import { MpiError } from '../runtime/errors.js';
import { library } from '../runtime/library.js';
import { detachedError, Role, startSend } from '../runtime/native-request.js';
import { checkOptions } from '../runtime/options.js';
import { MpiRequest, type SignalOption } from '../runtime/request.js';
import type { Allocation } from './allocation.js';
import type { Exposure } from './exposure.js';
import { PassiveTarget } from './passive-target.js';
import { Landing, sameNumbers, type TargetOptions, Targets } from './target.js';

/** The ops of one-sided calls. */
export type AccumulateOp = BuiltInOp | 'replace' | 'noOp';

/** Past this many held buffers, a passive epoch completes their operations, so that memory stays bounded. */
const HELD_LIMIT = 4096;

/** Checks the op of a one-sided call on elements of `type`, and returns its id. */
export function checkAccumulateOp(op: unknown, type: Datatype): number {
  if (op === 'replace' || op === 'noOp') {
    if (type.element !== undefined || type.unit?.isMpiPredefined) return OP_IDS[op];
    throw new TypeError(`Expected numbers of one type for op '${op}' but received ${type.name}`);
  }
  const base = operandTypeOf(op, type);
  const { id } = builtInReducer(op, base, 'replace or noOp');
  // It would abort the job.
  if (base.size !== base.extent && library().vendor === 'Open MPI') {
    const message = `Open MPI has no one-sided ${op} for ${base.name}, which is padded. Use float32Int or int32Int`;
    throw new MpiError('MPI_ERR_UNSUPPORTED_OPERATION', message);
  }
  return id;
}

/** The calls that move buffers to and from other ranks' windows. None is collective, and each needs an epoch. */
export abstract class Accessible extends PassiveTarget {
  /** @internal */
  protected readonly targets: Targets;

  /** @internal */
  constructor(comm: Communicator, allocation: Allocation) {
    super(comm, allocation.exposure);
    this.targets = new Targets(allocation);
  }

  /** Copies `buf` to `offset` in the window of `rank`. Leave `buf` unchanged until a flush or the epoch's end. */
  put(buf: MpiBuffer, rank: number, offset = 0, options?: TargetOptions): void {
    this.#move(Access.put, regionOf(buf, 'buf'), rank, offset, options);
  }

  /** Copies from `offset` in the window of `rank` into `buf`, by the next flush or the epoch's end. */
  get(buf: MpiBuffer, rank: number, offset = 0, options?: TargetOptions): void {
    this.#move(Access.get, writableRegionOf(buf, 'buf'), rank, offset, options);
  }

  /** A `put` that combines `buf` into the target. Each element changes atomically. */
  accumulate(buf: MpiBuffer, rank: number, offset: number, op: AccumulateOp, options?: TargetOptions): void {
    this.#access(Access.accumulate, regionOf(buf, 'buf'), undefined, rank, offset, op, options);
  }

  /** An `accumulate` that also gets the target's earlier elements, into `result`. */
  getAccumulate(
    buf: MpiBuffer,
    result: MpiBuffer,
    rank: number,
    offset: number,
    op: AccumulateOp,
    options?: TargetOptions,
  ): void {
    this.#access(Access.getAccumulate, ...operandsOf(buf, result, op), rank, offset, op, options);
  }

  /** Under a lock, a `put` whose request ends when `buf` may be reused. A flush completes it at the target. */
  rput(buf: MpiBuffer, rank: number, offset = 0, options?: TargetOptions & SignalOption): MpiRequest<void> {
    return this.#request(Access.put, regionOf(buf, 'buf'), undefined, rank, offset, 'replace', options);
  }

  /** Under a lock, a `get` whose request ends when `buf` holds the data. */
  rget(buf: MpiBuffer, rank: number, offset = 0, options?: TargetOptions & SignalOption): MpiRequest<void> {
    return this.#request(Access.get, writableRegionOf(buf, 'buf'), undefined, rank, offset, 'noOp', options);
  }

  /** Under a lock, an `accumulate` whose request ends when `buf` may be reused. */
  raccumulate(
    buf: MpiBuffer,
    rank: number,
    offset: number,
    op: AccumulateOp,
    options?: TargetOptions & SignalOption,
  ): MpiRequest<void> {
    return this.#request(Access.accumulate, regionOf(buf, 'buf'), undefined, rank, offset, op, options);
  }

  /** Under a lock, a `getAccumulate` whose request ends when `result` holds the data. */
  rgetAccumulate(
    buf: MpiBuffer,
    result: MpiBuffer,
    rank: number,
    offset: number,
    op: AccumulateOp,
    options?: TargetOptions & SignalOption,
  ): MpiRequest<void> {
    return this.#request(Access.getAccumulate, ...operandsOf(buf, result, op), rank, offset, op, options);
  }

  /** Checks a call's target. Undefined if the call has nothing to do. */
  #land(
    kind: Access,
    origin: Region,
    rank: number,
    offset: unknown,
    options: TargetOptions | undefined,
  ): Landing | undefined {
    if (rank === PROC_NULL) return undefined;
    const { targets } = this;
    this.checkRank(rank);
    const { type, count } = origin;
    let landing: Landing;
    if (
      options === undefined &&
      count <= INT_MAX &&
      (targets.fit(type, count, rank, offset) || targets.fitAsBytes(origin, rank, offset))
    ) {
      landing = new Landing(rank, offset as number, count, type);
    } else {
      const { region, targetType, targetCount } = options ?? {};
      landing = targets.of(
        origin,
        rank,
        offset,
        targets.areaOf(rank, region),
        { targetType, targetCount },
        kind !== Access.get,
      );
    }
    this.exposure.epochs.admit(rank);
    // MPIs differ over empty operations, and some never complete their requests.
    return landing.count === 0 || landing.type.size === 0 ? undefined : landing;
  }

  /** A put or get, with a short way for plain arrays of the window's own type. */
  #move(
    kind: Access,
    origin: Region,
    rank: number,
    offset: number,
    options: TargetOptions | undefined,
  ): void {
    if (
      options !== undefined ||
      !origin.isPlain ||
      !this.targets.fit(origin.type, origin.count, rank, offset)
    ) {
      this.#access(kind, origin, undefined, rank, offset, undefined, options);
      return;
    }
    const { exposure } = this;
    exposure.epochs.admit(rank);
    try {
      accessAlike(Completion.byEpoch, exposure.id, kind, origin, rank, offset, 0, 0);
    } catch (error) {
      throw exposure.handle(error);
    }
    if (!exposure.origins.holdFirst(rank, origin)) this.hold(exposure, rank, origin, undefined);
  }

  #access(
    kind: Access,
    origin: Region,
    result: Region | undefined,
    rank: number,
    offset: unknown,
    op: unknown,
    options: TargetOptions | undefined,
  ): void {
    checkOptions(options, 'region', 'targetType', 'targetCount');
    const opId = opFor(kind, op, origin);
    const landing = this.#land(kind, origin, rank, offset, options);
    const { exposure } = this;
    if (landing === undefined || isIdle(kind, opId)) return;
    issue(exposure, Completion.byEpoch, 0, kind, origin, result ?? origin, landing, opId);
    this.hold(exposure, rank, origin, result);
  }

  /** Keeps the buffers of an operation that has been issued. @internal */
  protected hold(exposure: Exposure, rank: number, origin: Region, result: Region | undefined): void {
    const { origins } = exposure;
    origins.hold(rank, origin);
    if (result !== undefined) origins.hold(rank, result);
    if (origins.count >= HELD_LIMIT && exposure.epochs.isPassive) exposure.flushAll(false);
  }

  #request(
    kind: Access,
    origin: Region,
    result: Region | undefined,
    rank: number,
    offset: unknown,
    op: unknown,
    options: (TargetOptions & SignalOption) | undefined,
  ): MpiRequest<void> {
    const signal = checkSignal(checkOptions(options, 'region', 'targetType', 'targetCount', 'signal').signal);
    const opId = opFor(kind, op, origin);
    this.exposure.epochs.requireLock('A call that returns a request');
    const landing = this.#land(kind, origin, rank, offset, options);
    const { exposure } = this;
    if (signal?.aborted) return MpiRequest.aborted(signal);
    if (landing === undefined || isIdle(kind, opId)) return MpiRequest.of(undefined);
    const request = startSend({
      role: Role.other,
      context: exposure,
      issue: (_, id) =>
        issue(exposure, Completion.byRequest, id, kind, origin, result ?? origin, landing, opId),
      result: () => {},
      intact: () => origin.intact() && (result?.intact() ?? true),
    });
    return request === undefined ? MpiRequest.of(undefined) : request.abortOn(signal);
  }
}

const opFor = (kind: Access, op: unknown, origin: Region): number =>
  kind < Access.accumulate ? 0 : checkAccumulateOp(op, origin.type);

/** MPI allows noOp only in calls that fetch. */
const isIdle = (kind: Access, op: number): boolean => kind === Access.accumulate && op === OP_IDS.noOp;

/** Checks the two buffers of a getAccumulate. With noOp, which reads nothing of `buf`, the result sets the size. */
function operandsOf(buf: unknown, result: unknown, op: unknown): [Region, Region] {
  const room = writableRegionOf(result, 'result');
  if (op === 'noOp') return [room, room];
  const origin = regionOf(buf, 'buf');
  if (!sameNumbers(origin.type, room.type)) {
    throw new TypeError(`Expected ${origin.type.name} elements for result but received ${room.type.name}`);
  }
  if (origin.count * origin.type.size !== room.count * room.type.size) {
    throw new RangeError('Expected as many numbers for result as buf has');
  }
  return [origin.overlaps(room) ? origin.clone() : origin, room];
}

/** Hands a checked operation to MPI. */
export function issue(
  exposure: Exposure,
  completion: Completion,
  request: number,
  kind: Access,
  origin: Region,
  result: Region,
  landing: Landing,
  op: number,
): void {
  // A getter among the options could have detached a buffer.
  if (!origin.intact() || (result !== origin && !result.intact())) throw detachedError();
  try {
    access(
      completion,
      request,
      exposure.id,
      kind,
      origin.wire,
      result === origin ? origin : result.wire,
      landing,
      op,
    );
  } catch (error) {
    throw exposure.handle(error);
  }
}
