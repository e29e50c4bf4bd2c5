import { topologies } from '../../binding/topologies.js';
import type { Context } from '../context.js';
import { TopologyCommunicator } from './topology-communicator.js';

/** Ranks joined by directed edges. Each knows only its own. */
export class GraphCommunicator extends TopologyCommunicator {
  /** @internal */
  constructor(context: Context) {
    const degrees = new Int32Array(2);
    topologies.graphDegrees(context.id, degrees);
    const [sources, destinations] = Array.from(degrees, (degree) => new Int32Array(degree));
    topologies.graphNeighbors(context.id, sources, destinations);
    super(context, 'graph', [...sources], [...destinations]);
  }
}
