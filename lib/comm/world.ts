import { intercommunicators } from '../binding/intercommunicators.js';
import { startDatatypes } from '../datatype/start.js';
import { start } from '../runtime/lifecycle.js';
import { assertRunning } from '../runtime/state.js';
import { type Communicator, classes, predefinedCommunicators } from './communicator.js';
import { Intercommunicator } from './inter/intercommunicator.js';
import { CartesianCommunicator } from './topology/cartesian.js';
import { GraphCommunicator } from './topology/graph.js';

classes.cartesian = CartesianCommunicator;
classes.graph = GraphCommunicator;
classes.inter = Intercommunicator;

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

let spawner: { comm: Intercommunicator | undefined } | undefined;

/** The intercommunicator to the ranks that spawned this process, if any did. Starts MPI if need be. Not collective. */
export function parent(): Intercommunicator | undefined {
  const { context } = self();
  if (spawner === undefined) {
    const link = context.adopt(() => intercommunicators.commParent());
    if (link !== undefined) link.handler = 'throw';
    spawner = { comm: link && new Intercommunicator(link) };
  }
  return spawner.comm?.freed ? undefined : spawner.comm;
}
