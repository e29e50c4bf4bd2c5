// When a rank is a neighbour twice, as on a periodic axis of length 1 or 2, the libraries deliver its blocks
// to the wrong places in some calls and forms. Each call and form is tried once on this rank alone, and the
// receive blocks are then listed in the order that undoes the fault.
import { Collective } from '../../binding/collectives.js';
import { Mode, PROC_NULL, SELF } from '../../binding/constants.js';
import { NO_INFO } from '../../binding/info.js';
import { type TopologyKind, topologies } from '../../binding/topologies.js';
import { regionOf } from '../../datatype/region.js';
import { reserveContextId } from '../../runtime/context-ids.js';
import { type Operation, startOperation } from '../../runtime/native-request.js';
import { persist } from '../../runtime/persistent-request.js';
import { runOperation } from '../../runtime/steps.js';
import { BlockwisePlan } from '../collectives/alltoallw.js';
import { BlockLayout } from '../collectives/blocks.js';
import { nothing, Plan } from '../collectives/plan.js';
import { Context } from '../context.js';

/** The neighbour collectives that send each neighbour a block of its own. */
export type Exchange = 'alltoall' | 'alltoallv' | 'alltoallw';

/** How one sender's blocks fill the places that it has at a receiver. */
type Arrival = 'standard' | 'inOrder' | 'reversed';

function planTrial(
  context: Context,
  exchange: Exchange,
  sent: Int32Array,
  arrived: Int32Array,
): Operation<unknown> {
  if (exchange === 'alltoallw') {
    const [send, recv] = [sent, arrived].map((all) => [0, 1, 2, 3].map((i) => all.subarray(i, i + 1)));
    return new BlockwisePlan(context, send, recv, { sources: 4, destinations: 4, order: undefined });
  }
  const kind = exchange === 'alltoall' ? Collective.neighborAlltoall : Collective.neighborAlltoallv;
  const layout = new BlockLayout([1, 1, 1, 1]);
  return new Plan(context, kind, regionOf(sent, 'buf'), regionOf(arrived, 'out'), 0, nothing)
    .perRank(1)
    .blocks(layout, layout);
}

/** Sends four blocks from this rank to itself. */
function tryArrival(topology: TopologyKind, exchange: Exchange, mode: Mode): Arrival {
  const [ones, zeros] = [Int32Array.of(1, 1), new Int32Array(4)];
  reserveContextId();
  const id =
    topology === 'cartesian'
      ? topologies.cartCreate(SELF, ones, ones, 0)
      : topologies.graphCreate(SELF, zeros, zeros, 0, NO_INFO);
  const arrived = new Int32Array(4);
  const context = new Context(id);
  context.degree = 4;
  try {
    const trial = planTrial(context, exchange, Int32Array.of(0, 1, 2, 3), arrived);
    if (mode === Mode.blocking) runOperation(trial);
    else if (mode === Mode.nonblocking) startOperation(trial).wait();
    else {
      const request = persist(trial, () => {});
      request.start().wait();
      request.free();
    }
  } finally {
    context.release();
  }
  if (arrived[0] === 3) return 'reversed';
  return topology === 'cartesian' && arrived[0] === 0 ? 'inOrder' : 'standard';
}

const arrivals = new Map<string, Arrival>();

/** How the library treats repeated neighbours. Not collective. */
export function arrivalOf(topology: TopologyKind, exchange: Exchange, mode: Mode): Arrival {
  const key = `${topology} ${exchange} ${mode}`;
  if (!arrivals.has(key)) arrivals.set(key, tryArrival(topology, exchange, mode));
  return arrivals.get(key) as Arrival;
}

/** For each receive block that MPI is given, the one that it must be. Undefined if each is itself. */
export function receiveOrder(
  topology: TopologyKind,
  sources: readonly number[],
  exchange: Exchange,
  mode: Mode,
): number[] | undefined {
  const placesBySource = new Map<number, number[]>();
  sources.forEach((source, place) => {
    const places = placesBySource.get(source);
    if (places !== undefined) places.push(place);
    else if (source !== PROC_NULL) placesBySource.set(source, [place]);
  });
  const repeated = [...placesBySource.values()].filter((places) => places.length > 1);
  const arrival = repeated.length > 0 ? arrivalOf(topology, exchange, mode) : 'standard';
  if (arrival === 'standard') return undefined;
  const order = sources.map((_, place) => place);
  for (const places of repeated) {
    places.forEach((place, i) => {
      // On a grid, what is sent down an axis arrives from above.
      order[places[arrival === 'inOrder' ? i : places.length - 1 - i]] =
        topology === 'cartesian' ? place ^ 1 : place;
    });
  }
  return order.some((wanted, place) => wanted !== place) ? order : undefined;
}
