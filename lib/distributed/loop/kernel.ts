import { ArrayLoop, type LoopSource } from '../../codegen/array-loop.js';
import { unrolledLoop } from '../../codegen/unrolled-loop.js';
import { BasicType } from '../../datatype/basic.js';
import { RecordType } from '../../datatype/record/record.js';
import { codecOf } from '../../datatype/record/value.js';
import { type ElementType, isBigInt, isNumeric } from '../elements.js';
import type { AnyFunction, Callback } from './callback.js';
import { inliningCost, onlyReads } from './callback-text.js';
import { type Expression, OPERATORS, usesIndex } from './expression.js';
import { type convert, fit } from './fragments.js';

/** One element's turn in an unrolled loop, as source. */
export interface Turn {
  /** The variables that hold each root expression's value. */
  readonly values: readonly string[];
  /** Which copy of the loop body this is, from 0 to 7. */
  readonly lane: number;
  /** A statement that stores a value in the evaluation's target. */
  write(value: string): string;
}

/**
 * What a loop does with each element. A loop runs in many short calls; between them its results live in an
 * object that the source knows as `state`. The loop's own names, such as `count`, `end` and `at`, are taken.
 */
export interface Sink {
  /** Differs whenever the source does, given the expressions. */
  readonly key: string;
  readonly before?: string;
  each(turn: Turn): string;
  readonly after?: string;
  /** Has `before` and `after` run around every so many elements, a divisor of 4096, however long the calls are. */
  readonly stretch?: number;
  /** A user's function that `each` calls. */
  readonly callback?: Callback;
}

/** Runs over `count` elements, which start at `offsets` in `arrays` and at the view's `index`. */
export type Kernel = (
  arrays: unknown[],
  offsets: number[],
  values: unknown[],
  state: unknown,
  count: number,
  index: number,
  slowPath: typeof convert,
) => void;

/** The expressions of one loop, flattened. Its arrays are the leaves in order, then the target. */
export class Program {
  /** The run-time values that the source refers to: two slots a node, then one for the target. */
  readonly values: unknown[] = [];
  readonly #key: string;

  constructor(
    readonly nodes: readonly Expression[],
    readonly roots: readonly Expression[],
    private readonly targetType: ElementType | undefined,
    /** Whether the target is a block that each piece fills from its start, whatever the operands' offsets. */
    private readonly fillsBlock: boolean,
    functionOf: (callback: Callback) => AnyFunction,
  ) {
    let key = fillsBlock ? 'block ' : '';
    for (const node of nodes) {
      key += node.key;
      for (const input of node.inputs) key += SLOT_KEYS[nodes.indexOf(input)];
      key += ';';
      this.values.push(
        node.kind === 'call' ? functionOf(node.callback) : runTimeValue(node),
        asSmallInteger(node.start),
      );
    }
    this.values.push(targetType && codecFor(targetType));
    if (roots.length > 1) for (const root of roots) key += SLOT_KEYS[nodes.indexOf(root)];
    this.#key = key;
  }

  /** With `sameOffsets`, the loop uses one index for all arrays, which saves a quarter of its time. */
  loop(sink: Sink, sameOffsets: boolean): ArrayLoop<Kernel> {
    return ArrayLoop.of(this.#key + (sameOffsets ? '=' : '+') + sink.key, () =>
      this.#source(sink, sameOffsets),
    );
  }

  #source(sink: Sink, sameOffsets: boolean): LoopSource {
    const { nodes, targetType } = this;
    const leaves = nodes.filter((node) => node.kind === 'leaf') as Expression[];
    const isBlock = (array: number) => this.fillsBlock && array === leaves.length;
    const offsetIn = (array: number) =>
      (sameOffsets && !isBlock(array)) || array === 0 ? 'at' : `at + shift${array} | 0`;
    const nameOf = (node: Expression) => `v${nodes.indexOf(node)}`;

    const arrayCount = leaves.length + (targetType ? 1 : 0);
    const declarations = Array.from(
      { length: arrayCount },
      (_, i) => `const shift${i} = offsets[${i}] - begin | 0;`,
    );
    // Records go through their codec, which V8 can inline, so that unused fields are never even read.
    const openRecords = (array: number, slot: number) =>
      declarations.push(`const codec${array} = values[${slot}],
    bytes${array} = new DataView(array${array}.buffer, array${array}.byteOffset, array${array}.byteLength);`);
    const recordAt = (array: number, type: ElementType) =>
      `bytes${array}, (${offsetIn(array)}) * ${type.extent}`;
    if (targetType && !isNumeric(targetType)) openRecords(leaves.length, 2 * nodes.length);
    // Freezing takes longer than most callbacks. It is there to catch one that expects its changes to be stored.
    const callbacks = [
      sink.callback,
      ...nodes.map((node) => (node.kind === 'call' ? node.callback : undefined)),
    ];
    const read = callbacks.every((callback) => !callback || onlyReads(callback.fn)) ? 'read' : 'readFrozen';

