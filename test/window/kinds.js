import { types, Window } from 'mpi4node';
import { world } from '../harness/index.js';

export const NUMBER_TYPES = 'int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64'
  .split(' ')
  .map((name) => types[name]);

/** Whether all ranks are on one host. */
export const oneHost = (() => {
  const host = world.splitShared();
  host.free();
  return host.size === world.size;
})();

const plain = (win) => ({ win, local: win.local, at: () => undefined });

/** Each makes a window, and gives its local array and the options that reach a rank's. */
export const KINDS = {
  allocated: (type, length) => plain(Window.allocate(world, type, length)),
  created: (type, length) => plain(Window.create(world, type.array(length))),
  ...(oneHost && { shared: (type, length) => plain(Window.allocateShared(world, type, length)) }),
  dynamic(type, length) {
    const win = Window.dynamic(world);
    const local = type.array(length);
    const regions = world.objects.allgather(win.attach(local));
    return { win, local, at: (rank) => ({ region: regions[rank] }) };
  },
};
