export { ANY_SOURCE, ANY_TAG, PROC_NULL, ROOT } from '../binding/constants.js';
export { type Attributes, Keyval, type KeyvalOptions } from './attributes.js';
export type { ErrorHandler } from './error-scope.js';
export { MpiError } from './errors.js';
/** @internal */
export { observe } from './hook.js';
export type { Info, InfoOption } from './info.js';
export { type LibraryInfo, library, processorName, wtime } from './library.js';
export { abort, finalize } from './lifecycle.js';
export { type PersistentRequest, startAll } from './persistent-request.js';
export { type Random, random } from './random.js';
export { MpiRequest, type SignalOption } from './request.js';
export { type Completion, testAll, testAny, testSome, waitAll, waitAny, waitSome } from './wait.js';
