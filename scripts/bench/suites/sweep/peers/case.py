"""The buffers of one row and the digest of its result, as in ours/case.js. A buffer is [array, datatype]."""

from functools import partial

import numpy as np
from measure import other, rank, world
from mpi4py import MPI
from mpi4py.util.dtlib import from_numpy_dtype

PERIOD = 61
PARTICLE = np.dtype([("id", "i4"), ("mass", "f8"), ("pos", "f4", 3)], align=True)


def scattered(n):
    return 3 * np.arange(n) + np.arange(n) % 2


# The dtype, the bytes of an element, the numbers that hold it, and the datatype for n elements.
KINDS = {
    "record": (PARTICLE, 32, 1, lambda n: from_numpy_dtype(PARTICLE)),
    "span": ("f4", 4, 2, lambda n: MPI.FLOAT.Create_resized(0, 8)),
    "column": ("f8", 8, 25, lambda n: MPI.DOUBLE.Create_vector(n, 1, 25)),
    "tile": ("i2", 24, 20, lambda n: MPI.INT16_T.Create_subarray([n, 20], [n, 12], [0, 3])),
    "indexed": ("f8", 8, 3, lambda n: MPI.DOUBLE.Create_indexed_block(1, scattered(n).tolist())),
}


def ramp(array, first):
    head = np.zeros(PERIOD, array.dtype)
    head[:] = [(x, 2 * x, (x, 0, 1)) if head.dtype.names else x for x in range(first, first + PERIOD)]
    whole = len(array) // PERIOD * PERIOD
    array[:whole].reshape(-1, PERIOD)[:] = head
    array[whole:] = head[: len(array) - whole]
    return array


def digest(value):
    if isinstance(value, str):
        return len(value)
    if isinstance(value, dict):
        return digest(list(value.values()))
    if not hasattr(value, "__len__"):
        return float(value or 0)
    stride = 1 if len(value) < 100 else 30 * (len(value) // 2000) + 7
    return sum((1 + i % 11) * digest(value[i]) for i in range(len(value) - 1, -1, -stride))


def both(first, second):
    def step():
        first()
        return second()

    return step


def ping_pong(send, receive):
    return both(send, receive) if rank == 0 else both(receive, send)


def each(names, operation):
    return {name: partial(operation, name=name) for name in names.split()}


def making(make, read):
    def step():
        handle = make()
        value = read(handle)
        handle.Free()
        return value

    return step


class Case:
    def __init__(self, form, kind, size):
        dtype, extent, self.room, layout = KINDS.get(kind, (np.sctypeDict.get(kind, "f8"), 0, 1, None))
        self.form, self.kind, self.bytes, self.dtype = form, kind, size, np.dtype(dtype)
        self.n = max(1, size // (extent or self.dtype.itemsize))
        self.outputs, self.endings, self.collect = [], [], lambda: None
        self.type = self.own(layout(self.n).Commit()) if layout else MPI.Datatype.fromcode(self.dtype.char)

    def _buffer(self, array):
        return [array, 1, self.type] if self.kind in ("column", "indexed") else [array, self.type]

    def input(self, n=None):
        return self._buffer(ramp(np.zeros((n or self.n) * self.room, self.dtype), rank + 1))

    def output(self, n=None):
        return self._buffer(self.watch(np.zeros((n or self.n) * self.room, self.dtype)))

    def in_place(self, first=other + 1):
        return self._buffer(self.watch(np.zeros(self.n, self.dtype), first))

    def shared(self):
        return self.output() if rank else self._buffer(self.watch(self.input()[0], 1))

    def watch(self, array, first=None):
        reset = partial(array.view("u1").fill, 0) if first is None else partial(ramp, array, first)
        self.outputs.append((array, reset))
        reset()
        return array

    def own(self, handle):
        self.endings.append(handle.Free)
        return handle

    def call(self, target, name, *args):
        """The peer of an awaited call is the nonblocking one and a Wait."""
        if self.form == "persistent":
            request = self.own(getattr(target, f"{name}_init")(*args))
            return both(request.Start, request.Wait)
        if self.form == "awaited":
            start = partial(getattr(target, f"I{name.lower()}"), *args)
            return lambda: start().Wait()
        return partial(getattr(target, name), *args)

    def digest_of(self, step):
        world.Barrier()
        for _, reset in self.outputs:
            reset()
        world.Barrier()
        returned = step()
        world.Barrier()
        self.collect()
        result = [array for array, _ in self.outputs] or returned
        return float(world.allreduce((rank + 1) * digest(result) if self.bytes else 0))

    def free(self):
        for ending in reversed(self.endings):
            ending()
