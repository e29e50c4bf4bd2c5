import { invalid, outOfRange } from '../../runtime/arguments.js';
import { checkElementType, type Elements, type ElementType, isBigInt, isNumeric } from '../elements.js';
import { hasLongRuns, isWithinReach, pull } from '../exchange/direct.js';
import { realignPlan } from '../exchange/realign.js';
import type { Region } from '../layout/region.js';
import { VectorLayout } from '../layout/vector-layout.js';
import { Evaluation, type Source, WRITE } from '../loop/evaluation.js';
import { cast, type Expression, type Leaf, leaf } from '../loop/expression.js';
import { Store } from '../store.js';

/** Checks that `other` can be paired element by element with `view`. */
export function checkPairable(view: Source, other: Source, name: string): void {
  if (other.team !== view.team) throw invalid(name, 'a view on the same communicator', 'one on another');
  if (other.length !== view.length) throw outOfRange(name, `a view of length ${view.length}`, other.length);
  if (view.shape && other.shape && `${view.shape}` !== `${other.shape}`) {
    throw outOfRange(name, `a view of shape [${view.shape.join(', ')}]`, other.shape);
  }
}

/** The collective call `name`, which overwrites `target` with the expression that `check` returns. */
export function assign(name: string, target: Source<Leaf>, check: () => Expression): void {
  const { team, length, expression: destination } = target;
  write(team.enter(name, () => new Evaluation(team, length, [cast(check(), destination.type)], destination)));
  team.synchronize();
}

/** Fills an evaluation's target with its root. A step of a collective call, between two of its meetings. */
export function write(evaluation: Evaluation): void {
  const { team, roots, frame, length } = evaluation;
  const [root] = roots;
  const target = evaluation.target as Leaf;
  if (root.kind === 'leaf' && root.store !== target.store) {
    const region = root.store.region(root.start, length);
    // A plain copy needs no loop, and no array between the two.
    if (!region.isAlignedWith(frame) || !isNumeric(root.type) || isBigInt(root.type)) {
      if (isWithinReach(root.store) && hasLongRuns(root.store) && hasLongRuns(target.store)) {
        const { array, storage } = target.store;
        pull(root.store, root.start, frame, array, storage.offsetOf(team.rank, frame.first));
        return;
      }
      const plan = realignPlan(
        team,
        { region, storage: root.store.storage },
        { region: frame, storage: target.store.storage },
      );
      plan.runOnce(root.type, root.store.array, target.store.array);
      return;
    }
  }
  evaluation.fetch();
  team.attempt(() => evaluation.run(WRITE));
}

/** Moves the private `array`, this rank's part of `frame`, into `target`. A step of a collective call. */
export function deliver(array: Elements, frame: Region, { store, start }: Leaf): void {
  const to = { region: store.region(start, frame.length), storage: store.storage };
  realignPlan(store.team, { region: frame, storage: frame.packed() }, to).runOnce(
    store.type,
    array,
    store.array,
  );
}

/** A new vector's store for the caller to fill, which lies where `evaluation` reads its first operand. */
export function storeLike(evaluation: Evaluation, type: ElementType): Store {
  const { team, firstLeaf, length } = evaluation;
  const region = firstLeaf.store.region(firstLeaf.start, length);
  return new Store(team, type, VectorLayout.like(team, region, firstLeaf.store.layout), true);
}

export function materialize(view: Source, typeOption: () => unknown): Store {
  const { team, length, expression } = view;
  const evaluation = team.enter('materialize', () => {
    const type = typeOption();
    return new Evaluation(team, length, [
      type === undefined ? expression : cast(expression, checkElementType(type)),
    ]);
  });
  const { type } = evaluation.roots[0];
  const { layout } = evaluation.firstLeaf.store;
  const keepsLayout = layout.wrap && length === layout.partition.length;
  const result = keepsLayout ? new Store(team, type, layout, true) : storeLike(evaluation, type);
  return result.initialized(() => {
    write(evaluation.into(leaf(result)));
    team.synchronize();
  });
}
