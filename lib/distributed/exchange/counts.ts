import { ANY_SOURCE } from '../../binding/constants.js';
import type { Status } from '../../comm/status.js';
import type { MpiRequest } from '../../runtime/request.js';
import { waitAny } from '../../runtime/wait.js';
import { FEW_RANKS, type Team } from '../team.js';
import { EXCHANGE_TAG } from './plan.js';

const COUNTS = { tag: EXCHANGE_TAG + 0x100 };

/**
 * Tells each rank its entry of `counts`, and returns what each has for this one. Collective.
 * Where every rank has something for only a few others, only those exchange messages.
 */
export function exchangeCounts<Counts extends Int32Array | Float64Array>(team: Team, counts: Counts): Counts {
  const { comm, rank, size } = team;
  if (size > FEW_RANKS) {
    const partners: number[] = [];
    for (let other = 0; other < size; other++)
      if (other !== rank && counts[other] !== 0) partners.push(other);
    // This also keeps the messages of two calls apart.
    if (comm.allreduce(partners.length, 'max') ** 2 <= size) return tellPartners(team, counts, partners);
  }
  return comm.alltoall(counts) as Counts;
}

/** A synchronous send ends only once it has been matched. So when every rank's have, no more are under way. */
function tellPartners<Counts extends Int32Array | Float64Array>(
  { comm, rank }: Team,
  counts: Counts,
  partners: readonly number[],
): Counts {
  const received = counts.slice().fill(0) as Counts;
  received[rank] = counts[rank];
  const inbox = counts.slice(0, 1);
  let arrival = comm.irecv(inbox, ANY_SOURCE, COUNTS);
  const take = ({ source }: Status) => {
    received[source] = inbox[0];
  };
  const receiveUntil = (request: MpiRequest<unknown>) => {
    while (waitAny<MpiRequest<unknown>>([request, arrival])?.index === 1) {
      take(arrival.wait());
      arrival = comm.irecv(inbox, ANY_SOURCE, COUNTS);
    }
  };
  const sends = partners.map((other) => comm.issend(counts.subarray(other, other + 1), other, COUNTS));
  for (const send of sends) receiveUntil(send);
  receiveUntil(comm.ibarrier());
  if (!arrival.cancel()) take(arrival.wait());
  return received;
}
