from functools import partial

import numpy as np
from measure import other, rank, world
from mpi4py import MPI

from .case import both, each, making

empty = np.empty


def is_idle(name):
    """Whether this rank gets no result from the call."""
    return rank != 0 and name in ("Reduce", "Gather", "Gatherv")


def into(c, name, data, n, *rest, comm=world):
    """A call whose result has n elements."""
    if c.form != "new":
        return c.call(comm, name, data, c.output(n), *rest)
    call, dtype, datatype = partial(getattr(comm, name), data), c.dtype, c.type
    if is_idle(name):
        return partial(call, None)

    def step():
        out = empty(n, dtype)
        call([out, datatype])
        return out

    return step


def counted(buffer, counts):
    return [buffer[0], counts, buffer[-1]]


def varying(c, name, data, counts, count_by, mine, comm=world):
    """A v-collective. In the new form, the collective `count_by` first tells the others `mine`."""
    if c.form != "new":
        return c.call(comm, name, data, counted(c.output(sum(counts)), counts))
    call, dtype, datatype, idle = partial(getattr(comm, name), data), c.dtype, c.type, is_idle(name)
    heard = np.zeros(len(counts), "i4")
    count = partial(getattr(comm, count_by), [np.array(mine, "i4"), MPI.INT], [heard, MPI.INT])

    def step():
        count()
        if idle:
            return call(None)
        counts = heard.tolist()
        out = empty(sum(counts), dtype)
        call([out, counts, datatype])
        return out, counts

    return step


def gatherv(c, name):
    name = name.capitalize()
    return varying(c, name, c.input(c.n + rank), [c.n, c.n + 1], name[:-1], [c.n + rank])


def alltoallv(c):
    mine = [c.n + rank] * 2
    return varying(c, "Alltoallv", counted(c.input(sum(mine)), mine), [c.n, c.n + 1], "Alltoall", mine)


def scalar(c, name, *op):
    """Goes through buffers, since the lower-case calls pickle and are slower."""
    name = name.removesuffix("Scalar").capitalize()
    gathers = name.lower().endswith("gather")
    cell, out = np.zeros(1, c.dtype), np.zeros(1 + gathers, c.dtype)
    call = c.call(world, name, [cell, c.type], [out, c.type], *op)
    given, result = memoryview(cell), memoryview(out)

    def step():
        given[0] = rank + 1
        call()
        return out if gathers else result[0]

    return step


def exchange(c):
    data, destinations = c.input()[0], (np.arange(c.n) ** 2 % 101 % 2).astype("u1")
    heard, dtype, datatype = np.zeros(2, "i8"), c.dtype, c.type

    def step():
        counts = np.bincount(destinations, minlength=2)
        world.Alltoall(counts, heard)
        received = heard.tolist()
        out = empty(sum(received), dtype)
        grouped = data.take(destinations.argsort(kind="stable"))
        world.Alltoallv([grouped, counts.tolist(), datatype], [out, received, datatype])
        return out, received

    return step


collectives = {
    "barrier": lambda c: c.call(world, "Barrier"),
    "bcast": lambda c: c.call(world, "Bcast", c.shared()),
    "scatter": lambda c: c.call(world, "Scatter", c.input(2 * c.n), c.output()),
    "scatterv": lambda c: c.call(world, "Scatterv", counted(c.input(2 * c.n + 1), [c.n, c.n + 1]), c.output(c.n + rank)),
    **each("gather allgather", lambda c, name: into(c, name.capitalize(), c.input(), 2 * c.n)),
    **each("gatherv allgatherv", gatherv),
    "alltoall": lambda c: into(c, "Alltoall", c.input(2 * c.n), 2 * c.n),
    "alltoallv": alltoallv,
    **each("gatherScalar allgatherScalar", scalar),
    "exchange": exchange,
}


def allreduce_span(c):
    """MPI's ops take no derived types, so the numbers go through a copy."""
    data, out, packed = c.input()[0][::2], c.output()[0][::2], empty(c.n, c.dtype)
    allreduce = partial(world.Allreduce, MPI.IN_PLACE, [packed, MPI.FLOAT])

    def step():
        packed[...] = data
        allreduce()
        out[...] = packed

    return step


def exscan(c):
    """MPI leaves rank 0's result undefined, where mpi4node gives the op's identity."""
    out = c.output()
    call = c.call(world, "Exscan", c.input(), out)
    return both(call, partial(out[0].fill, 0)) if rank == 0 else call


def add(given, total, _):
    total = np.frombuffer(total)
    total += np.frombuffer(given)


def allreduce_minloc(c):
    pairs = np.zeros(c.n, [("value", "f4"), ("index", "i4")])
    out = c.watch(pairs.copy())
    pairs["value"], pairs["index"] = (np.arange(c.n) + other) % 3, rank
    return partial(world.Allreduce, [pairs, MPI.FLOAT_INT], [out, MPI.FLOAT_INT], MPI.MINLOC)


reductions = {
    **each("reduce allreduce scan", lambda c, name: into(c, name.capitalize(), c.input(), c.n)),
    "exscan": exscan,
    **each("reduceScalar allreduceScalar scanScalar exscanScalar", scalar),
    "reduceScatter": lambda c: into(c, "Reduce_scatter_block", c.input(2 * c.n), c.n),
    "allreduceInPlace": lambda c: partial(world.Allreduce, MPI.IN_PLACE, c.in_place(rank + 1), MPI.MIN),
    "allreduceMax": lambda c: into(c, "Allreduce", c.input(), c.n, MPI.MAX),
    "allreduceSpan": allreduce_span,
    "allreduceFunction": lambda c: into(c, "Allreduce", c.input(), c.n, c.own(MPI.Op.Create(add, True))),
    "allreduceMinloc": allreduce_minloc,
}

make_ring = partial(world.Create_dist_graph_adjacent, [other], [other])


def grid_of(c):
    return c.own(world.Create_cart([2, 1], [True, True]))


def neighbor(c, name):
    name, ring = name.replace("neighborA", "Neighbor_a"), c.own(make_ring())
    if name.endswith("w"):
        sides = ([array, ([1], [0]), [c.type]] for array, *_ in (c.input(), c.output()))
        return c.call(ring, name, *sides)
    if not name.endswith("v"):
        return into(c, name, c.input(), c.n, comm=ring)
    data = c.input() if "gather" in name else counted(c.input(), [c.n])
    return varying(c, name, data, [c.n], name[:-1], [c.n], ring)


topologies = {
    **each("neighborAllgather neighborAlltoall neighborAllgatherv neighborAlltoallv neighborAlltoallw", neighbor),
    "cartesian": lambda c: making(partial(world.Create_cart, [2, 1]), MPI.Comm.Get_size),
    "graph": lambda c: making(make_ring, MPI.Comm.Get_size),
    "sub": lambda c: making(partial(grid_of(c).Sub, [True, False]), MPI.Comm.Get_size),
    "shift": lambda c: partial(grid_of(c).Shift, 0, 1),
    "rankOf": lambda c: partial(grid_of(c).Get_cart_rank, [1, 0]),
    "coordsOf": lambda c: partial(grid_of(c).Get_coords, 1),
}
