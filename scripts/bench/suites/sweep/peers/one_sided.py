# The peers of PGAS calls are MPI's windows and collectives.
from functools import partial

import numpy as np
from measure import other, rank, world
from mpi4py import MPI

from .case import both, making
from .collectives import collectives, into, scalar
from .messages import messages, sendrecv

partner = world.group.Incl([other])


def window_of(c, n=None):
    n, unit = n or c.n, c.dtype.itemsize
    win = c.own(MPI.Win.Allocate(-(-n * unit // 64) * 64, unit, comm=world))
    c.watch(np.frombuffer(win.tomemory(), c.dtype, n), rank + 7)
    return win


def locked(c, win=None):
    win = win or window_of(c)
    win.Lock_all()
    c.endings.append(win.Unlock_all)
    return win


def flushed(c, win, name, *args):
    flush = partial(win.Flush, other)
    if c.form != "awaited":
        return both(partial(getattr(win, name), *args), flush)
    start = partial(getattr(win, f"R{name.lower()}"), *args)

    def step():
        start().Wait()
        flush()

    return step


def put_strided(c):
    target = (0, 1, c.own(c.type.Create_vector(c.n, 1, 2).Commit()))
    return flushed(c, locked(c, window_of(c, 2 * c.n)), "Put", c.input(), other, target)


def put_dynamic(c):
    memory, win = c.output()[0], c.own(MPI.Win.Create_dynamic(comm=world))
    win.Attach(memory)
    c.endings.append(partial(win.Detach, memory))
    address = world.allgather(MPI.Get_address(memory))[other]
    return flushed(c, locked(c, win), "Put", c.input(), other, (address, c.n, c.type))


def element(c, value):
    return [np.full(1, value, c.dtype), c.type]


def fetching(op):
    return lambda c: flushed(c, locked(c), "Fetch_and_op", element(c, 1), c.output(), other, 0, op)


def in_epoch(calls):
    """`calls(win, put)` lists the calls of one step."""

    def operation(c):
        win = window_of(c)
        sequence = calls(win, partial(win.Put, c.input(), other))

        def step():
            for call in sequence:
                call()

        return step

    return operation


def zeroed(allocate):
    def operation(c):
        def make():
            win = allocate(c.bytes, 8, comm=world)
            np.frombuffer(win.tomemory(), "u1").fill(0)
            world.Barrier()
            return win

        return making(make, lambda win: c.bytes)

    return operation


fence = in_epoch(lambda win, put: [win.Fence, put, win.Fence])
lock = in_epoch(lambda win, put: [partial(win.Lock, other), put, partial(win.Unlock, other)])

windows = {
    "put": lambda c: flushed(c, locked(c), "Put", c.input(), other),
    "get": lambda c: flushed(c, locked(c), "Get", c.output(), other),
    "accumulate": lambda c: flushed(c, locked(c), "Accumulate", c.input(), other),
    "getAccumulate": lambda c: flushed(c, locked(c), "Get_accumulate", c.input(), c.output(), other),
    "putStrided": put_strided,
    "putCreated": lambda c: flushed(
        c, locked(c, c.own(MPI.Win.Create(c.output()[0], 8, comm=world))), "Put", c.input(), other
    ),
    "putDynamic": put_dynamic,
    "fetchAndOp": fetching(MPI.SUM),
    "compareAndSwap": lambda c: flushed(
        c, locked(c), "Compare_and_swap", element(c, 1), element(c, other + 7), c.output(), other
    ),
    "fence": fence,
    "withFence": fence,
    "postStart": in_epoch(
        lambda win, put: [partial(win.Post, partner), partial(win.Start, partner), put, win.Complete, win.Wait]
    ),
    "lock": lock,
    "withLock": lock,
    "withLockAll": in_epoch(lambda win, put: [win.Lock_all, put, win.Unlock_all]),
    "allocate": zeroed(MPI.Win.Allocate),
    "allocateShared": zeroed(MPI.Win.Allocate_shared),
    "create": lambda c: making(partial(MPI.Win.Create, c.input()[0], 8, comm=world), lambda win: c.bytes),
}


def maxloc(c):
    pair, best = np.zeros(1, "f8, i4, i4"), np.zeros(1, "f8, i4, i4")
    reduce = partial(world.Reduce, [pair, MPI.DOUBLE_INT], [best, MPI.DOUBLE_INT], MPI.MAXLOC)

    def step():
        pair[0] = (rank + 1, rank + 5, 0)
        reduce()
        return best.item()[:2]

    return step


def min_to_all(c):
    return scalar(c, "allreduce", MPI.MIN)


def sum_to_all(c):
    c.form = "new"
    return into(c, "Allreduce", c.input(), c.n)


def with_lock(c):
    """Open MPI takes a lock at once. Where a library defers it until an access, this peer does less."""
    win = c.own(MPI.Win.Allocate(64, comm=world))
    take, release = partial(win.Lock, 0), partial(win.Unlock, 0)

    def step():
        take()
        release()
        return 1

    return step


pgas = {
    **{name: windows[name] for name in ("put", "get", "compareAndSwap")},
    "load": windows["get"],
    "store": windows["put"],
    "add": windows["accumulate"],
    "fetchAdd": fetching(MPI.SUM),
    "exchange": fetching(MPI.REPLACE),
    "putSignal": messages["send"],
    "shift": sendrecv,
    "broadcast": collectives["bcast"],
    "allToAll": collectives["alltoall"],
    "swap": messages["sendrecvInPlace"],
    **{name: collectives[name] for name in ("scatter", "gather")},
    "sumToAll": sum_to_all,
    "sum": lambda c: scalar(c, "reduce"),
    "minToAll": min_to_all,
    "maxloc": maxloc,
    "lock": with_lock,
    "allocate": lambda c: both(windows["allocate"](c), lambda: c.n),
    "synchronizeAll": collectives["barrier"],
}
