import { intercommunicators } from '../binding/intercommunicators.js';
import { startDatatypes } from '../datatype/start.js';
import { reach } from '../runtime/hook.js';
import { start } from '../runtime/lifecycle.js';
import { assertRunning, spawnId, state } from '../runtime/state.js';
import { type Communicator, classes, predefinedCommunicators } from './communicator.js';
import { Intercommunicator } from './inter/intercommunicator.js';
import { link } from './inter/links.js';
import { ignoresFailedChildren } from './inter/spawn.js';
import { CartesianCommunicator } from './topology/cartesian.js';
import { GraphCommunicator } from './topology/graph.js';

classes.cartesian = CartesianCommunicator;
classes.graph = GraphCommunicator;
classes.inter = Intercommunicator;

let predefined: ReturnType<typeof predefinedCommunicators> | undefined;
let spawner: Intercommunicator | undefined;

function started(): NonNullable<typeof predefined> {
  if (predefined === undefined) {
    start();
    startDatatypes();
    predefined = predefinedCommunicators();
    const context = predefined.self.context.adopt(() => intercommunicators.commParent());
    spawner = context && new Intercommunicator(link(context, spawnId !== undefined));
    state.endsLauncher = spawner !== undefined && ignoresFailedChildren();
    reach('started');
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

/** The intercommunicator to the ranks that spawned this process, if any did. Starts MPI if need be. Not collective. */
export function parent(): Intercommunicator | undefined {
  started();
  return spawner?.freed ? undefined : spawner;
}
