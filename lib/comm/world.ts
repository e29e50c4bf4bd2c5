import { startDatatypes } from '../datatype/start.js';
import { start } from '../runtime/lifecycle.js';
import { assertRunning } from '../runtime/state.js';
import { type Communicator, predefinedCommunicators } from './communicator.js';

let predefined: ReturnType<typeof predefinedCommunicators> | undefined;

function started(): NonNullable<typeof predefined> {
  if (predefined === undefined) {
    start();
    startDatatypes();
    predefined = predefinedCommunicators();
  }
  assertRunning();
  return predefined;
}

/** The communicator of all ranks. Starts MPI if need be. */
export function world(): Communicator {
  return started().world;
}

/** The communicator of this rank alone. Starts MPI if need be. Not collective. */
export function self(): Communicator {
  return started().self;
}
