// Rebuilds a type that other native code has made.
import { datatypes, type Envelope, PREDEFINED_TYPES } from '../binding/datatypes.js';
import { outOfRange } from '../runtime/arguments.js';
import type { AxisDistribution } from './axes.js';
import type { Datatype } from './datatype.js';
import { types } from './types.js';

/** MPI's names for C and Fortran numbers, by the prefix of the type here that has their size. */
const FAMILIES: [RegExp, string][] = [
  [/^MPI_(UNSIGNED.*|UINT\d+_T|C_BOOL|CHARACTER|PACKED)$/, 'uint'],
  [/^MPI_((SIGNED_)?CHAR|SHORT|INT|LONG|LONG_LONG(_INT)?|INTEGER\d*|INT\d+_T|AINT|OFFSET|COUNT)$/, 'int'],
  [/^MPI_(REAL\d*|DOUBLE_PRECISION)$/, 'float'],
  [/^MPI_(C_|CXX_)?(FLOAT_|DOUBLE_)?COMPLEX\d*$/, 'complex'],
];

function named({ id, name, size }: Envelope): Datatype {
  const family = FAMILIES.find(([names]) => names.test(name))?.[1];
  const type = (types as Record<string, unknown>)[PREDEFINED_TYPES[id] ?? `${family}${8 * size}`];
  if (type === undefined) throw outOfRange('id', 'a type whose numbers JavaScript has', name);
  return type as Datatype;
}

function build(envelope: Envelope): Datatype {
  const { combiner, integers, addresses } = envelope;
  if (combiner === 'named') return named(envelope);
  const parts = envelope.types.map(rebuild);
  const [type] = parts;
  const [first, second, third] = integers;
  const list = (from: number, index: number, length = first): number[] =>
    integers.slice(from + index * length, from + (index + 1) * length);
  const order = integers.at(-1) === 0 ? 'C' : 'F';
  switch (combiner) {
    case 'dup':
      return type.dup();
    case 'contiguous':
      return type.contiguous(first);
    case 'vector':
      return type.vector(first, second, third);
    case 'hvector':
      return type.hvector(first, second, addresses[0]);
    case 'indexed':
      return type.indexed(list(1, 0), list(1, 1));
    case 'hindexed':
      return type.hindexed(list(1, 0), addresses);
    case 'indexedBlock':
      return type.indexedBlock(second, list(2, 0));
    case 'hindexedBlock':
      return type.hindexedBlock(second, addresses);
    case 'struct':
      return types.struct(
        parts.map((type, i) => ({ type, count: integers[1 + i], byteOffset: addresses[i] })),
      );
    case 'subarray':
      return type.subarray(list(1, 0), list(1, 1), list(1, 2), { order });
    case 'darray': {
      const [shape, kinds, blocks, grid] = [0, 1, 2, 3].map((index) => list(3, index, third));
      const distributions = kinds.map((kind) => ['block', 'cyclic', 'none'][kind] as AxisDistribution);
      const blockSizes = blocks.map((size) => (size > 0 ? size : 'default'));
      return type.darray(first, second, shape, distributions, blockSizes, grid, { order });
    }
    case 'resized':
      return type.resized(addresses[0], addresses[1]);
    default:
      throw outOfRange('id', "a type made by MPI's C builders", combiner);
  }
}

/** Libraries differ on the bounds of some types, so each part keeps those that it has in this one. */
function rebuild(envelope: Envelope): Datatype {
  const { lb, extent } = envelope;
  const type = build(envelope);
  return type.lb === lb && type.extent === extent ? type : type.resized(lb, extent);
}

/** An equal type for a Fortran handle. */
export function decodeType(id: number): Datatype {
  const envelope = datatypes.typeDecode(id);
  if (envelope === undefined) throw outOfRange('id', 'the Fortran handle of a datatype', id);
  return rebuild(envelope);
}
