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
] as const;

/** Making and freeing datatypes. */
export const datatypes = addon as {
  addPredefinedTypes(): void;
  typeDup(type: number): number;
  typeFree(type: number): void;
};
