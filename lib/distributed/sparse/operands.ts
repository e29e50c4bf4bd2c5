// The vectors that matrices and solvers work on.
import { types } from '../../datatype/index.js';
import { invalid, outOfRange } from '../../runtime/arguments.js';
import { isNumeric, typeName } from '../elements.js';
import type { Region } from '../layout/region.js';
import { checkView } from '../lazy-view.js';
import { Evaluation } from '../loop/evaluation.js';
import type { Team } from '../team.js';
import { DistributedVector } from '../vector.js';

/** Checks a view of `length` numbers, and makes it an operand of the collective call that is being checked. */
export function checkOperand(team: Team, value: unknown, name: string, length?: number): void {
  const view = checkView(value, name);
  if (view.team !== team) throw invalid(name, 'a view on the same communicator', 'one on another');
  if (view.length !== (length ?? view.length))
    throw outOfRange(name, `a view of length ${length}`, view.length);
  const { type } = view.expression;
  if (!isNumeric(type)) throw invalid(name, 'a view of numbers', typeName(type));
  team.expectAlike(+(view instanceof DistributedVector));
  if (view instanceof DistributedVector) view.store.claim();
  else Evaluation.of(view);
}

/** Whether the `local` of `view` is this rank's part of `region` as float64. Alike on all ranks. */
export function liesOn(view: unknown, region: Region): boolean {
  return (
    view instanceof DistributedVector &&
    view.store.type === types.float64 &&
    view.store.region().isAlignedWith(region)
  );
}

const serials = new WeakMap<object, number>();

/** Whether `view` is a vector that a matrix or the solver has returned since the team gave out `serial`. */
export function isResultSince(view: object, serial: number): view is DistributedVector {
  return (serials.get(view) ?? 0) > serial;
}

/** Vectors that are freed when a call ends, however it ends. */
export class Scratch {
  #vectors: DistributedVector[] = [];

  private constructor(private readonly team: Team) {}

  static during<T>(team: Team, work: (scratch: Scratch) => T): T {
    const scratch = new Scratch(team);
    try {
      return work(scratch);
    } finally {
      for (const vector of scratch.#vectors) vector.free();
    }
  }

  /** A float64 vector of zeros. Collective. */
  vector(length: number, like?: unknown): DistributedVector {
    const options =
      like instanceof DistributedVector ? { distribution: like.distribution, halo: like.halo } : {};
    const vector = DistributedVector.create(this.team.userComm, types.float64, length, options);
    this.#vectors.push(vector);
    return vector;
  }

  /** Lets `vector` outlive the call. */
  keep(vector: DistributedVector): DistributedVector {
    this.#vectors = this.#vectors.filter((other) => other !== vector);
    serials.set(vector, this.team.nextSerial());
    return vector;
  }
}
