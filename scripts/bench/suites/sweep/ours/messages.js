import { startAll, waitAll, waitAny } from 'mpi4node';
import { world } from '../../../timing/measure.js';
import { each, other } from './case.js';

const BATCH = 8;

const sending = (c, name = 'send') => c.call(world, name, c.input(), other);
const receiving = (c) => c.call(world, 'recv', c.output(), other);

/** A function that posts BATCH receives and as many sends, and returns the requests. */
function batch(c, receive = 'irecv', send = 'isend') {
  const posts = [
    ...Array.from({ length: BATCH }, () => world[receive].bind(world, c.output(), other)),
    ...Array.from({ length: BATCH }, () => world[send].bind(world, c.input(), other)),
  ];
  return () => posts.map((post) => post());
}

/** A step that posts a batch and hands it to `finish`. */
const finishing = (finish) => (c) => {
  const post = batch(c);
  return () => finish(post());
};

export const messages = {
  ...each('send ssend bsend rsend', (c, name) => c.pingPong(sending(c, name), receiving(c))),
  probe: (c) => c.pingPong(sending(c), c.both(c.call(world, 'probe', other), receiving(c))),
  mprobe(c) {
    const inbox = c.output();
    const awaited = async () => await (await world.improbe(other)).irecv(inbox);
    return c.pingPong(sending(c), c.isAwaited ? awaited : () => world.mprobe(other).recv(inbox));
  },
  sendrecv: (c) => c.call(world, 'sendrecv', c.input(), other, c.output(), other),
  sendrecvInPlace(c) {
    const data = c.watch(c.input(), other + 1);
    return c.call(world, 'sendrecv', data, other, data, other);
  },
  waitAll: finishing(waitAll),
  waitAny: finishing((requests) => {
    for (let i = 0; i < requests.length; i++) waitAny(requests);
  }),
  test: finishing((requests) => {
    for (const request of requests) while (!request.test());
  }),
  promiseAll(c) {
    c.isAwaited = true;
    return finishing((requests) => Promise.all(requests))(c);
  },
  startAll(c) {
    const requests = batch(c, 'recvInit', 'sendInit')().map((request) => c.own(request));
    return c.both(
      () => startAll(requests),
      () => waitAll(requests),
    );
  },
  tryProbe: (c) => c.call(world, 'tryProbe', other),
  cancel(c) {
    const inbox = c.output();
    return () => world.irecv(inbox, other).cancel();
  },
};
