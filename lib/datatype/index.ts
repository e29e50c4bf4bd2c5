export { BasicType, basicTypes as types, type ScalarOf } from './basic.js';
export { Datatype } from './datatype.js';
export { type BuiltInOp, type Combiner, Op, type ReduceOp } from './op.js';
export type { MpiBuffer } from './region.js';
export type { Scalar } from './scalar.js';
export type { TypedArray } from './typed-array.js';