    const statements = nodes.map((node, slot) => {
      const name = nameOf(node);
      const inputs = node.inputs.map(nameOf);
      if (node.kind === 'call' || node.kind === 'index') {
        declarations.push(`const index${slot} = index - begin + values[${2 * slot + 1}];`);
      }
      switch (node.kind) {
        case 'leaf': {
          const array = leaves.indexOf(node);
          if (isNumeric(node.type)) return `const ${name} = array${array}[${offsetIn(array)}];`;
          openRecords(array, 2 * slot);
          return `const ${name} = codec${array}.${read}(${recordAt(array, node.type)});`;
        }
        case 'scalar':
          declarations.push(`const ${name} = ${node.key === 'number' ? '+' : ''}values[${2 * slot}];`);
          return '';
        case 'index':
          return `const ${name} = index${slot} + at;`;
        case 'call':
          declarations.push(`const callback${slot} = values[${2 * slot}];`);
          if (usesIndex(node)) inputs.push(`index${slot} + at`);
          return `let ${name} = callback${slot}(${inputs});
            ${node.result === 'raw' ? '' : fit(node.type, name)}`;
        case 'cast': {
          const rounds = isBigInt(node.inputs[0].type) && isNumeric(node.type) && node.type.kind === 'float';
          return `let ${name} = ${rounds ? `Number(${inputs[0]})` : inputs[0]}; ${fit(node.type, name)}`;
        }
        default: {
          const exact = isBigInt(node.type);
          const [a, b] = node.inputs.map((input) =>
            isBigInt(input.type) === exact
              ? nameOf(input)
              : `${exact ? 'BigInt' : 'Number'}(${nameOf(input)})`,
          );
          const result = OPERATORS[node.operator][exact ? 1 : 0](a, b);
          return `let ${name} = ${result}; ${exact ? fit(node.type, name) : ''}`;
        }
      }
    });

    const values = this.roots.map(nameOf);
    const target = leaves.length;
    const write = (value: string) =>
      targetType && !isNumeric(targetType)
        ? `codec${target}.write(${recordAt(target, targetType)}, ${value}, 'each element');`
        : `array${target}[${offsetIn(target)}] = ${value};`;
    const each = (lane: number) => `${statements.join('\n')}
      ${sink.each({ values, lane, write })}`;
    const lanes = this.#lanes(sink);
    const loop = `${sink.before ?? ''}\n${unrolledLoop(lanes, each)}\n${sink.after ?? ''}`;
    const inStretches = `for (let next = begin, last = end; next < last; next += ${sink.stretch}) {
      const begin = next, end = Math.min(last, next + ${sink.stretch}); ${loop} }`;
    const body = `const begin = offsets[0] | 0, end = begin + count | 0;
      ${declarations.join('\n')}
      ${sink.stretch ? inStretches : loop}`;
    return {
      arrayCount,
      parameters: 'offsets, values, state, count, index, convert',
      body,
      isLight: lanes > 1,
    };
  }

  /** Unrolling halves a light loop's time, but a callback that is no longer inlined costs far more. */
  #lanes(sink: Sink): number {
    let cost = sink.callback ? inliningCost(sink.callback.fn) : 0;
    if (this.targetType && !isNumeric(this.targetType)) return 1;
    for (const node of this.nodes) {
      cost += codecCost(node.type) + (node.kind === 'call' ? inliningCost(node.callback.fn) : 2);
    }
    return [8, 4, 2].find((lanes) => (lanes + 1) * cost <= INLINING_BUDGET) ?? 1;
  }
}

const codecFor = (type: ElementType) => (type instanceof RecordType ? codecOf(type.form) : undefined);

/** Roughly the bytecode that inlining the codec of `type` takes. */
function codecCost(type: ElementType): number {
  if (!(type instanceof RecordType)) return 0;
  const { members } = type.form;
  return members.every(({ form }) => form instanceof BasicType) ? 40 * members.length : Infinity;
}

function runTimeValue(node: Expression): unknown {
  if (node.kind === 'scalar') return node.value;
  return node.kind === 'leaf' ? codecFor(node.type) : undefined;
}

/** Somewhat under the bytes that V8 inlines into one function. */
const INLINING_BUDGET = 750;

const SLOT_KEYS = Array.from({ length: 512 }, (_, slot) => ` ${slot}`);

/** The same number, in the representation that makes V8 use integer arithmetic on it. */
export function asSmallInteger(value: number): number {
  return (value | 0) === value ? value | 0 : value;
}
