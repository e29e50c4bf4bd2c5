import { types } from 'node:util';

/** Up to this many containers, a list finds a repeated one faster than a set. */
const FEW = 8;
const NONE = {};

/** The objects and arrays met in one value. One that is reached twice must arrive as one object. */
export class Containers {
  declare private count: number;
  declare private readonly few: object[];
  declare private many: Set<object> | undefined;

  constructor() {
    this.count = 0;
    // A literal of its full length is made inline, and never grows.
    this.few = [NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE];
    this.many = undefined;
  }

  /** Notes `value`, and says whether this is the first time. */
  isNew(value: object): boolean {
    const { few } = this;
    if (this.count < FEW) {
      for (let i = 0; i < this.count; i++) if (few[i] === value) return false;
      few[this.count++] = value;
      return true;
    }
    this.many ??= new Set(few);
    const before = this.many.size;
    return this.many.add(value).size > before;
  }
}

/** Whether an array without holes has no property but its elements. */
export const hasOnlyElements = (array: unknown[]): boolean => Object.values(array).length === array.length;

/** Whether `value` is a map whose `size` and iterator are the built-in ones. `structuredClone` consults neither. */
export const isPlainMap = (value: object): value is Map<unknown, unknown> =>
  types.isMap(value) && !Object.hasOwn(value, 'size') && value[Symbol.iterator] === Map.prototype.entries;
