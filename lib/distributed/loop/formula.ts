import { instantiate } from '../../codegen/compile.js';
import { OPERATORS, type Operator } from './operators.js';

/** Arithmetic on constants and a function's arguments. */
export type Formula =
  | { readonly value: number }
  | { readonly argument: number }
  | { readonly operator: Operator; readonly inputs: readonly Formula[] };

const MAX_TEXT = 1000;
const PARAMETERS = String.raw`\(([\w$\s,]*)\)`;
const HEAD = new RegExp(
  String.raw`^(?:([\w$]+)\s*=>|${PARAMETERS}\s*=>|function(?:\s+[\w$]+)?\s*${PARAMETERS})\s*`,
);
/** A line break after `return` would end the statement. */
const RETURN = /^\{\s*return(?![\w$]) *(?=\S)([^;}]*);?\s*\}$/;
const TOKEN = /Math\.\w+\(|[a-z_$][\w$]*|(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|\+\+|--|\S/gi;

const SUMS = new Map<string, Operator>([
  ['+', 'add'],
  ['-', 'sub'],
]);
const PRODUCTS = new Map<string, Operator>([
  ['*', 'mul'],
  ['/', 'div'],
]);
const FUNCTIONS = new Map<string, Operator>([
  ['Math.abs(', 'abs'],
  ['Math.sqrt(', 'sqrt'],
  ['Math.floor(', 'floor'],
  ['Math.ceil(', 'ceil'],
  ['Math.min(', 'minimum'],
  ['Math.max(', 'maximum'],
]);

/**
 * What `fn` computes from numbers, if its text is nothing but arithmetic on its arguments and on literals.
 * Calling such a function has no effect, so the formula can stand in for it.
 */
export function formulaOf(fn: (...args: number[]) => unknown): Formula | undefined {
  const text = Function.prototype.toString.call(fn);
  const head = text.length <= MAX_TEXT ? HEAD.exec(text) : null;
  if (!head) return undefined;
  const parameters = (head[1] ?? head[2] ?? head[3]).match(/[\w$]+/g) ?? ([] as string[]);
  const body = text.slice(head[0].length);
  const tokens = (RETURN.exec(body)?.[1] ?? body).match(TOKEN) ?? [];
  const formula = parameters.includes('Math') ? undefined : parse(tokens, parameters);
  if (!formula || !body.includes('Math.')) return formula;
  return agrees(fn, formula, parameters.length) ? formula : undefined;
}

function parse(tokens: readonly string[], parameters: readonly string[]): Formula | undefined {
  let at = 0;
  const skip = (token: string) => tokens[at] === token && ++at > 0;
  const chain = (operators: Map<string, Operator>, operand: () => Formula | undefined) => {
    let left = operand();
    while (left && operators.has(tokens[at])) {
      const operator = operators.get(tokens[at++]) as Operator;
      const right = operand();
      left = right && { operator, inputs: [left, right] };
    }
    return left;
  };
  const sum = () => chain(SUMS, () => chain(PRODUCTS, factor));
  const factor = (): Formula | undefined => {
    const token = tokens[at++] ?? '';
    if (/^\.?\d/.test(token)) return { value: Number(token) };
    if (parameters.includes(token)) return { argument: parameters.lastIndexOf(token) };
    if (token === '-') {
      const input = factor();
      return input && { operator: 'neg', inputs: [input] };
    }
    const operator = FUNCTIONS.get(token);
    if (!operator && token !== '(') return undefined;
    const inputs = [sum()];
    if (operator && OPERATORS[operator][0].length === 2) inputs.push(skip(',') ? sum() : undefined);
    if (inputs.includes(undefined) || !skip(')')) return undefined;
    return operator ? { operator, inputs: inputs as Formula[] } : inputs[0];
  };
  const formula = sum();
  return at === tokens.length ? formula : undefined;
}

function sourceOf(formula: Formula): string {
  if ('value' in formula) return `${formula.value}`;
  if ('argument' in formula) return `args[${formula.argument}]`;
  const [a, b] = formula.inputs.map(sourceOf);
  return `(${OPERATORS[formula.operator][0](a, b)})`;
}

/** Where `fn` was written, `Math` may be something else than it is here. Trying `fn` out shows that. */
function agrees(fn: (...args: number[]) => unknown, formula: Formula, count: number): boolean {
  const compute = instantiate<(args: number[]) => number>(`(args) => ${sourceOf(formula)}`);
  try {
    return [0.37, -1.61, 4321.9].every((scale) => {
      const args = Array.from({ length: count }, (_, i) => scale * (i + Math.SQRT2));
      return Object.is(fn(...args), compute(args));
    });
  } catch {
    return false;
  }
}
