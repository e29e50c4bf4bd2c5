import { library } from '../runtime/library.js';

let isIt: boolean | undefined;

/**
 * Whether this is Open MPI 5 without an RDMA device, whose windows work by messages. Across hosts, its
 * compare-and-swap takes one round trip, and every other atomic call four. A put's request ends only when the
 * target has answered.
 */
export function isOpenMpi5WithoutRdma(): boolean {
  isIt ??= library().vendor === 'Open MPI' && process.env.OMPI_MCA_osc === '^ucx';
  return isIt;
}
