import type { BasicType } from '../../datatype/basic.js';
import { type ElementType, isBigInt, isNumeric, typeKey } from '../elements.js';
import { VectorLayout } from '../layout/vector-layout.js';
import type { AnyFunction } from '../loop/callback.js';
import { Evaluation, type Source } from '../loop/evaluation.js';
import { cast, type Leaf, leaf } from '../loop/expression.js';
import { fit } from '../loop/fragments.js';
import type { Sink } from '../loop/kernel.js';
import { Store } from '../store.js';
import { temporary } from '../temporary.js';
import { deliver, storeLike, write } from './assign.js';
import { Fold } from './fold.js';

export interface ScanArguments {
  readonly op: unknown;
  readonly initial: unknown;
  readonly out: Leaf | undefined;
}

/** Writes the running totals to `out`, or else returns them in a new store. */
export function scan(
  name: 'inclusiveScan' | 'exclusiveScan',
  view: Source,
  entry: AnyFunction,
  check: () => ScanArguments,
): Store | undefined {
  const { team, length } = view;
  const isExclusive = name === 'exclusiveScan';
  const { fold, first, out, evaluation } = team.enter(name, () => {
    const { op, initial, out } = check();
    const fold = new Fold(view, op, entry);
    const first = fold.checkInitial(initial) ?? (isExclusive ? fold.combiner.identity : undefined);
    if (isExclusive && first === undefined) {
      throw new TypeError('Expected a value for initial, which an exclusive scan with a function needs');
    }
    if (out) {
      out.store.claim(out.start, length);
      cast({ ...out, type: fold.type }, out.type);
    }
    return { fold, first, out, evaluation: Evaluation.of(view) };
  });

  const scanInto = (target: Leaf) => {
    if (!evaluation.callsBack) scanValues(evaluation, target, fold, first, isExclusive);
    else {
      // A scan reads its input twice, but callbacks run once: their results wait in the target if it is wide enough.
      const spare =
        target.type === fold.type ? undefined : new Store(team, fold.type, new VectorLayout(team, length));
      try {
        const values = spare ? leaf(spare) : target;
        const typed = cast(view.expression, fold.type);
        write(new Evaluation(team, length, [typed], values));
        // Other ranks may still be reading an operand that the target overlaps.
        if (spare) team.synchronize();
        scanValues(new Evaluation(team, length, [values]), target, fold, first, isExclusive);
      } finally {
        spare?.free();
      }
    }
    team.synchronize();
  };
  if (!out) return storeLike(evaluation, fold.type).initialized((result) => scanInto(leaf(result)));
  scanInto(out);
  return undefined;
}

function scanValues(
  evaluation: Evaluation,
  target: Leaf,
  fold: Fold,
  first: unknown,
  isExclusive: boolean,
): void {
  const { team, length } = evaluation;
  const writesInPlace = target.store.region(target.start, length).partition.isContiguous;
  (writesInPlace ? evaluation.into(target) : evaluation.inRankOrder()).fetch();
  const isLast = team.rank === team.size - 1;
  const totals = fold.totalsBelow(team, isLast ? undefined : team.attempt(() => fold.localTotal(evaluation)));
  const staged = writesInPlace ? undefined : temporary(target.type, evaluation.frame.count);
  team.attempt(() => {
    const state = fold.state(fold.combineAll([first, ...totals]));
    const sink = scanSink(fold, target.type, isExclusive);
    if (staged) evaluation.runInto(target.type, staged, sink, state);
    else evaluation.run(sink, state);
  });
  if (staged) deliver(staged, evaluation.frame, target);
}

function scanSink(fold: Fold, type: ElementType, isExclusive: boolean): Sink {
  const rounds = isNumeric(type) && type.kind === 'float';
  const sink = fold.sink(`scan ${isExclusive} ${typeKey(type)}`, ({ values: [value], write }) => {
    const check = type === fold.type && isBigInt(type) ? '' : fit(type, 'result');
    const output = `let result = ${rounds ? 'Number(total)' : 'total'}; ${check} ${write('result')}`;
    return isExclusive ? fold.stepAfter(output, 'total', value) : `${fold.accumulate(value)} ${output}`;
  });
  return isBigInt(fold.type) && !isExclusive ? withTotalInMemory(sink, fold.type) : sink;
}

/** V8 allocates a bigint that a variable carries from turn to turn. An inclusive scan's totals all fit an array. */
function withTotalInMemory(sink: Sink, type: ElementType): Sink {
  const kind = (type as BasicType).ArrayType.name;
  return {
    ...sink,
    before: `${sink.before} const cell = new ${kind}(1); cell[0] = BigInt(total);`,
    each: (turn) => `${turn.lane === 0 ? 'total = cell[0];' : ''} ${sink.each(turn)} cell[0] = total;`,
    after: `total = cell[0]; ${sink.after}`,
  };
}
