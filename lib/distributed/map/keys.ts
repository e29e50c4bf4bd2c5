import { invalid } from '../../runtime/arguments.js';

/** As in a `Map`, `1`, `1n` and `'1'` are three keys, while `0` and `-0` are one. */
export type MapKey = string | number | bigint;

/** The most that V8 puts in a `Map`. */
export const MAX_KEYS = 2 ** 24;

export const tooManyKeys = (): Error =>
  new RangeError(
    `A rank can hold ${MAX_KEYS} keys of a DistributedMap, and as many pending; use more ranks or flush more often`,
  );

export function checkKey<K>(key: K): K {
  if (typeof key === 'string' || typeof key === 'number' || typeof key === 'bigint') return key;
  throw invalid('key', 'a string, a number or a bigint', key);
}

const bits = new DataView(new ArrayBuffer(8));

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

export function hashOf(key: MapKey, seed: number): number {
  if (typeof key === 'number') {
    // NaN has many bit patterns, and zero has two.
    bits.setFloat64(0, key || 0);
    return mix(mix(mix(seed, bits.getInt32(0)), bits.getInt32(4)), 0);
  }
  const text = typeof key === 'string' ? key : key.toString(16);
  let hash = seed;
  for (let i = 0; i < text.length; i++) hash = mix(hash, text.charCodeAt(i));
  return mix(hash, 0);
}

export function ownerOf(key: MapKey, ranks: number): number {
  return (hashOf(key, 1) >>> 1) % ranks;
}
