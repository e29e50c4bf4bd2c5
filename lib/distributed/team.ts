import { Collective } from '../binding/collectives.js';
import { agree } from '../comm/agree.js';
import { reduction } from '../comm/collectives/reductions.js';
import { type Communicator, checkCommunicator } from '../comm/communicator.js';
import { checkFunction, invalid } from '../runtime/arguments.js';
import { type Steps, step } from '../runtime/steps.js';

/** Memory that other ranks reach one-sidedly, and that has to be handed over when the ranks meet. */
interface Shared {
  sync(): void;
}

// The slots of the sums that the ranks form when they meet.
const FLAGS = 0;
const SIGNATURE = 1;
const SIGNATURE_SQUARED = 2;
/** Among few ranks, the first of one slot for each. */
const VALUE = 3;

/** In the sum of the flags, each rank that has failed counts this much, and each that wrote one-sidedly counts 1. */
const FAILURE = 2 ** 26;

/** Among this many ranks, telling everyone costs no more than finding out who needs to know. */
export const FEW_RANKS = 4;

/** How many numbers each rank contributes to `share`. */
export const SHARED_NUMBERS = 3;

const teams = new WeakMap<Communicator, Team>();

/**
 * The ranks that share distributed objects, and their synchronization.
 *
 * A collective call runs as `enter`, communication, `leave`. Each *meeting* is one small allreduce that
 * serves as a barrier, spreads failures, detects ranks that are in different calls, and can carry a sum.
 */
export class Team {
  readonly rank: number;
  readonly size: number;
  /** The private communicator. */
  readonly comm: Communicator;
  /** Whether any rank had written one-sidedly between the last two meetings. */
  sawRemoteWrites = false;
  /** Whether this rank has written one-sidedly since the last meeting. */
  wroteRemotely = false;
  /** Each rank's value at the last meeting, if the ranks are few. */
  readonly values: Float64Array | undefined;

  readonly #mine: Float64Array;
  readonly #sums: Float64Array<ArrayBuffer>;
  readonly #intoSums: { out: Float64Array<ArrayBuffer> };
  readonly #contribution = new Float64Array(SHARED_NUMBERS);
  readonly #intoContributions: { out: Float64Array<ArrayBuffer> };
  #touched: Shared[] = [];
  #call = '';
  #signature = 0;
  #failure: { error: unknown } | undefined;
  #inCallback = false;
  #batchDepth = 0;
  #serial = 0;

  private constructor(readonly userComm: Communicator) {
    this.comm = userComm.internal();
    this.rank = userComm.rank;
    this.size = userComm.size;
    const areFew = this.size <= FEW_RANKS;
    this.#mine = new Float64Array(VALUE + (areFew ? this.size : 1));
    this.#sums = this.#mine.slice();
    this.#intoSums = { out: this.#sums };
    this.values = areFew ? this.#sums.subarray(VALUE) : undefined;
    this.#intoContributions = { out: new Float64Array(SHARED_NUMBERS * this.size) };
  }

  /** Collective the first time. */
  static of(comm: Communicator): Team {
    const team = teams.get(checkCommunicator(comm)) ?? new Team(comm);
    teams.set(comm, team);
    return team;
  }

  get inBatch(): boolean {
    return this.#batchDepth > 0;
  }

  /** A number that is alike on all ranks, if all ask in the same order. */
  nextSerial(): number {
    return ++this.#serial;
  }

  /** Records an integer or a name that every rank must pass alike; the next meeting compares them. */
  expectAlike(value: number | string): void {
    if (typeof value === 'string') for (let i = 0; i < value.length; i++) this.#mix(value.charCodeAt(i));
    else this.#mix(value ^ (value / 2 ** 32));
  }

  #mix(bits: number): void {
    const product = Math.imul(this.#signature ^ bits, 0x2c1b3c6d) + 1;
    this.#signature = product ^ (product >>> 15);
  }

  /** Has `memory` handed over at the meetings of the current call. */
  touch(memory: Shared): void {
    this.#touched.push(memory);
  }

  isLoopingOver(memory: Shared): boolean {
    return this.#inCallback && this.#touched.includes(memory);
  }

  /** Starts the collective call `name`, whose errors until it meets are thrown on this rank alone. */
  begin(name: string): void {
    if (this.#inCallback) {
      throw new Error(`${name} is collective, so it cannot be called from a callback of ${this.#call}`);
    }
    this.userComm.assertLive();
    this.#call = name;
    this.#touched = [];
    this.expectAlike(name);
  }

