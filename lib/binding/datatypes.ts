import { addon } from './addon.js';

/** The predefined datatypes of native/datatypes.cc; an id is a position here. */
export const PREDEFINED_TYPES = [
  'int8',
  'uint8',
  'int16',
  'uint16',
  'int32',
  'uint32',
  'int64',
  'uint64',
  'float32',
  'float64',
  'byte',
  'address',
  'complex64',
  'complex128',
  'float64Int',
  'float32Int',
  'int16Int',
  'int32Int',
  'int64Int',
] as const;

export type PredefinedType = (typeof PREDEFINED_TYPES)[number];

/** The addon's handle of a predefined type. */
export const predefinedTypeId = (name: PredefinedType): number => PREDEFINED_TYPES.indexOf(name);

/**
 * How MPI says that a type was made. Among the integers, an order is 0 for C and 1 for Fortran, a distribution
 * is 0, 1 or 2 for block, cyclic or none, and a default block size is 0.
 */
export interface Envelope {
  combiner: string;
  integers: number[];
  addresses: number[];
  types: Envelope[];
  /** The addon's handle, or -1. */
  id: number;
  name: string;
  size: number;
  lb: number;
  extent: number;
}

/** Making and freeing datatypes. */
export const datatypes = addon as {
  addPredefinedTypes(): void;
  typeContiguous(count: number, type: number): number;
  typeHvector(count: number, blockLength: number, byteStride: number, type: number): number;
  typeStruct(blockLengths: Int32Array, byteOffsets: Float64Array, types: Int32Array): number;
  typeCommitResized(type: number, lb: number, extent: number): number;
  typeDup(type: number): number;
  typeFree(type: number): void;
  typePack(type: number, spread: Uint8Array, packed: Uint8Array, bytes: number, unpacks: number): void;
  typeToFortran(type: number): number;
  /** Undefined for an integer that is no datatype's handle. */
  typeDecode(fortran: number): Envelope | undefined;
};
