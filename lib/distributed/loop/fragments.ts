import { types } from '../../datatype/index.js';
import { fitsSource } from '../../datatype/record/value.js';
import { convertScalar, type ElementType, isNumeric, typeKey } from '../elements.js';

/** Source that reads `array[index]`. */
export function load(type: ElementType, array: string, index: string): string {
  return isNumeric(type) ? `${array}[${index}]` : `${array}.get(${index})`;
}

/** A statement that writes `value`, which already fits, to `array[index]`. */
export function store(type: ElementType, array: string, index: string, value: string): string {
  return isNumeric(type) ? `${array}[${index}] = ${value};` : `${array}.set(${index}, ${value});`;
}

/**
 * Statements that turn the variable `name` into a value of `type`, or throw. They need `convert` in scope,
 * and cost nothing where V8 can see that the value fits. Records are checked as they are stored.
 */
export function fit(type: ElementType, name: string): string {
  if (!isNumeric(type)) return '';
  const round = type.ArrayType === Float32Array ? `${name} = Math.fround(${name});` : '';
  // The sum has V8 turn a whole float into an integer once, and not again for each part of the test.
  const narrow =
    type.kind === 'float' || type.isBigInt ? '' : `if (typeof ${name} === 'number') ${name} += 0;`;
  return `${narrow} if (!(${fitsSource(type, name)})) ${name} = convert(${name}, '${typeKey(type)}'); ${round}`;
}

/** The slow path of `fit`. */
export function convert(value: unknown, key: string): number | bigint {
  return convertScalar(types[key as 'float64'], value, 'each element');
}
