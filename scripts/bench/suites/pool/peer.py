from time import perf_counter

import numpy as np

# The first import to start MPI sets its thread level. Futures call MPI from a thread, so they come before measure.
from mpi4py.futures import MPICommExecutor

from measure import measure, world

LENGTH = 2**25


def echo(x):
    return x


def echoes(count, work, input_of=int):
    inputs = [input_of(i) for i in range(count)]

    def value():
        elapsed = 0
        with MPICommExecutor(world) as pool:
            for _ in range(3 if pool else 0):
                started = perf_counter()
                results = work(pool, inputs)
                elapsed = perf_counter() - started
                assert np.array_equal(results, inputs)
        return elapsed * 1e9 / count

    return value


def mapped(pool, inputs, **options):
    return list(pool.map(echo, inputs, **options))


def scatter(is_first):
    whole = np.ones(LENGTH) if world.rank == 0 else None
    mine = np.empty(LENGTH * world.rank)

    def run(count):
        nonlocal mine
        for _ in range(count):
            if is_first:
                mine = np.empty(len(mine))
            world.Scatterv([whole, [0, LENGTH]] if world.rank == 0 else None, mine)

    return run, lambda: mine.sum() == len(mine), 1


def gather():
    """Brings rank 0's own copy up to date, and returns another that the caller may change."""
    mine, whole = np.ones(LENGTH * world.rank), None
    host = np.zeros(LENGTH - len(mine))

    def run(count):
        nonlocal whole
        for _ in range(count):
            world.Gatherv(mine, [host, [0, LENGTH]] if world.rank == 0 else None)
            whole = host.copy()

    return run, lambda: whole.sum() == len(whole), 1


measure(
    {
        "empty-task": lambda: echoes(200, mapped),
        "one-at-a-time": lambda: echoes(100, lambda pool, inputs: [pool.submit(echo, x).result() for x in inputs]),
        "chunked": lambda: echoes(20_000, lambda pool, inputs: mapped(pool, inputs, chunksize=2048)),
        "many-calls": lambda: echoes(200, lambda pool, inputs: [f.result() for f in [pool.submit(echo, x) for x in inputs]]),
        "stream": lambda: echoes(200, lambda pool, inputs: sorted(pool.map(echo, iter(inputs), unordered=True))),
        "objects": lambda: echoes(200, mapped, lambda i: {"id": i, "name": "sample", "weight": i / 7, "ok": True}),
        "array-1MiB": lambda: echoes(20, mapped, lambda i: np.full(2**17, float(i))),
        "place": lambda: scatter(False),
        "place-first": lambda: scatter(True),
        "read": gather,
    }
)
