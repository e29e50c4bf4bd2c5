// All that diagnostics use of the library. They are a bundle of their own, to which the main one hands this module.
export { communicators } from '../binding/communicators.js';
export { ANY_SOURCE, ANY_TAG, Mode, PROC_NULL, SELF, WORLD } from '../binding/constants.js';
export { environment } from '../binding/environment.js';
export { groups } from '../binding/groups.js';
export { type Around, intercept } from '../binding/intercept.js';
export { intercommunicators } from '../binding/intercommunicators.js';
export {
  type Address,
  type CollectiveArguments,
  callResult,
  type Issued,
  keepingFrame,
  type Load,
  setCallResult,
  type TransferCall,
} from '../binding/native-calls.js';
export { testExposure } from '../binding/one-sided.js';
export * as requests from '../binding/requests.js';
export { sideChannel } from '../binding/side-channel.js';
export type { Run } from '../binding/type-summary.js';
export { BaseCommunicator } from '../comm/base-communicator.js';
export { Communicator, classes } from '../comm/communicator.js';
export { Context } from '../comm/context.js';
export { Mailbox } from '../comm/objects/mailbox.js';
export { Objects } from '../comm/objects/objects.js';
export { Message } from '../comm/probe.js';
export { parent } from '../comm/world.js';
export { DistributedGrid, DistributedMap, DistributedVector, SparseMatrix } from '../distributed/index.js';
export { Zip } from '../distributed/zip.js';
export { MpiFile } from '../file/index.js';
export { Pgas, SymmetricArray } from '../pgas/index.js';
export { PgasLock } from '../pgas/lock.js';
export { Pool } from '../pool/pool.js';
export { errorForCode } from '../runtime/errors.js';
export { endJob, failJob, pause } from '../runtime/failure.js';
export { type Arrival, moments, observe, type Traffic } from '../runtime/hook.js';
export { awaitName, LATENESS_MS } from '../runtime/names.js';
export { Persistent } from '../runtime/persistent-request.js';
export { load, reserveId, withdraw } from '../runtime/progress.js';
export { MpiRequest } from '../runtime/request.js';
export { awaiting } from '../runtime/scheduler.js';
export { spawnId, state } from '../runtime/state.js';
export { SteppedRequest, StepQueue } from '../runtime/steps.js';
export { Window } from '../window/index.js';

/** The URLs of the main bundle, which holds this module, and of the diagnostics' own. */
export const BUNDLES = [import.meta.url, new URL('diagnostics.cjs', import.meta.url).href];