  /** Starts the collective call `name` without meeting. If `check` throws, the others learn at their next meeting. */
  prepare<T>(name: string, check: () => T): T {
    this.begin(name);
    try {
      return check();
    } catch (error) {
      this.#signature = 0;
      // In a batch the others may be waiting for a message instead, so a meeting could hang.
      if (this.inBatch) throw error;
      this.#failure = { error };
      this.meet();
      throw error;
    }
  }

  /** Starts the collective call `name`. On return `check` has passed everywhere and earlier writes are visible. */
  enter<T>(name: string, check: () => T): T {
    const checked = this.prepare(name, check);
    this.synchronize();
    return checked;
  }

  /** Runs local work, which may call the user's code. If it throws, the next meeting throws on every rank. */
  attempt<T>(work: () => T): T | undefined {
    if (this.#failure) return undefined;
    this.#inCallback = true;
    try {
      return work();
    } catch (error) {
      this.#failure = { error };
      return undefined;
    } finally {
      this.#inCallback = false;
    }
  }

  /** Ends a collective call with local work, whose writes are visible to every rank on return. */
  leave(work: () => void): void {
    this.attempt(work);
    this.synchronize();
  }

  /** Runs local work and returns its result, or throws on every rank. Meets even in a batch. */
  agreeOn<T>(work: () => T): T {
    const result = this.attempt(work);
    this.meet();
    return result as T;
  }

  /** Meets, unless in a batch. */
  synchronize(): void {
    if (this.#batchDepth === 0) this.meet();
  }

  /** Waits for all ranks and returns the sum of their values. Throws if any failed or is in another call. */
  meet(value = 0): number {
    const mine = this.#mine;
    const sums = this.#sums;
    const failure = this.#failure;
    // 18 bits keep the sum of squares exact on 2^17 ranks.
    const signature = this.#signature >>> 14;
    mine[FLAGS] = failure ? FAILURE : 0;
    if (this.wroteRemotely) mine[FLAGS]++;
    mine[SIGNATURE] = signature;
    mine[SIGNATURE_SQUARED] = signature * signature;
    mine[this.values ? VALUE + this.rank : VALUE] = value;
    this.#failure = undefined;
    this.#signature = 0;
    this.wroteRemotely = false;

    // A getter or a callback of this call may have freed it, and the private communicator with it.
    this.userComm.assertLive();
    this.#handOver();
    this.comm.allreduce(mine, 'sum', this.#intoSums);
    this.sawRemoteWrites = (sums[FLAGS] & (FAILURE - 1)) > 0;
    if (this.sawRemoteWrites) this.#handOver();

    if (sums[FLAGS] >= FAILURE) {
      agree(this.comm, () => {
        if (failure) throw failure.error;
      });
    }
    // Unless all signatures are equal, no rank's matches both their mean and their mean square.
    if (
      sums[SIGNATURE] !== this.size * signature ||
      sums[SIGNATURE_SQUARED] !== this.size * signature * signature
    ) {
      throw new RangeError(
        `Expected every rank to call ${this.#call} with the same operands, lengths and options, but they differ`,
      );
    }
    let sum = sums[VALUE];
    for (let slot = VALUE + 1; slot < sums.length; slot++) sum += sums[slot];
    return sum;
  }

  /** Every rank's numbers, in rank order, in an array that the next call overwrites. Collective. */
  share(first: number, second = 0, third = 0): Float64Array {
    const contribution = this.#contribution;
    contribution[0] = first;
    contribution[1] = second;
    contribution[2] = third;
    return this.comm.allgather(contribution, this.#intoContributions);
  }

  /** A step for the queue of `comm`: whether `flag` is set on any rank. */
  *anyOf(flag: boolean): Steps<boolean> {
    return (yield* step(
      reduction(this.comm.context, Collective.allreduce, flag, 'lor', undefined),
    )) as boolean;
  }

  #handOver(): void {
    for (const memory of this.#touched) memory.sync();
  }

  /** Runs `block` with no meetings but those that carry data, between two that stand in for the rest. */
  batch<T>(block: () => T): T {
    this.enter('batch', () => checkFunction(block, 'block'));
    this.#batchDepth++;
    let result: T;
    try {
      result = block();
    } catch (error) {
      this.#failure = undefined;
      this.#signature = 0;
      throw error;
    } finally {
      this.#batchDepth--;
    }
    this.leave(() => {
      if (result instanceof Promise) throw invalid('block', 'a synchronous function', result);
    });
    return result;
  }
}
