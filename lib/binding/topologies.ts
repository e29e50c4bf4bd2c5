import { addon } from './addon.js';

/** The kinds of topology that have a class of their own. */
export type TopologyKind = 'cartesian' | 'graph';

/** Topologies. Flags are 0 or 1, and a function without a result fills its lists. */
export const topologies = addon as {
  topologyOf(comm: number): TopologyKind | 'none';
  dimsCreate(ranks: number, dims: Int32Array): void;
  cartCreate(comm: number, dims: Int32Array, periodic: Int32Array, reorder: number): number;
  cartSub(comm: number, keep: Int32Array): number;
  cartAxes(comm: number): number;
  cartGet(comm: number, dims: Int32Array, periodic: Int32Array, coords: Int32Array): void;
  graphCreate(
    comm: number,
    sources: Int32Array,
    destinations: Int32Array,
    reorder: number,
    info: number,
  ): number;
  /** The numbers of sources and of destinations. */
  graphDegrees(comm: number, degrees: Int32Array): void;
  graphNeighbors(comm: number, sources: Int32Array, destinations: Int32Array): void;
};
