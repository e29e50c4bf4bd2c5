import { Datatype } from '../datatype/datatype.js';
import { type Checked, checkOptions, type Names } from '../runtime/options.js';
import { Distribution } from './layout/distribution.js';

/** Like `checkOptions`. A type or a distribution is an object too, and would pass for options that set nothing. */
export function checkNamed<O extends object, const K extends string>(
  options: O | undefined,
  ...known: Names<K>
): Checked<O, K> {
  if (!(options instanceof Datatype || options instanceof Distribution))
    return checkOptions(options, ...known);
  const name = options instanceof Distribution ? 'distribution' : 'type';
  throw new TypeError(`Expected {${name}} for options but received the ${name} itself`);
}
