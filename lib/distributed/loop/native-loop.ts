import {
  ArithmeticCode,
  MAX_REGISTERS,
  MAX_STEPS,
  STEP_NAMES,
  type Step,
  type StepName,
} from '../../binding/arithmetic.js';
import { isBigInt, isInteger, isNumeric, typeKey } from '../elements.js';
import type { Expression, Scalar } from './expression.js';
import type { Formula } from './formula.js';
import type { Pieces } from './pieces.js';

/** What becomes of the product of the roots. */
export type Ending = 'store' | 'stream' | 'sum';

/** A step before it has a register. Its inputs are earlier steps. */
interface Draft {
  readonly name: StepName;
  readonly inputs: readonly Draft[];
  /** The node whose array, value or start the step takes on each run. */
  readonly slot?: number;
  readonly value?: number;
}

/** A loop of nothing but arithmetic, which runs on vector instructions and needs no warming up. */
export class NativeLoop {
  readonly #code: ArithmeticCode;
  /** Pairs of a step and what it takes on each run: an array's offset, a scalar's value, or a node's index. */
  readonly #offsets: number[] = [];
  readonly #scalars: number[] = [];
  readonly #indices: number[] = [];

  private constructor(drafts: readonly Draft[], registers: readonly number[], nodes: readonly Expression[]) {
    const leaves = nodes.filter((node) => node.kind === 'leaf') as Expression[];
    const steps = drafts.map(({ name, inputs, slot, value = 0 }, step): Step => {
      const [a, b = a] = inputs.map((input) => registers[drafts.indexOf(input)]);
      if (name === 'sum') return [name, a, 0, 0];
      if (name === 'load' || name === 'store' || name === 'stream') {
        const array = slot === undefined ? leaves.length : leaves.indexOf(nodes[slot]);
        this.#offsets.push(step, array);
        return [name, a ?? registers[step], array, 0];
      }
      if (slot !== undefined) (name === 'index' ? this.#indices : this.#scalars).push(step, slot);
      return [name, registers[step], a ?? 0, b ?? value];
    });
    this.#code = new ArithmeticCode(steps);
  }

  /** The loop for all expressions of this shape, if they can have one. */
  static of(
    nodes: readonly Expression[],
    roots: readonly Expression[],
    ending: Ending,
  ): NativeLoop | undefined {
    const drafts = draft(nodes, roots, ending);
    if (!drafts || drafts.length > MAX_STEPS) return undefined;
    const registers = allot(drafts);
    return Math.max(...registers) < MAX_REGISTERS ? new NativeLoop(drafts, registers, nodes) : undefined;
  }

  /** Runs over a piece that starts at the view's `index`. Returns how many elements were done before a misfit. */
  run({ arrays, offsets, count }: Pieces, nodes: readonly Expression[], index: number): number {
    const code = this.#code;
    for (let pairs = this.#offsets, i = 0; i < pairs.length; i += 2)
      code.set(pairs[i], offsets[pairs[i + 1]]);
    for (let pairs = this.#scalars, i = 0; i < pairs.length; i += 2)
      code.set(pairs[i], Number((nodes[pairs[i + 1]] as Scalar).value));
    for (let pairs = this.#indices, i = 0; i < pairs.length; i += 2)
      code.set(pairs[i], index + nodes[pairs[i + 1]].start);
    return code.run(count, arrays);
  }

  /** Of the last run. */
  get sum(): number {
    return this.#code.sum;
  }
}

/** The steps that compute the roots, or undefined if some node is more than arithmetic. */
function draft(
  nodes: readonly Expression[],
  roots: readonly Expression[],
  ending: Ending,
): Draft[] | undefined {
  const drafts: Draft[] = [];
  let isPossible = true;
  const add = (name: string, inputs: readonly Draft[], rest?: Pick<Draft, 'slot' | 'value'>): Draft => {
    isPossible &&= STEP_NAMES.includes(name as StepName);
    drafts.push({ name: name as StepName, inputs, ...rest });
    return drafts[drafts.length - 1];
  };
  const expand = (formula: Formula, args: readonly Draft[], slot: number): Draft => {
    if ('value' in formula) return add('constant', [], formula);
    if ('operator' in formula)
      return add(
        formula.operator,
        formula.inputs.map((input) => expand(input, args, slot)),
      );
    isPossible &&= formula.argument <= args.length;
    return args[formula.argument] ?? add('index', [], { slot });
  };

  const compute = (node: Expression, inputs: readonly Draft[], slot: number): Draft => {
    if (node.kind === 'operation') return add(node.operator, inputs);
    if (node.kind !== 'call' && node.kind !== 'cast')
      return add({ leaf: 'load', scalar: 'constant', index: 'index' }[node.kind], [], { slot });
    const formula = node.kind === 'call' ? node.callback.formula : { argument: 0 };
    // A formula is about numbers, not bigints.
    const isKnown = formula && !(node.kind === 'call' && node.inputs.some(({ type }) => isBigInt(type)));
    // Only storing checks that a value is an integer. It rounds to float32 too.
    const isStored = ending !== 'sum' && node === roots[0];
    isPossible &&= Boolean(isKnown) && (isStored || !isInteger(node.type));
    const result = expand(formula ?? { value: 0 }, inputs, slot);
    return typeKey(node.type) === 'float32' && !isStored ? add('fround', [result]) : result;
  };
  // 64-bit integers are computed as float64 while that is exact. Larger ones are left to the compiled loop.
  const least = new Map<string, Draft>();
  const exact = (result: Draft, type: string): Draft => {
    if (!least.has(type))
      least.set(type, add('constant', [], { value: type === 'int64' ? Number.MIN_SAFE_INTEGER : 0 }));
    return add('exact', [result, least.get(type) as Draft]);
  };

  const results: Draft[] = [];
  const resultOf = (node: Expression) => results[nodes.indexOf(node)];
  for (const [slot, node] of nodes.entries()) {
    if (!isNumeric(node.type)) return undefined;
    const result = compute(node, node.inputs.map(resultOf), slot);
    results.push(isBigInt(node.type) ? exact(result, typeKey(node.type)) : result);
  }
  add(ending, [roots.map(resultOf).reduce((a, b) => add('mul', [a, b]))]);
  return isPossible ? drafts : undefined;
}

/** Gives each step a register. Using them again after their last reader keeps them in the nearest cache. */
function allot(drafts: readonly Draft[]): number[] {
  const holders: Draft[] = [];
  return drafts.map((draft, step) => {
    const later = drafts.slice(step + 1);
    const isFree = (holder: Draft) =>
      holder.name !== 'constant' && !later.some(({ inputs }) => inputs.includes(holder));
    const free = draft.name === 'constant' ? -1 : holders.findIndex(isFree);
    const register = free < 0 ? holders.length : free;
    holders[register] = draft;
    return register;
  });
}
