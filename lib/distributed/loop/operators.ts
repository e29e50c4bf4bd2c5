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
