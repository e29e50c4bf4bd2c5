import { types } from '../../datatype/index.js';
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
  const bits = type.size * 8;
  const otherwise = `${name} = convert(${name}, '${typeKey(type)}');`;
  if (type.kind === 'float') {
    const round = bits === 32 ? `${name} = Math.fround(${name});` : '';
    return `if (typeof ${name} !== 'number') ${otherwise} ${round}`;
  }
  if (type.isBigInt) {
    const wrapped = `BigInt.${type.kind === 'int' ? 'asIntN' : 'asUintN'}(64, ${name})`;
    return `if (typeof ${name} !== 'bigint' || ${wrapped} !== ${name}) ${otherwise}`;
  }
  const wrapped = `${name} << ${32 - bits} ${type.kind === 'int' ? '>>' : '>>>'} ${32 - bits}`;
  return `if (typeof ${name} !== 'number' || (${wrapped}) !== ${name}) ${otherwise}`;
}

/** The slow path of `fit`. */
export function convert(value: unknown, key: string): number | bigint {
  return convertScalar(types[key as 'float64'], value, 'each element');
}
