import { type PredefinedType, predefinedTypeId } from '../binding/datatypes.js';
import { basicTypes } from './basic.js';
import { Datatype } from './datatype.js';
import { run, sequence } from './layout/layout.js';
import { RecordType, type RecordValue, record } from './record/record.js';
import { struct } from './struct.js';

const { int16, int32, int64, float32, float64, byte } = basicTypes;

function predefined<F extends Record<string, Datatype>>(name: string, fields: F): RecordType<RecordValue<F>> {
  const id = predefinedTypeId(name as PredefinedType);
  return new RecordType(Object.entries(fields), {
    name,
    contents: { combiner: 'named' },
    id: id < 0 ? undefined : id,
  });
}

/** The complex numbers, for sum and prod. */
const complexTypes = {
  complex64: predefined('complex64', { re: float32, im: float32 }),
  complex128: predefined('complex128', { re: float64, im: float64 }),
};

/** The pairs, for minloc and maxloc. C's MPI has only those whose index is an int32. */
const pairTypes = {
  float64Int: predefined('float64Int', { value: float64, index: int32 }),
  float32Int: predefined('float32Int', { value: float32, index: int32 }),
  int16Int: predefined('int16Int', { value: int16, index: int32 }),
  int32Int: predefined('int32Int', { value: int32, index: int32 }),
  int64Int: predefined('int64Int', { value: int64, index: int32 }),
  float32Pair: predefined('float32Pair', { value: float32, index: float32 }),
  float64Pair: predefined('float64Pair', { value: float64, index: float64 }),
  int64Pair: predefined('int64Pair', { value: int64, index: int64 }),
};

/** Whether `type` is one of the complex numbers. @internal */
export const isComplex = (type: Datatype): boolean => Object.values<Datatype>(complexTypes).includes(type);

/** Whether `type` is one of the pairs. @internal */
export const isPair = (type: Datatype): boolean => Object.values<Datatype>(pairTypes).includes(type);

const longDoubleInt = new Datatype(() => ({
  name: 'longDoubleInt',
  shape: {
    layout: sequence([0, 16], [run(byte, 16, 16), int32.shape.layout]),
    lb: 0,
    ub: 32,
    explicit: false,
    alignment: 16,
  },
  contents: { combiner: 'named' },
  element: undefined,
  unit: undefined,
  unavailable: true,
}));

/** The predefined datatypes, and the builders that combine several types. */
export const types = Object.freeze({
  ...basicTypes,
  ...complexTypes,
  ...pairTypes,
  longDoubleInt,
  struct,
  record,
});
