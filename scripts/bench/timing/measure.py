"""Times rows in mpi4py, as measure.js does."""

import sys
from statistics import median
from time import perf_counter

from mpi4py import MPI

SAMPLES = 7

world = MPI.COMM_WORLD


def _time(run, count):
    world.Barrier()
    started = perf_counter()
    run(count)
    return world.allreduce(perf_counter() - started, MPI.MAX)


def _nanoseconds(run, operations, seconds):
    count, spent = 1, 0
    while spent < seconds / 3:
        elapsed = _time(run, count)
        spent += elapsed
        if elapsed < seconds / SAMPLES / 2:
            count *= 2
    return median(_time(run, count) for _ in range(SAMPLES)) * 1e9 / (count * operations)


def measure(rows):
    """`rows` maps each name to a function that returns (run, check, operations). `check` returns a bool."""
    seconds, *names = sys.argv[1:]
    for name in names:
        run, check, operations = rows[name]()
        value = _nanoseconds(run, operations, float(seconds))
        assert check(), f"{name} gave a wrong result"
        del run, check  # frees this row's arrays before the next row's are made
        if world.rank == 0:
            print(name, value, flush=True)
