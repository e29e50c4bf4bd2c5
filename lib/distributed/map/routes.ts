import { types } from '../../datatype/index.js';
import { unfilled } from '../temporary.js';
import { checkKey, type MapKey, ownerOf } from './keys.js';

/** From this many on, numbers travel faster in a typed array. */
const MANY = 64;

/** A list that is quick to send: `itemAt` of each index below `length`. */
export function listOf<T>(length: number, itemAt: (index: number) => T): ArrayLike<T> {
  let index = 0;
  if (length >= MANY && typeof itemAt(0) === 'number') {
    const numbers = unfilled(types.float64, length);
    for (let item: T; index < length; index++) {
      item = itemAt(index);
      if (typeof item !== 'number') break;
      numbers[index] = item;
    }
    if (index === length) return numbers as unknown as ArrayLike<T>;
  }
  const items: T[] = [];
  for (index = 0; index < length; index++) items.push(itemAt(index));
  return items;
}

/** Which of a list's keys each rank owns. */
export class Routes {
  /** The places in the list, owner by owner and in order for each. */
  readonly #places: Int32Array;
  /** Where in those each rank's start, and where the last one's end. */
  readonly #starts: Int32Array;

  constructor(keys: readonly MapKey[], ranks: number) {
    const owners = new Int32Array(keys.length);
    const next = new Int32Array(ranks + 1);
    for (let i = 0; i < owners.length; i++) {
      owners[i] = ownerOf(checkKey(keys[i]), ranks);
      next[owners[i] + 1]++;
    }
    for (let rank = 0; rank < ranks; rank++) next[rank + 1] += next[rank];
    this.#starts = next.slice();
    this.#places = new Int32Array(owners.length);
    for (let i = 0; i < owners.length; i++) this.#places[next[owners[i]]++] = i;
  }

  /** For each rank, those of `items` that go with its keys, or undefined if it has none. */
  deal<T>(items: readonly T[]): (ArrayLike<T> | undefined)[] {
    const [places, starts] = [this.#places, this.#starts];
    return Array.from(starts.subarray(1), (end, rank) => {
      const start = starts[rank];
      return start < end ? listOf(end - start, (nth) => items[places[start + nth]]) : undefined;
    });
  }

  /** The reverse of `deal`. */
  collect<T>(lists: readonly (ArrayLike<T> | undefined)[]): T[] {
    const places = this.#places;
    const items = new Array<T>(places.length);
    let next = 0;
    for (const list of lists)
      for (let nth = 0; list && nth < list.length; nth++) items[places[next++]] = list[nth];
    return items;
  }
}
