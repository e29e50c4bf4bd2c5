import type { BasicType } from '../datatype/basic.js';
import type { TypedArray } from '../datatype/typed-array.js';
import { outOfRange } from '../runtime/arguments.js';
import type { SignalOption } from '../runtime/request.js';
import { Calls } from './calls.js';
import type { Dispatcher, PoolStats } from './dispatcher.js';
import type { TaskOptions } from './feed.js';
import type { TaskRef } from './job.js';
import { Mapping } from './mapping.js';
import { pack } from './parcel.js';
import { type ComputeOptions, compute } from './placed/compute.js';
import { loadMatrix, matrixOf } from './placed/create.js';
import type { Crew } from './placed/crew.js';
import { AllocationDescriptor } from './placed/descriptor.js';
import type { PlacedMatrix, Split } from './placed/matrix.js';
import type { Matrix, Tile } from './placed/tile.js';
import { Streaming } from './streaming.js';
import type { TaskError } from './task-error.js';

/** The functions that a pool can run, by name. */
// biome-ignore lint/suspicious/noExplicitAny: each task has parameters of its own
export type Tasks = Record<string, (...args: any[]) => unknown>;

type Name<T> = keyof T & string;
type Input<F extends Tasks[string]> = Parameters<F> extends [] ? unknown : Parameters<F>[0];
type Inputs<F extends Tasks[string]> = Iterable<Input<F>> | AsyncIterable<Input<F>>;
type Result<F extends Tasks[string]> = Awaited<ReturnType<F>>;
type Operand<P> = P extends { data: infer A extends TypedArray } ? (Tile<A> extends P ? Split<A> | P : P) : P;
type Operands<P> = { [K in keyof P]: Operand<P[K]> };
/** The kind of array that `A` is, whatever its buffer, so that one variable can hold a matrix and its successors. */
type Plain<A, K = TypedArray> = K extends TypedArray ? (A extends K ? K : never) : never;
type ArrayOf<R> = R extends Matrix<infer A> ? Plain<A> : R extends bigint ? BigInt64Array : Float64Array;

/** A result of `stream`, with the input that it came from. */
export interface Streamed<I, V> {
  index: number;
  input: I;
  value: V;
  error?: undefined;
}

/** What `stream` gives for a task that threw, under `onError: 'collect'`. */
export interface StreamedError<I> {
  index: number;
  input: I;
  value?: undefined;
  error: TaskError;
}

/** Runs `call`, and turns what it throws at once into a rejection. */
function promised<V>(call: () => Promise<unknown>): Promise<V> {
  try {
    return call() as Promise<V>;
  } catch (error) {
    return Promise.reject(error);
  }
}

/** The last argument of `call`, if it is `{signal}` and so not the task's. The signal may be undefined. */
function callOptions(last: unknown): SignalOption | undefined {
  if (typeof last !== 'object' || last === null || !('signal' in last)) return undefined;
  const others = Object.keys(last).filter((key) => key !== 'signal');
  if (last.signal === undefined) return others.length === 0 ? {} : undefined;
  if (!(last.signal instanceof AbortSignal)) return undefined;
  if (others.length === 0) return { signal: last.signal };
  throw new TypeError(
    `Expected {signal} alone, after the task's arguments, but received it with ${others.join(', ')}`,
  );
}

/** Rank 0's handle on the workers, from `runPool`. No method is collective. */
export class Pool<T extends Tasks = Tasks> {
  /** The ranks that run tasks: all but 0, or 0 if it is alone. */
  readonly workers: readonly number[];
  /** Each task, with its open calls by their number of arguments. */
  readonly #tasks: Map<unknown, TaskRef & { calls: Calls[] }>;
  readonly #dispatcher: Dispatcher;
  readonly #crew: Crew;

  /** @internal */
  constructor(names: string[], dispatcher: Dispatcher, crew: Crew) {
    this.workers = dispatcher.workers;
    this.#tasks = new Map(names.map((name, id) => [name, { id, name, calls: [] }]));
    this.#dispatcher = dispatcher;
    this.#crew = crew;
  }

