export type { ElementOf, Elements, ElementType } from './elements.js';
export type { Indices } from './exchange/indexed.js';
export { Distribution } from './layout/distribution.js';
export type { Halo, HaloOption } from './layout/vector-layout.js';
export type { ElementOp } from './loop/combiner.js';
export { DistributedVector, type LayoutOptions } from './vector.js';
export type { ScanOptions, SortOptions, SumOptions, View } from './view.js';
export type { Segment, WritableView } from './writable-view.js';
export { type Zip, zip } from './zip.js';
