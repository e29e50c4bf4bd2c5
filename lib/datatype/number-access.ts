// One number of any type in memory. Indexing typed arrays of more than four kinds at one site calls V8's runtime.
import { endianness } from 'node:os';
import type { BasicType } from './basic.js';

const LITTLE = endianness() === 'LE';

/** Stores a checked number of `type`. */
export function writeNumber(bytes: DataView, at: number, type: BasicType, value: number | bigint): void {
  const { size } = type;
  if (typeof value === 'bigint') bytes.setBigInt64(at, value, LITTLE);
  else if (size === 8) bytes.setFloat64(at, value, LITTLE);
  else if (size === 1) bytes.setInt8(at, value);
  else if (size === 2) bytes.setInt16(at, value, LITTLE);
  else if (type.kind === 'float') bytes.setFloat32(at, value, LITTLE);
  else bytes.setInt32(at, value, LITTLE);
}

/** Loads a number of `type`. */
export function readNumber(bytes: DataView, at: number, { size, kind }: BasicType): number | bigint {
  if (kind === 'float') return size === 8 ? bytes.getFloat64(at, LITTLE) : bytes.getFloat32(at, LITTLE);
  const signed = kind === 'int';
  if (size === 4) return signed ? bytes.getInt32(at, LITTLE) : bytes.getUint32(at, LITTLE);
  if (size === 8) return signed ? bytes.getBigInt64(at, LITTLE) : bytes.getBigUint64(at, LITTLE);
  if (size === 2) return signed ? bytes.getInt16(at, LITTLE) : bytes.getUint16(at, LITTLE);
  return signed ? bytes.getInt8(at) : bytes.getUint8(at);
}