  /** A copy of the counters. */
  get stats(): PoolStats {
    return this.#dispatcher.stats;
  }

  #task(name: unknown): TaskRef & { calls: Calls[] } {
    this.#dispatcher.assertOpen();
    const task = this.#tasks.get(name);
    if (task !== undefined) return task;
    throw outOfRange('name', `one of the tasks (${[...this.#tasks.keys()].join(', ')})`, name);
  }

  /** Runs a task once, on a copy of `args`. A last argument `{signal}` cancels it, and is not passed on. */
  call<K extends Name<T>>(
    name: K,
    ...args: Parameters<T[K]> | [...Parameters<T[K]>, SignalOption]
  ): Promise<Result<T[K]>> {
    return promised(() => {
      const task = this.#task(name);
      const options = callOptions(args.at(-1));
      const signal = options?.signal;
      signal?.throwIfAborted();
      const packed = (options ? args.slice(0, -1) : args).map(pack);
      task.calls[packed.length] ??= new Calls(this.#dispatcher, task, packed.length);
      return task.calls[packed.length].add(packed, signal);
    });
  }

  /** Runs a task on each input, and returns the results in order. */
  map<K extends Name<T>>(
    name: K,
    inputs: Inputs<T[K]>,
    options?: TaskOptions & { onError?: 'throw' },
  ): Promise<Result<T[K]>[]>;
  map<K extends Name<T>>(
    name: K,
    inputs: Inputs<T[K]>,
    options: TaskOptions,
  ): Promise<(Result<T[K]> | TaskError)[]>;
  map(name: string, inputs: unknown, options?: TaskOptions): Promise<unknown[]> {
    return promised(() => new Mapping(this.#dispatcher, this.#task(name), inputs, options).promise);
  }

  /** Runs a task on each input, and yields the results as they finish. Pulls inputs only as the loop keeps up. */
  stream<K extends Name<T>>(
    name: K,
    inputs: Inputs<T[K]>,
    options?: TaskOptions & { onError?: 'throw' },
  ): AsyncGenerator<Streamed<Input<T[K]>, Result<T[K]>>, void, undefined>;
  stream<K extends Name<T>>(
    name: K,
    inputs: Inputs<T[K]>,
    options: TaskOptions,
  ): AsyncGenerator<Streamed<Input<T[K]>, Result<T[K]>> | StreamedError<Input<T[K]>>, void, undefined>;
  stream(name: string, inputs: unknown, options?: TaskOptions): AsyncGenerator<object, void, undefined> {
    return new Streaming(this.#dispatcher, this.#task(name), inputs, options).read();
  }

  /** A matrix with a copy of the row-major `data`. With `copy: false` it takes `data` over. Sends nothing yet. */
  matrix<A extends TypedArray>(
    data: A,
    rows: number,
    cols: number,
    options?: { copy?: boolean },
  ): PlacedMatrix<Plain<A>> {
    return matrixOf(this.#crew, data, rows, cols, options) as PlacedMatrix<Plain<A>>;
  }

  /** The matrix in a `.npy` file, of which each worker reads its own rows. `type` converts the elements. */
  load<A extends TypedArray = Float64Array>(
    path: string | URL,
    options?: { type?: BasicType<A> },
  ): Promise<PlacedMatrix<A>> {
    return promised(() => loadMatrix(this.#crew, path, options));
  }

  /** Runs a task on each tile where it lies. The results stay there, as the tiles of a new matrix. */
  compute<K extends Name<T>>(
    name: K,
    args: Operands<Parameters<T[K]>>,
    options?: ComputeOptions,
  ): Promise<PlacedMatrix<ArrayOf<Result<T[K]>>>> {
    return promised(() => compute(this.#crew, this.#task(name), args, options));
  }

  /** A descriptor of memory on the worker `rank`, with no allocation yet. */
  descriptor(rank: number): AllocationDescriptor {
    this.#dispatcher.assertOpen();
    if (!this.workers.includes(rank))
      throw outOfRange('rank', `a worker, from ${this.workers[0]} to ${this.workers.at(-1)},`, rank);
    return new AllocationDescriptor(this.#crew, rank);
  }
}
