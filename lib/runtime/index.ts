export { ANY_SOURCE, ANY_TAG, PROC_NULL } from '../binding/constants.js';
export { type Attributes, Keyval, type KeyvalOptions } from './attributes.js';
export { MpiError } from './errors.js';
export { type LibraryInfo, library, processorName, wtime } from './library.js';
export { abort, finalize } from './lifecycle.js';
export { type PersistentRequest, startAll } from './persistent-request.js';
export { type Random, random } from './random.js';
export { MpiRequest, type SignalOption } from './request.js';
export { waitAll, waitAny } from './wait.js';
