import { checkFunction, invalid } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import { write } from '../algorithms/assign.js';
import { wordsOf } from '../elements.js';
import { StandingExchange } from '../exchange/standing.js';
import type { Callback } from '../loop/callback.js';
import { Evaluation } from '../loop/evaluation.js';
import { cast, leaf } from '../loop/expression.js';
import { standInFor } from '../loop/stand-in.js';
import { Store } from '../store.js';
import { discard, temporary } from '../temporary.js';
import { type Box, difference, intersection, shrunk } from './box.js';
import { Field } from './kernel.js';
import { GridLayout, layoutOf } from './layout.js';
import { COPIES, Sweep } from './sweep.js';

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

/** This rank's cells, by what a stencil does with them. */
interface Parts {
  /** Those that need no halo. */
  readonly interior: readonly Box[];
  readonly rim: readonly Box[];
  readonly edges: readonly Box[];
}

function partsOf(target: GridLayout, layouts: readonly GridLayout[]): Parts {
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
  return {
    interior: [interior],
    rim: difference(computed, interior),
    edges: difference(block, computed),
  };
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

const exchanges = new WeakMap<Field, StandingExchange>();

/** What fills the halo of `field`, which holds the cells of `store`. */
function exchangeOf(store: Store, field: Field): StandingExchange[] {
  const plan = store.layout.haloPlan(store.team);
  if (!plan) return [];
  const exchange = exchanges.get(field) ?? new StandingExchange(plan, field.type, field.array, true);
  exchanges.set(field, exchange);
  return [exchange];
}

/** A stencil with all worked out that stays the same from one call to the next. */
class Step {
  readonly #halos: { exchange: StandingExchange; field: Field }[];
  readonly #interior: Sweep;
  readonly #rim: Sweep;
  readonly #edges: Sweep;
  readonly #copy: Callback;
  readonly #key: string;

  /** `inputs` has the cells of each of the `stores`, which are aligned with the target. */
  constructor(
    private readonly target: Store,
    private readonly stores: readonly Store[],
    inputs: readonly Field[],
    parts: Parts,
    callback: Callback,
  ) {
    const output = fieldOf(target);
    this.#key = callback.key;
    this.#copy = COPIES[output.block.shape.length - 1];
    this.#interior = new Sweep(parts.interior, inputs, output, callback);
    this.#rim = new Sweep(parts.rim, inputs, output, callback);
    this.#edges = new Sweep(parts.edges, [inputs[0]], output, this.#copy);
    this.#halos = [...new Set(inputs)].flatMap((field) =>
      exchangeOf(stores[inputs.indexOf(field)], field).map((exchange) => ({ exchange, field })),
    );
  }

  isFor(given: readonly Store[], { key }: Callback): boolean {
    const { stores } = this;
    if (key !== this.#key || given.length !== stores.length) return false;
    for (let n = 0; n < stores.length; n++) if (given[n] !== stores[n]) return false;
    return true;
  }

  /** Ends the collective call. */
  run(callback: Callback, copiesEdges: boolean): void {
    const { target } = this;
    const fn = standInFor(callback, target, this.#interior.cells);
    const halos = this.#halos;
    for (let n = 0; n < halos.length; n++) halos[n].exchange.pack(halos[n].field.array).start();
    target.whileWriting(() => {
      target.team.attempt(() => {
        this.#interior.run(fn);
        if (copiesEdges) this.#edges.run(this.#copy.fn);
      });
      for (let n = 0; n < halos.length; n++) halos[n].exchange.finish();
      target.team.leave(() => this.#rim.run(fn));
    });
  }
}

/** Enough for the stages of a time step that write to one grid. */
const MOST_STEPS_KEPT = 8;

/** Each target's latest steps that need no copy of an input. */
const keptSteps = new WeakMap<Store, Step[]>();

/** The collective call that sets the cells of `target` from the neighbourhoods of those of its inputs. */
export function stencil(
  target: Store,
  checkInputs: () => Store[],
  callback: Callback,
  options: StencilOptions | undefined,
): void {
  const { team } = target;
  const { given, copiesEdges, known } = team.enter('stencil', () => {
    const { edges = 'copy' } = checkOptions(options, 'edges');
    if (edges !== 'copy' && edges !== 'keep') throw invalid('edges', "'copy' or 'keep'", edges);
    const copiesEdges = edges === 'copy';
    const given = checkInputs();
    checkFunction(callback.fn, 'fn');
    if (copiesEdges && given[0].type !== target.type) cast(leaf(given[0]), target.type);
    team.expectAlike(+copiesEdges);
    target.claim();
    for (let n = 0; n < given.length; n++) given[n].claim();
    const step = keptSteps.get(target)?.find((step) => step.isFor(given, callback));
    return { given, copiesEdges, known: step ?? partsOf(layoutOf(target), given.map(layoutOf)) };
  });
  if (known instanceof Step) known.run(callback, copiesEdges);
  else runAnew(target, given, known, callback, copiesEdges);
}

function runAnew(
  target: Store,
  given: Store[],
  parts: Parts,
  callback: Callback,
  copiesEdges: boolean,
): void {
  const copies = new Map<Store, Store>();
  const snapshot = given.includes(target) ? snapshotOf(target) : undefined;
  try {
    for (const input of new Set(given)) {
      if (input.layout.partition.key !== target.layout.partition.key)
        copies.set(input, alignedCopy(input, target));
    }
    const stores = given.map((input) => copies.get(input) ?? input);
    const inputs = stores.map((store) => (store === target ? (snapshot as Field) : fieldOf(store)));
    const step = new Step(target, stores, inputs, parts, callback);
    if (!snapshot && copies.size === 0)
      keptSteps.set(target, [step, ...(keptSteps.get(target) ?? [])].slice(0, MOST_STEPS_KEPT));
    step.run(callback, copiesEdges);
    discard(snapshot?.array);
  } finally {
    for (const copy of copies.values()) copy.free();
  }
}
