import { world } from '../../../timing/measure.js';
import { each, other, rank } from './case.js';

const { objects: comm } = world;
const list = (length, item) => Array.from({ length }, (_, i) => item(i));
const fields = (i) => ({ step: i + rank, label: `cell ${i}`, done: false, box: [i, 0.5, 2.5] });

const VALUES = {
  number: () => rank + 1.5,
  fields: () => fields(7),
  text: (c) => 'x'.repeat(c.bytes),
  numbers: (c) => list(c.n, (i) => i + rank + 0.5),
  rows: (c) => list(Math.floor(c.bytes / 50), fields),
  map: (c) => new Map(list(Math.floor(c.bytes / 15), (i) => [`key ${i}`, i + rank])),
  array: (c) => ({ step: rank, data: c.input() }),
};

const payload = (c) => VALUES[c.kind](c);
const pingPong = (c, receive) => c.pingPong(c.call(comm, 'send', payload(c), other), receive);

export const objects = {
  send: (c) => pingPong(c, c.call(comm, 'recv', other)),
  recvWithStatus: (c) => pingPong(c, c.call(comm, 'recvWithStatus', other)),
  messages(c) {
    const messages = comm.messages({ source: other })[Symbol.asyncIterator]();
    const step = c.call(comm, 'send', payload(c), other);
    c.own({ free: () => messages.return() });
    c.isAwaited = true;
    return c.pingPong(step, async () => (await messages.next()).value);
  },
  ...each('bcast gather allgather', (c, name) => c.call(comm, name, payload(c))),
  ...each('scatter alltoall', (c, name) => c.call(comm, name, [payload(c), payload(c)])),
  ...each('reduce allreduce', (c, name) => c.call(comm, name, payload(c), (_, last) => last)),
};
