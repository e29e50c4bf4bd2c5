import { topologies } from '../../binding/topologies.js';
import { scratchArray } from '../../datatype/allocation.js';
import type { Context } from '../context.js';
import type { Edges } from './create.js';
import { TopologyCommunicator } from './topology-communicator.js';

function readEdges(context: Context): Edges {
  const degrees = scratchArray(Int32Array, 2);
  topologies.graphDegrees(context.id, degrees);
  const sources = scratchArray(Int32Array, degrees[0]);
  const destinations = scratchArray(Int32Array, degrees[1]);
  topologies.graphNeighbors(context.id, sources, destinations);
  return { sources: [...sources], destinations: [...destinations] };
}

/** Ranks joined by directed edges. Each knows only its own. */
export class GraphCommunicator extends TopologyCommunicator {
  /** @internal */
  constructor(context: Context, { sources, destinations } = readEdges(context)) {
    super(context, 'graph', sources, destinations);
  }
}
