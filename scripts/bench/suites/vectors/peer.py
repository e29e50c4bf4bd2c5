"""The vector rows in mpi4py and NumPy, with preallocated outputs wherever NumPy takes one."""

from functools import partial

import numpy as np
from measure import measure, world
from mpi4py import MPI

LENGTH = 12_000_000
BINS = 1000
rank, size = world.rank, world.size
generator = np.random.default_rng(rank)


def uniform(dtype, length, limit=1000):
    if dtype == np.int32:
        return generator.integers(0, limit, length // size, dtype=dtype)
    return generator.random(length // size, dtype=dtype)


def row(work, check):
    last = [None]

    def run(count):
        for _ in range(count):
            last[0] = work()

    return run, lambda: check(last[0]), 1


def reducer(op=MPI.SUM):
    mine, result = np.zeros(1), np.zeros(1)

    def reduce(value):
        mine[0] = value
        world.Allreduce(mine, result, op)
        return result[0]

    return reduce


def total(array):
    return world.allreduce(float(array.sum(dtype=np.float64)))


def close(actual, expected):
    return np.isclose(actual, expected, rtol=1e-3)


def triad(dtype, length):
    a, b, c = (uniform(dtype, length) for _ in range(3))

    def work():
        np.multiply(c, 3, out=a)
        np.add(a, b, out=a)

    return row(work, lambda _: np.allclose(a, b + 3 * c))


def dot(dtype, length):
    a, b, reduce = uniform(dtype, length), uniform(dtype, length), reducer()
    # An int32 dot product would overflow.
    local = partial(np.einsum, "i,i", dtype=np.int64) if dtype == np.int32 else np.dot
    return row(lambda: reduce(local(a, b)), lambda result: close(result, total(a.astype(float) * b)))


def plain_sum(dtype, length):
    a, reduce = uniform(dtype, length), reducer()
    return row(lambda: reduce(a.sum()), lambda result: close(result, total(a)))


def greatest(dtype, length):
    a, reduce = uniform(dtype, length), reducer(MPI.MAX)
    return row(lambda: reduce(a.max()), lambda result: result == max(world.allgather(np.sort(a)[-1])))


def map_sum(dtype, length):
    x, y, reduce = uniform(dtype, length), uniform(dtype, length), reducer()
    s, t = np.empty_like(x), np.empty_like(x)

    def work():
        np.add(np.multiply(x, x, out=s), np.multiply(y, y, out=t), out=s)
        np.multiply(s, 0.5, out=s)
        np.multiply(np.multiply(x, 2, out=t), y, out=t)
        return reduce(np.add(s, t, out=s).sum())

    return row(work, lambda result: close(result, total((x - y) ** 2 / 2 + 3 * x * y)))


def map_sqrt_sum(dtype, length):
    x, y, reduce = uniform(dtype, length), uniform(dtype, length), reducer()
    s, t = np.empty_like(x), np.empty_like(x)

    def work():
        np.add(np.multiply(x, x, out=s), np.multiply(y, y, out=t), out=s)
        np.multiply(np.sqrt(s, out=s), 0.5, out=s)
        return reduce(np.add(s, np.divide(x, 3, out=t), out=s).sum())

    return row(work, lambda result: close(result, total(np.hypot(x, y) * 0.5 + x / 3)))


def scan(dtype, length):
    a, out, carry = uniform(dtype, length), uniform(dtype, length), np.zeros(1, dtype)

    def work():
        np.cumsum(a, out=out)
        world.Exscan(out[-1:], carry)
        if rank > 0:
            np.add(out, carry[0], out=out)

    return row(work, lambda _: close(world.bcast(out[-1], size - 1), total(a)))


def histogram(dtype, length):
    a = uniform(dtype, length)

    def work():
        counts, _ = np.histogram(a, BINS, (0, 1))
        world.Allreduce(MPI.IN_PLACE, counts)
        return counts

    return row(work, lambda counts: counts[0] == total(a < 1 / BINS))


def exchange(values, send_counts):
    receive_counts = np.empty_like(send_counts)
    world.Alltoall(send_counts, receive_counts)
    received = np.empty(receive_counts.sum(), values.dtype)
    world.Alltoallv([values, send_counts], [received, receive_counts])
    return received, receive_counts


def split_counts(ascending):
    """Sample sort's splitters, which leave the ranks only roughly balanced."""
    mine = ascending[np.linspace(0, len(ascending) - 1, 64, dtype=int)]
    samples = np.empty(64 * size, ascending.dtype)
    world.Allgather(mine, samples)
    samples.sort()
    return np.diff(np.searchsorted(ascending, samples[64::64]), prepend=0, append=len(ascending))


def is_ascending(array):
    return bool(np.all(array[:-1] <= array[1:]))


def sort(dtype, length):
    keys, a = uniform(dtype, length, 2**29), uniform(dtype, length)

    def work():
        a[:] = keys
        a.sort()
        received, _ = exchange(a, split_counts(a))
        received.sort()
        return received

    return row(work, lambda result: close(total(result), total(keys)) and is_ascending(result))


def argsort(dtype, length):
    keys = uniform(dtype, length)

    def work():
        order = np.argsort(keys)
        ascending = keys[order]
        counts = split_counts(ascending)
        received, _ = exchange(ascending, counts)
        indices, _ = exchange(order + rank * len(keys), counts)
        return indices[np.argsort(received, kind="stable")]

    return row(work, lambda order: is_ascending(np.concatenate(world.allgather(keys))[order]))


def keep(dtype, length):
    a, reduce = uniform(dtype, length), reducer()
    return row(lambda: reduce(len(np.compress(a < 0.5, a))), lambda kept: kept == total(a < 0.5))


def gather_at(dtype, length):
    share = length // size
    a = np.arange(rank * share, (rank + 1) * share, dtype=dtype)
    indices = generator.integers(0, length, 1_000_000)

    def work():
        owners = (indices // share).astype(np.int16)
        order = np.argsort(owners, kind="stable")
        wanted, counts = exchange(indices[order], np.bincount(owners, minlength=size))
        answers, _ = exchange(a[wanted - rank * share], counts)
        values = np.empty_like(answers)
        values[order] = answers
        return values

    return row(work, lambda values: np.array_equal(values, indices))


KERNELS = {
    "triad": triad,
    "triad-arithmetic": triad,
    "dot": dot,
    "sum": plain_sum,
    "max": greatest,
    "map-sum": map_sum,
    "map-sqrt-sum": map_sqrt_sum,
    "scan": scan,
    "histogram": histogram,
    "sort": sort,
    "argsort": argsort,
    "filter": keep,
    "gather-at": gather_at,
}
VARIANTS = {
    "": (np.float64, LENGTH),
    "-float32": (np.float32, LENGTH),
    "-int32": (np.int32, LENGTH),
    "-1000": (np.float64, 1000),
}

measure({name + suffix: partial(kernel, *variant) for name, kernel in KERNELS.items() for suffix, variant in VARIANTS.items()})
