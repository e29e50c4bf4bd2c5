import { decode, encode } from '../../comm/objects/codec.js';
import { postEnvelope } from '../../comm/objects/outbox.js';
import { waitAll } from '../../runtime/wait.js';
import { exchangeCounts } from '../exchange/counts.js';
import { EXCHANGE_TAG } from '../exchange/plan.js';
import type { Team } from '../team.js';

const PARCELS = { tag: EXCHANGE_TAG + 0x101 };

/**
 * Gives each rank a copy of its entry of `outgoing()`, and returns what each had for this one. Nothing is sent for
 * an undefined entry. Collective. Throws on every rank if one cannot encode its own.
 */
export function post<T>(team: Team, outgoing: () => (T | undefined)[]): (T | undefined)[] {
  const { comm, rank, size } = team;
  const envelopes = team.agreeOn(() => outgoing().map((value) => value && encode(value)));
  const expected = exchangeCounts(
    team,
    Int32Array.from(envelopes, (envelope) => (envelope ? 1 : 0)),
  );
  // Each rank starts with the one after it, so that they do not all send to the same rank at once.
  const sends = envelopes.flatMap((_, distance) => {
    const dest = (rank + distance) % size;
    const envelope = envelopes[dest];
    return envelope && distance > 0 ? postEnvelope(comm.context, envelope, dest, PARCELS.tag) : [];
  });
  const values = new Array<T | undefined>(size).fill(undefined);
  for (let distance = 1; distance < size; distance++) {
    const source = (rank - distance + size) % size;
    if (expected[source]) values[source] = comm.objects.recv(source, PARCELS) as T;
  }
  waitAll(sends);
  const own = envelopes[rank];
  if (own) values[rank] = decode(own) as T;
  return values;
}
