export const ARRAY_TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  BigInt64Array,
  BigUint64Array,
  Float32Array,
  Float64Array,
];

/** `values` as an array of `Type`. */
export const arrayOf = (Type, values) => Type.from(values, Type.name.startsWith('Big') ? BigInt : Number);

/** An array whose values depend on their position and on `salt`. */
export function filled(Type, length, salt) {
  const array = new Type(length);
  const convert = Type.name.startsWith('Big') ? BigInt : Number;
  for (let i = 0; i < length; i++) array[i] = convert(((i + 7 * salt) % 100) + 1);
  return array;
}
