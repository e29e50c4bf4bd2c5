"""Times rows in mpi4py, as measure.js does."""

import sys
from time import perf_counter

import mpi4py

mpi4py.rc.thread_level = "funneled"  # as in mpi4node; the default makes MPI take more locks

from mpi4py import MPI

WARM_UP_SAMPLES = 3

world = MPI.COMM_WORLD
rank = world.rank
other = 1 - rank


def _time(run, count):
    world.Barrier()
    started = perf_counter()
    run(count)
    return world.allreduce(perf_counter() - started, MPI.MAX)


def _grown(count, elapsed, seconds):
    return min(8 * count, int(count * seconds / elapsed))


def _batch_size(run, seconds):
    count, spent = 1, 0
    while spent < seconds * WARM_UP_SAMPLES:
        elapsed = _time(run, count)
        spent += elapsed
        if elapsed < seconds / 2:
            count = _grown(count, elapsed, seconds)
    return count


def _next_turn(pipe, value=0):
    world.Barrier()
    if world.rank == 0:
        print("value", value, flush=True)
    return pipe.read(1) == b"s"


def measure(rows):
    """`rows` maps each name to a function that returns (run, check, operations). `check` returns a bool,
    or a float that must equal mpi4node's digest.

    A row that times and checks itself returns one function, which gives a sample in ns.
    """
    folder, seconds, *names = sys.argv[1:]
    with open(f"{folder}/{world.rank}", "rb", buffering=0) as pipe:
        digest = 0
        for name in names:
            _next_turn(pipe, digest)
            row = rows[name]()
            if callable(row):
                value = 0
                while _next_turn(pipe, value):
                    value = row()
                continue
            run, check, operations = row
            count, value = _batch_size(run, float(seconds)), 0
            while _next_turn(pipe, value):
                value = _time(run, count) * 1e9 / (count * operations)
            outcome = check()
            digest = outcome if isinstance(outcome, float) else 0
            assert isinstance(outcome, float) or outcome, f"{name} gave a wrong result"
            del row, run, check  # frees this row's arrays before the next row's are made
        _next_turn(pipe, digest)


def repeating(work, check):
    """The row that repeats `work` and checks its last result."""
    last = [None]

    def run(count):
        for _ in range(count):
            last[0] = work()

    return run, lambda: check(last[0]), 1


def bounce(sent, received):
    """The `run` of a ping-pong between two buffers."""

    def run(count):
        send, recv = world.Send, world.Recv
        if rank == 0:
            for _ in range(count):
                send(sent, 1)
                recv(received, 1)
        else:
            for _ in range(count):
                recv(received, 0)
                send(sent, 0)

    return run
