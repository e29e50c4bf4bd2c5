import { Datatype } from '../datatype/datatype.js';
import { checkOptions } from '../runtime/arguments.js';
import { Distribution } from './layout/distribution.js';

/** Like `checkOptions`. A type or a distribution is an object too, and would pass for options that set nothing. */
export function checkNamed<O extends object>(options: O | undefined): Partial<O> {
  if (!(options instanceof Datatype || options instanceof Distribution)) return checkOptions(options);
  const name = options instanceof Distribution ? 'distribution' : 'type';
  throw new TypeError(`Expected {${name}} for options but received the ${name} itself`);
}
