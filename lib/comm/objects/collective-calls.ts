import type { Combiner } from '../../datatype/op.js';
import { checkFunction, invalid, outOfRange } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import { load } from '../../runtime/progress.js';
import type { MpiRequest, SignalOption } from '../../runtime/request.js';
import type { Steps } from '../../runtime/steps.js';
import type { BaseCommunicator } from '../base-communicator.js';
import type { RootOption } from '../collectives/options.js';
import type { Envelope } from './envelope.js';
import { encodeEach, encodeOwn } from './loans.js';
import {
  alltoallObjects,
  encodeOperand,
  gatherObjects,
  reduceObjects,
  scatterObjects,
} from './object-collectives.js';
import { allgatherObjects, bcastObject } from './spreading.js';

/** Whether a blocking call would be all that this rank has to keep moving. */
const isAlone = (): boolean => load.drivers === 0;

/** The collectives on objects. Every rank gets a copy, of its own value too, so that one rank behaves like many. */
export abstract class ObjectCollectives {
  readonly #comm: BaseCommunicator;

  /** @internal */
  constructor(comm: BaseCommunicator) {
    this.#comm = comm;
  }

  #root(options: RootOption | undefined, also?: 'signal'): number {
    const { root } = checkOptions(options, 'root', also);
    return this.#comm.context.checkRoot(root);
  }

  #encodeEach(values: unknown, isLoan: boolean): Envelope[] {
    if (!Array.isArray(values)) throw invalid('values', 'an Array', values);
    const { size } = this.#comm;
    if (values.length !== size) throw outOfRange('the length of values', `${size}`, values.length);
    return encodeEach(values, size, isLoan);
  }

  /** Collective. Gives every rank a copy of the root's value. */
  bcast<T>(value: T | undefined | null, options?: RootOption): T {
    return this.#comm.perform(this.#bcast(value, this.#root(options), isAlone()));
  }

  /** Collective. The nonblocking `bcast`. */
  ibcast<T>(value: T | undefined | null, options?: RootOption & SignalOption): MpiRequest<T> {
    return this.#comm.launch(this.#bcast(value, this.#root(options, 'signal'), false), options);
  }

  #bcast(value: unknown, root: number, alone: boolean): Steps<unknown> {
    const { context } = this.#comm;
    return bcastObject(context, root === context.rank ? encodeOwn(value, alone) : undefined, root, alone);
  }

  /** Collective. Gives the root every rank's value, in rank order. */
  gather<T>(value: T, options?: RootOption): T[] | undefined {
    return this.#comm.perform(this.#gather(value, this.#root(options), isAlone()));
  }

  /** Collective. The nonblocking `gather`. */
  igather<T>(value: T, options?: RootOption & SignalOption): MpiRequest<T[] | undefined> {
    return this.#comm.launch(this.#gather(value, this.#root(options, 'signal'), false), options);
  }

  #gather(value: unknown, root: number, alone: boolean): Steps<unknown> {
    return gatherObjects(this.#comm.context, encodeOwn(value, alone), root, alone);
  }

  /** Collective. Gives every rank every rank's value, in rank order. */
  allgather<T>(value: T): T[] {
    return this.#comm.perform(this.#allgather(value, isAlone()));
  }

  /** Collective. The nonblocking `allgather`. */
  iallgather<T>(value: T, options?: SignalOption): MpiRequest<T[]> {
    return this.#comm.launch(this.#allgather(value, false), checkOptions(options, 'signal'));
  }

  #allgather(value: unknown, alone: boolean): Steps<unknown> {
    return allgatherObjects(this.#comm.context, encodeOwn(value, alone), alone);
  }

  /** Collective. Gives rank `i` the root's `values[i]`. */
  scatter<T>(values: readonly T[] | undefined | null, options?: RootOption): T {
    return this.#comm.perform(this.#scatter(values, this.#root(options), isAlone()));
  }

  /** Collective. The nonblocking `scatter`. */
  iscatter<T>(values: readonly T[] | undefined | null, options?: RootOption & SignalOption): MpiRequest<T> {
    return this.#comm.launch(this.#scatter(values, this.#root(options, 'signal'), false), options);
  }

  #scatter(values: unknown, root: number, alone: boolean): Steps<unknown> {
    const { context } = this.#comm;
    return scatterObjects(
      context,
      root === context.rank ? this.#encodeEach(values, alone) : undefined,
      root,
      alone,
    );
  }

  /** Collective. Sends `values[i]` to rank `i`, and returns what each rank sent here. */
  alltoall<T>(values: readonly T[]): T[] {
    return this.#comm.perform(this.#alltoall(values, isAlone()));
  }

  /** Collective. The nonblocking `alltoall`. */
  ialltoall<T>(values: readonly T[], options?: SignalOption): MpiRequest<T[]> {
    return this.#comm.launch(this.#alltoall(values, false), checkOptions(options, 'signal'));
  }

  #alltoall(values: unknown, alone: boolean): Steps<unknown> {
    return alltoallObjects(this.#comm.context, this.#encodeEach(values, alone), alone);
  }

  /** Collective. Combines all values in rank order, for the root. If the associative `fn` throws, so does the root. */
  reduce<T>(value: T, fn: Combiner<T>, options?: RootOption): T | undefined {
    return this.#comm.perform(this.#reduce(value, fn, this.#root(options), isAlone()));
  }

  /** Collective. The nonblocking `reduce`. */
  ireduce<T>(value: T, fn: Combiner<T>, options?: RootOption & SignalOption): MpiRequest<T | undefined> {
    return this.#comm.launch(this.#reduce(value, fn, this.#root(options, 'signal'), false), options);
  }

  /** Collective. Combines all values in rank order, for every rank. If the associative `fn` throws, so does every rank. */
  allreduce<T>(value: T, fn: Combiner<T>): T {
    return this.#comm.perform(this.#reduce(value, fn, undefined, isAlone()));
  }

  /** Collective. The nonblocking `allreduce`. */
  iallreduce<T>(value: T, fn: Combiner<T>, options?: SignalOption): MpiRequest<T> {
    return this.#comm.launch(this.#reduce(value, fn, undefined, false), checkOptions(options, 'signal'));
  }

  #reduce(value: unknown, fn: unknown, root: number | undefined, alone: boolean): Steps<unknown> {
    const { context } = this.#comm;
    return reduceObjects(
      context,
      encodeOperand(value, alone),
      checkFunction(fn as Combiner<unknown>, 'fn'),
      root,
      alone,
    );
  }
}
