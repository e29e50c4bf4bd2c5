# Methods are looked up once and datatypes are given, which spares mpi4py work on each call.
import numpy as np
from measure import bounce, measure, other, rank, world
from mpi4py import MPI

WINDOW = 64


def buffers(length):
    def ramp(offset):
        return np.arange(length, dtype=np.float64) + offset + 1

    incoming = np.zeros(length)
    return ramp(rank), incoming, lambda: np.array_equal(incoming, ramp(other))


def ping_pong(length):
    outgoing, incoming, check = buffers(length)
    return bounce([outgoing, MPI.DOUBLE], [incoming, MPI.DOUBLE]), check, 2


def isend_irecv():
    outgoing, incoming, check = buffers(WINDOW)
    whole = outgoing if rank == 0 else incoming
    slots = [[whole[i : i + 1], MPI.DOUBLE] for i in range(WINDOW)]
    receipt = [np.zeros(1), MPI.DOUBLE]

    def run(count):
        post, acknowledge = (world.Isend, world.Recv) if rank == 0 else (world.Irecv, world.Send)
        wait_all = MPI.Request.Waitall
        for _ in range(count):
            wait_all([post(slot, other) for slot in slots])
            acknowledge(receipt, other)

    return run, lambda: rank == 0 or check(), WINDOW


def allreduce_scalar():
    """Goes through a buffer, since the lower-case allreduce pickles and is slower."""
    cell = np.zeros(1)
    total = None

    def run(count):
        nonlocal total
        allreduce, in_place, spec, view = world.Allreduce, MPI.IN_PLACE, [cell, MPI.DOUBLE], memoryview(cell)
        for _ in range(count):
            view[0] = rank + 0.25
            allreduce(in_place, spec)
            total = view[0]

    return run, lambda: total == 1.5, 1


def allreduce_buffer():
    outgoing, incoming, _ = buffers(1)

    def run(count):
        allreduce, sent, received = world.Allreduce, [outgoing, MPI.DOUBLE], [incoming, MPI.DOUBLE]
        for _ in range(count):
            allreduce(sent, received)

    return run, lambda: incoming[0] == 3, 1


def object_ping_pong():
    def message(sender):
        return {"id": sender, "name": "particle", "mass": 1.5, "position": [0.5, 1.5, 2.5]}

    outgoing, incoming = message(rank), None

    def run(count):
        nonlocal incoming
        send, recv = world.send, world.recv
        for _ in range(count):
            if rank == 0:
                send(outgoing, other)
            incoming = recv(None, other)
            if rank == 1:
                send(outgoing, other)

    return run, lambda: incoming == message(other), 2


measure(
    {
        "ping-pong": lambda: ping_pong(1),
        "isend-irecv": isend_irecv,
        "allreduce-scalar": allreduce_scalar,
        "allreduce-buffer": allreduce_buffer,
        "bandwidth-1MiB": lambda: ping_pong(2**17),
        "bandwidth-16MiB": lambda: ping_pong(2**21),
        "object": object_ping_pong,
        "awaited": lambda: ping_pong(1),  # the awaited form is held to mpi4py's blocking one
    }
)
