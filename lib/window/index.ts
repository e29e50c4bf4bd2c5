export type { AccumulateOp } from './accessible.js';
export type { Flavor } from './allocation.js';
export type { Assertion, AssertOption } from './assertions.js';
export type { AtomicOptions, AtomicOut } from './atomic.js';
export type { LockOptions } from './passive-target.js';
export type { AttachedRegion, TargetOptions } from './target.js';
export { Window } from './window.js';
