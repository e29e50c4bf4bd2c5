# mpi4py has no nonblocking object collectives, so awaited rows are held to its blocking calls.
from functools import partial

from measure import other, rank, world
from mpi4py import MPI
from mpi4py.util import pkl5

from .case import each, ping_pong


def fields(i):
    return {"step": i + rank, "label": f"cell {i}", "done": False, "box": [i, 0.5, 2.5]}


VALUES = {
    "number": lambda c: rank + 1.5,
    "fields": lambda c: fields(7),
    "text": lambda c: "x" * c.bytes,
    "numbers": lambda c: [i + rank + 0.5 for i in range(c.n)],
    "rows": lambda c: [fields(i) for i in range(c.bytes // 50)],
    "map": lambda c: {f"key {i}": i + rank for i in range(c.bytes // 15)},
    "array": lambda c: {"step": rank, "data": c.input()[0]},
}


def payload(c):
    return VALUES[c.kind](c)


def method(c, name):
    """pkl5 sends a large array from where it lies."""
    return getattr(pkl5.Intracomm(world) if c.kind == "array" and c.bytes > 2**18 else world, name)


def bounce(c, receive):
    return ping_pong(partial(method(c, "send"), payload(c), other), receive)


def with_status(c, name):
    status, recv = MPI.Status(), world.recv
    return bounce(c, lambda: (recv(None, other, MPI.ANY_TAG, status), status.source, status.tag))


def bcast(c):
    """pkl5 gives the root its own array back. mpi4node's root gets a copy, as in every other collective of both."""
    spread = partial(method(c, "bcast"), payload(c))

    def copying():
        value = spread()
        value["data"] = value["data"].copy()
        return value

    return copying if c.kind == "array" and rank == 0 else spread


objects = {
    "send": lambda c: bounce(c, partial(method(c, "recv"), None, other)),
    **each("recvWithStatus messages", with_status),
    "bcast": bcast,
    **each("gather allgather", lambda c, name: partial(method(c, name), payload(c))),
    **each("scatter alltoall", lambda c, name: partial(method(c, name), [payload(c), payload(c)])),
    **each("reduce allreduce", lambda c, name: partial(method(c, name), payload(c), lambda _, last: last)),
}
