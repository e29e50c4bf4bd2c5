import type { Combiner } from '../../datatype/op.js';
import { checkFunction, invalid, outOfRange } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import type { MpiRequest, SignalOption } from '../../runtime/request.js';
import type { Steps } from '../../runtime/steps.js';
import type { BaseCommunicator } from '../base-communicator.js';
import type { RootOption } from '../collectives/options.js';
import { encode } from './codec.js';
import type { Envelope } from './envelope.js';
import {
  allgatherObjects,
  alltoallObjects,
  bcastObject,
  gatherObjects,
  reduceObjects,
  scatterObjects,
} from './object-collectives.js';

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
