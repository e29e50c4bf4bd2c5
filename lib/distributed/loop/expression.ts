import { types } from '../../datatype/index.js';
import { type ElementType, isBigInt, isInteger, isNumeric, typeKey } from '../elements.js';
import type { Store } from '../store.js';
import type { Callback } from './callback.js';
import { takesAtMost } from './callback-text.js';

/**
 * What a view computes for each index, as plain data. Nodes are immutable and may be shared. `start` is
 * added to the view's index before the node uses it, which is all that slicing changes.
 */
export type Expression = Leaf | Scalar | Index | Call | Operation | Cast;

interface Node<Kind> {
  readonly kind: Kind;
  readonly type: ElementType;
  readonly inputs: readonly Expression[];
  readonly start: number;
  /** Everything about this node that shapes the compiled loop. */
  readonly key: string;
}

export type Leaf = Node<'leaf'> & { readonly store: Store };
export type Scalar = Node<'scalar'> & { readonly value: unknown };
export type Index = Node<'index'>;
export type Operation = Node<'operation'> & { readonly operator: Operator };
/** Its input, checked to fit `type`. */
export type Cast = Node<'cast'>;
/**
 * Calls back with its inputs and the index. A `typed` result must fit the node's type, an `adaptable` one the
 * type of its destination if it has one, and a `raw` one goes to a sink as it is.
 */
export type Call = Node<'call'> & {
  readonly callback: Callback;
  readonly result: 'typed' | 'adaptable' | 'raw';
};

type Template = (a: string, b: string) => string;
const math =
  (name: string): Template =>
  (a) =>
    `Math.${name}(${a})`;

/** Each operator's source for numbers and, if it keeps 64-bit integers exact, for bigints. */
export const OPERATORS = {
  add: [(a, b) => `${a} + ${b}`, (a, b) => `${a} + ${b}`],
  sub: [(a, b) => `${a} - ${b}`, (a, b) => `${a} - ${b}`],
  mul: [(a, b) => `${a} * ${b}`, (a, b) => `${a} * ${b}`],
  div: [(a, b) => `${a} / ${b}`],
  pow: [(a, b) => `${a} ** ${b}`],
  minimum: [(a, b) => `Math.min(${a}, ${b})`, (a, b) => `${b} < ${a} ? ${b} : ${a}`],
  maximum: [(a, b) => `Math.max(${a}, ${b})`, (a, b) => `${b} > ${a} ? ${b} : ${a}`],
  neg: [(a) => `-${a}`, (a) => `-${a}`],
  abs: [math('abs'), (a) => `${a} < 0n ? -${a} : ${a}`],
  sqrt: [math('sqrt')],
  exp: [math('exp')],
  log: [math('log')],
  sin: [math('sin')],
  cos: [math('cos')],
  tan: [math('tan')],
  tanh: [math('tanh')],
  floor: [math('floor')],
  ceil: [math('ceil')],
  round: [math('round')],
  sign: [math('sign')],
} satisfies Record<string, Template[]>;

export type Operator = keyof typeof OPERATORS;

const NO_INPUTS: readonly Expression[] = [];

export function leaf(store: Store, start = 0): Leaf {
  return { kind: 'leaf', type: store.type, inputs: NO_INPUTS, start, key: typeKey(store.type), store };
}

/** `value` must fit `type`. */
export function scalar(type: ElementType, value: unknown): Scalar {
  const key = isNumeric(type) && !type.isBigInt ? 'number' : `${typeKey(type)} value`;
  return { kind: 'scalar', type, inputs: NO_INPUTS, start: 0, key, value };
}

export function index(): Index {
  return { kind: 'index', type: types.float64, inputs: NO_INPUTS, start: 0, key: 'index' };
}

export function call(callback: Callback, inputs: readonly Expression[], type?: ElementType): Call {
  const result = type ? 'typed' : 'adaptable';
  type ??= types.float64;
  return { kind: 'call', type, inputs, start: 0, key: callback.key + typeKey(type), callback, result };
}

export function rawCall(callback: Callback, inputs: readonly Expression[]): Call {
  return { kind: 'call', type: types.float64, inputs, start: 0, key: callback.key, callback, result: 'raw' };
}

/** `expression` as elements of `type`. Values that do not fit throw when the loop runs. */
export function cast(expression: Expression, type: ElementType): Expression {
  if (expression.type === type) return expression;
  if (expression.kind === 'call' && expression.result === 'adaptable') {
    return { ...call(expression.callback, expression.inputs, type), start: expression.start };
  }
  if (!isNumeric(type) || !isNumeric(expression.type)) {
    throw new TypeError(
      'Expected elements of the same record type, or numbers on both sides: map them first',
    );
  }
  return { kind: 'cast', type, inputs: [expression], start: 0, key: `as ${typeKey(type)}` };
}

const isWhole = (input: Expression) =>
  isInteger(input.type) ||
  input.kind === 'index' ||
  (input.kind === 'scalar' && Number.isSafeInteger(input.value));

/** Computes in float64, except that whole numbers with a 64-bit integer among them stay exact. */
export function operation(operator: Operator, inputs: readonly Expression[]): Operation {
  let type: ElementType = types.float64;
  if (
    inputs.some((input) => isBigInt(input.type)) &&
    OPERATORS[operator].length > 1 &&
    inputs.every(isWhole)
  ) {
    const isSigned = inputs.some((input) => typeKey(input.type).startsWith('int'));
    type = isSigned ? types.int64 : types.uint64;
  }
  if (type === types.float64) return { kind: 'operation', type, inputs, start: 0, key: operator, operator };
  // Making a bigint takes ten times as long as computing with it, so a constant is converted only once.
  const exact = inputs.map((input) =>
    input.kind === 'scalar' && typeof input.value === 'number' ? scalar(type, BigInt(input.value)) : input,
  );
  return { kind: 'operation', type, inputs: exact, start: 0, key: operator + typeKey(type), operator };
}

/** Whether the node itself may look at the element's index. */
export function usesIndex(node: Expression): boolean {
  return (
    node.kind === 'index' || (node.kind === 'call' && !takesAtMost(node.callback.fn, node.inputs.length))
  );
}

/** Keeps the generated function within what V8 optimizes. */
const MAX_NODES = 500;

/** The distinct nodes under `roots`, each after its inputs. */
export function nodesOf(roots: readonly Expression[]): Expression[] {
  const nodes: Expression[] = [];
  for (const root of roots) visit(root, nodes, 0);
  return nodes;
}

function visit(node: Expression, nodes: Expression[], depth: number): void {
  if (nodes.includes(node)) return;
  if (nodes.length + depth >= MAX_NODES) {
    throw new RangeError(
      `Expected a view of at most ${MAX_NODES} operands and operations: materialize() a part of it first`,
    );
  }
  for (const input of node.inputs) visit(input, nodes, depth + 1);
  nodes.push(node);
}

/** The expression whose element `i` is element `i + by` of `root`. */
export function shifted(root: Expression, by: number): Expression {
  const nodes = nodesOf([root]);
  const copies: Expression[] = [];
  for (const node of nodes) {
    const inputs = node.inputs.map((input) => copies[nodes.indexOf(input)]);
    copies.push(
      node.kind === 'leaf' ? leaf(node.store, node.start + by) : { ...node, inputs, start: node.start + by },
    );
  }
  return copies[copies.length - 1];
}
