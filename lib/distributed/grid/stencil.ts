import { checkFunction, invalid } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import { write } from '../algorithms/assign.js';
import { wordsOf } from '../elements.js';
import type { Exchange } from '../exchange/plan.js';
import type { Callback } from '../loop/callback.js';
import { Evaluation } from '../loop/evaluation.js';
import { cast, leaf } from '../loop/expression.js';
import { Store } from '../store.js';
import { discard, temporary } from '../temporary.js';
import { type Box, difference, intersection, shrunk } from './box.js';
import { GridLayout, layoutOf } from './layout.js';
import { copyCells, Field, sweep } from './sweep.js';

/** What becomes of the cells whose halo reaches past an end of the grid. */
export interface StencilOptions {
  /** `'copy'`, the default, takes them from the first input. `'keep'` leaves the target's own. */
  edges?: 'copy' | 'keep';
}

const fields = new WeakMap<Store, Field>();

/** This rank's part of a grid. */
export function fieldOf(store: Store): Field {
  let field = fields.get(store);
  if (!field) {
    const { block, halo } = layoutOf(store);
    field = new Field(store.type, store.array, block, halo, true);
    fields.set(store, field);
  }
  return field;
}

/** The same in a copy, which writes to the grid leave alone. */
function snapshotOf(store: Store): Field {
  const { type, array, block, reach } = fieldOf(store);
  const copy = temporary(type, array.length);
  wordsOf(type, copy).set(wordsOf(type, array) as never);
  return new Field(type, copy, block, reach);
}

/** Ends a collective call with `work`, which writes to `target` and may call back. */
export function leaveWriting(target: Store, work: () => void): void {
  target.team.leave(() => whileWriting(target, work));
}

function whileWriting(target: Store, work: () => void): void {
  target.isBeingWritten = true;
  try {
    work();
  } finally {
    target.isBeingWritten = false;
  }
}

/** This rank's cells, by what a stencil does with them. */
interface Parts {
  readonly inputs: readonly GridLayout[];
  /** Those that need no halo. */
  readonly interior: readonly Box[];
  readonly rim: readonly Box[];
  readonly edges: readonly Box[];
}

/** The parts of each target's last stencil. */
const lastParts = new WeakMap<GridLayout, Parts>();

function partsOf(target: GridLayout, layouts: readonly GridLayout[]): Parts {
  const known = lastParts.get(target);
  if (known?.inputs.length === layouts.length && layouts.every((input, n) => input === known.inputs[n])) {
    return known;
  }
  const { shape, block } = target;
  for (const [n, layout] of layouts.entries()) {
    if (`${layout.shape}` === `${shape}`) continue;
    throw new RangeError(
      `Expected a grid of shape [${shape.join(', ')}] for input ${n} but received [${layout.shape.join(', ')}]`,
    );
  }
  const reach = shape.map((_, axis) => Math.max(...layouts.map(({ halo }) => halo[axis])));
  const edges = reach.map((width, axis) => {
    const wraps = layouts.filter(({ halo }) => halo[axis] > 0).map(({ periodic }) => periodic[axis]);
    if (!wraps.includes(true)) return width;
    if (!wraps.includes(false)) return 0;
    throw new RangeError(`Expected inputs that are all periodic on axis ${axis}, or none, but received both`);
  });
  const computed = intersection(block, shrunk({ starts: shape.map(() => 0), shape }, edges));
  const interior = shrunk(block, reach);
  const parts = {
    inputs: layouts,
    interior: [interior],
    rim: difference(computed, interior),
    edges: difference(block, computed),
  };
  lastParts.set(target, parts);
  return parts;
}

/** A copy of `input` on the ranks that hold the same cells of `target`. A step of a collective call. */
function alignedCopy(input: Store, target: Store): Store {
  const { team, type, length } = input;
  const { shape, options } = layoutOf(input);
  const { processGrid } = layoutOf(target).partition;
  return new Store(team, type, new GridLayout(team, shape, { ...options, processGrid })).initialized((copy) =>
    write(new Evaluation(team, length, [leaf(input)], leaf(copy))),
  );
}

/** The collective call that sets the cells of `target` from the neighbourhoods of those of its inputs. */
export function stencil(
  target: Store,
  checkInputs: () => Store[],
  callback: Callback,
  options: StencilOptions | undefined,
): void {
  const { team } = target;
  const { given, copiesEdges, parts } = team.enter('stencil', () => {
    const { edges = 'copy' } = checkOptions(options, 'edges');
    if (edges !== 'copy' && edges !== 'keep') throw invalid('edges', "'copy' or 'keep'", edges);
    const given = checkInputs();
    checkFunction(callback.fn, 'fn');
    if (edges === 'copy') cast(leaf(given[0]), target.type);
    team.expectAlike(edges);
    for (const store of [target, ...given]) store.claim();
    return { given, copiesEdges: edges === 'copy', parts: partsOf(layoutOf(target), given.map(layoutOf)) };
  });

  const copies: Store[] = [];
  let snapshot: Field | undefined;
  try {
    const exchanges: Exchange[] = [];
    const inputs: Field[] = [];
    for (const [n, input] of given.entries()) {
      inputs[n] = inputs[given.indexOf(input)];
      if (inputs[n]) continue;
      const isAligned = input.layout.partition.key === target.layout.partition.key;
      const store = isAligned ? input : copies[copies.push(alignedCopy(input, target)) - 1];
      if (store === target) snapshot = snapshotOf(store);
      inputs[n] = store === target ? (snapshot as Field) : fieldOf(store);
      const { array } = inputs[n];
      const plan = store.layout.haloPlan(team);
      if (plan) exchanges.push(plan.open(store.type).pack(array).post(array));
    }

    const output = fieldOf(target);
    team.attempt(() =>
      whileWriting(target, () => {
        sweep(parts.interior, inputs, output, callback);
        if (copiesEdges) copyCells(parts.edges, inputs[0], output);
      }),
    );
    for (const exchange of exchanges) exchange.wait().unpack();
    leaveWriting(target, () => sweep(parts.rim, inputs, output, callback));
    discard(snapshot?.array);
  } finally {
    for (const copy of copies) copy.free();
  }
}
