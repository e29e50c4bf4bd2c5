import { Keyval } from 'mpi4node';
import { world } from '../../../timing/measure.js';
import { each, making, other, rank } from './case.js';

const bridgeOf = (c) => c.own(c.own(world.split(rank)).createIntercommunicator(world, other));

async function dupAwaited() {
  const comm = await world.idup();
  return making(() => comm, 'size')();
}

export const communicators = {
  dup: (c) => (c.isAwaited ? dupAwaited : making(() => world.dup(), 'size')),
  split: () => making(() => world.split(0, { key: other }), 'rank'),
  splitShared: () => making(() => world.splitShared(), 'size'),
  ...each('create createGroup', (c, name) => making(c.call(world, name, world.group), 'size')),
  groups() {
    const { group } = world;
    return () => group.include([1]).union(group).rank;
  },
  attributes(c) {
    const key = c.own(Keyval.create());
    const { attributes } = c.own(world.dup());
    return c.both(
      () => attributes.set(key, 7),
      () => attributes.get(key),
    );
  },
  merge: (c) => making(c.call(bridgeOf(c), 'merge', { high: rank === 0 }), 'rank'),
  interAllreduce: (c) => c.call(bridgeOf(c), 'allreduce', c.input(), 'sum', { out: c.output() }),
  interAllgather: (c) => c.call(bridgeOf(c), 'allgather', c.input(), { out: c.output() }),
};
