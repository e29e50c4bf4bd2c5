// Rank 0's side of `compute`.
import type { TypedArray } from '../../datatype/typed-array.js';
import { checkInteger, checkSignal, invalid } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import type { SignalOption } from '../../runtime/request.js';
import { onAbort } from '../abort.js';
import { Job, type TaskRef } from '../job.js';
import { type Packed, pack, sizeOf } from '../parcel.js';
import { type Report, TaskError } from '../task-error.js';
import { Copies, type Copy } from './copies.js';
import type { Crew } from './crew.js';
import { PlacedMatrix, Split } from './matrix.js';
import { band, type Combine, checkCombine, isAxis, wholeRange } from './range.js';
import type { ResultShape, TileOrder } from './tile.js';

/** Far more would overflow the stack of the call. */
const MAX_ARGUMENTS = 2 ** 15;

/** The options of `compute`. */
export interface ComputeOptions extends SignalOption {
  /** How the results make up a matrix. By default they lie as the tiles of the first split matrix do. */
  combine?: Combine;
}

type Outcome = ResultShape | TaskError;
type Ticket = { index: number; resolve(outcome: Outcome): void };

/** Its tasks are bound to their workers, so none waits to be taken. */
class TileJob extends Job<Ticket> {
  override readonly onTiles = true;
  protected readonly fresh = 0;

  protected takeFresh(): undefined {}

  deliver([{ index, resolve }]: Ticket[], [result]: unknown[], failed: number[], rank: number): void {
    resolve(
      failed.length > 0 ? new TaskError(this.task.name, rank, index, result as Report) : (result as Outcome),
    );
  }

  abandon(): void {}
}

/** The splits among `args`, by their position. */
function splitsIn(crew: Crew, args: unknown): Map<number, Split> {
  if (!Array.isArray(args)) throw invalid('args', 'an Array', args);
  checkInteger(args.length, 'the length of args', 0, MAX_ARGUMENTS);
  const splits = new Map<number, Split>();
  for (const [position, argument] of args.entries()) {
    const name = `args[${position}]`;
    if (argument instanceof PlacedMatrix)
      throw invalid(name, "a matrix's byRows(), byCols() or whole()", argument);
    if (!(argument instanceof Split)) continue;
    if (argument.matrix.copies.crew !== crew)
      throw new TypeError(`Expected a matrix of this pool for ${name}`);
    for (const other of splits.values()) {
      if (other.matrix === argument.matrix && (other.inPlace || argument.inPlace))
        throw new TypeError(`Expected a matrix that is split in place only once, but ${name} repeats it`);
      const [first, own] = [other, argument].map(({ matrix, axis }) => axis && matrix[axis]);
      if (first !== undefined && own !== undefined && first !== own)
        throw new RangeError(`Expected ${first} ${argument.axis} to split for ${name} but received ${own}`);
    }
    splits.set(position, argument);
  }
  if (splits.size === 0) throw new TypeError("Expected a matrix's byRows(), byCols() or whole() among args");
  return splits;
}

/** The matrix that the workers' results make up. */
function combined(crew: Crew, id: number, shapes: ResultShape[], combine: Combine): Copies {
  const [first] = shapes;
  const describe = ({ kind, rows, cols }: ResultShape) => `a ${kind} of ${rows} × ${cols}`;
  for (const [index, shape] of shapes.entries()) {
    const fits = (['rows', 'cols'] as const).every((axis) => axis === combine || shape[axis] === first[axis]);
    if (fits && shape.kind === first.kind) continue;
    throw new (fits ? TypeError : RangeError)(
      `Expected results that combine by '${combine}', but tile 0 gave ${describe(first)} and tile ${index} ${describe(shape)}`,
    );
  }
  let whole = wholeRange(first.rows, first.cols);
  let ranges = shapes.map(() => whole);
  if (isAxis(combine)) {
    let end = 0;
    ranges = shapes.map((shape) => {
      end += shape[combine];
      return band(whole, combine, end - shape[combine], shape[combine]);
    });
    whole = band(whole, combine, 0, end);
  }
  return new Copies(crew, first.kind, whole).adopt(id, ranges, combine);
}

/** Ends the wait for `work` when `signal` fires. Tasks cannot be stopped, so their result is freed when it comes. */
function abortable(work: Promise<PlacedMatrix<TypedArray>>, signal: AbortSignal): typeof work {
  return new Promise((resolve, reject) => {
    const unhook = onAbort(signal, () => reject(signal.reason));
    work.then((matrix) => (signal.aborted ? matrix.free() : resolve(matrix)), reject).finally(unhook);
  });
}

export function compute(
  crew: Crew,
  task: TaskRef,
  args: unknown,
  options: ComputeOptions | undefined,
): Promise<PlacedMatrix<TypedArray>> {
  const { dispatcher, workers } = crew;
  const splits = splitsIn(crew, args);
  const leading = [...splits.values()].find(({ axis }) => axis !== undefined);
  const combine = checkCombine(checkOptions(options, 'combine', 'signal').combine ?? leading?.axis ?? 'rows');
  const signal = checkSignal(options?.signal);
  signal?.throwIfAborted();
  const values = Array.from(args as unknown[], (value, position) =>
    splits.has(position) ? undefined : pack(value),
  );
  const count = leading?.ranges(workers.length).length ?? workers.length;

  function runTiles(placed: Copy[][], resultId: number): Promise<Outcome>[] {
    const job = new TileJob(task, 1 + values.length, 1);
    // Numbers ride along with the order, which is not data.
    for (const value of values)
      if (typeof value === 'object') dispatcher.counts.bytesSent += count * sizeOf(value);
    return workers.slice(0, count).map((rank, index) => {
      const tiles = [...splits].map(([position, { inPlace }], nth) => {
        const { allocation, range } = placed[nth][index];
        return { position, id: allocation.block.id, range, inPlace };
      });
      const order: Packed = pack({ index, resultId, tiles } satisfies TileOrder);
      return new Promise((resolve) =>
        dispatcher.give(rank, job, { items: [{ index, resolve }], args: [order, ...values] }),
      );
    });
  }

  const matrices = [...new Set([...splits.values()].map(({ matrix }) => matrix))];
  const work = PlacedMatrix.inTurn(matrices, async () => {
    const placed: Copy[][] = [];
    for (const split of splits.values()) {
      signal?.throwIfAborted();
      placed.push(await split.matrix.copies.place(split.ranges(count), split.axis ?? 'rows'));
    }
    signal?.throwIfAborted();
    for (const [nth, { matrix, inPlace }] of [...splits.values()].entries())
      if (inPlace) matrix.copies.outdate(placed[nth]);
    const resultId = crew.newId();
    const outcomes = await Promise.all(runTiles(placed, resultId));
    try {
      for (const outcome of outcomes) if (outcome instanceof TaskError) throw outcome;
      return new PlacedMatrix<TypedArray>(combined(crew, resultId, outcomes as ResultShape[], combine));
    } catch (error) {
      for (const rank of workers.slice(0, count)) crew.tell(rank, 'drop', resultId);
      throw error;
    }
  });
  return signal ? abortable(work, signal) : work;
}
