"""The vector rows in mpi4py and NumPy, with preallocated outputs wherever NumPy takes one."""

import math
from functools import partial

import numpy as np
from measure import measure, repeating, world
from mpi4py import MPI

LENGTH = 12_000_000
BINS = 1000
rank, size = world.rank, world.size
generator = np.random.default_rng(rank)


def uniform(dtype, length, limit=1000):
    if np.issubdtype(dtype, np.integer):
        return generator.integers(0, limit, length // size, dtype=dtype)
    return generator.random(length // size, dtype=dtype)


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

    return repeating(work, lambda _: np.allclose(a, b + 3 * c))


def dot(dtype, length):
    a, b, reduce = uniform(dtype, length), uniform(dtype, length), reducer()
    # An int32 dot product would overflow.
    local = partial(np.einsum, "i,i", dtype=np.int64) if dtype == np.int32 else np.dot
    return repeating(lambda: reduce(local(a, b)), lambda result: close(result, total(a.astype(float) * b)))


def plain_sum(dtype, length):
    a, reduce = uniform(dtype, length), reducer()
    return repeating(lambda: reduce(a.sum()), lambda result: close(result, total(a)))


def greatest(dtype, length):
    a, reduce = uniform(dtype, length), reducer(MPI.MAX)
    return repeating(lambda: reduce(a.max()), lambda result: result == max(world.allgather(np.sort(a)[-1])))


def map_sum(dtype, length):
    x, y, reduce = uniform(dtype, length), uniform(dtype, length), reducer()
    s, t = np.empty_like(x), np.empty_like(x)

    def work():
        np.add(np.multiply(x, x, out=s), np.multiply(y, y, out=t), out=s)
        np.multiply(s, 0.5, out=s)
        np.multiply(np.multiply(x, 2, out=t), y, out=t)
        return reduce(np.add(s, t, out=s).sum())

    return repeating(work, lambda result: close(result, total((x - y) ** 2 / 2 + 3 * x * y)))


def map_sqrt_sum(dtype, length):
    x, y, reduce = uniform(dtype, length), uniform(dtype, length), reducer()
    s, t = np.empty_like(x), np.empty_like(x)

    def work():
        np.add(np.multiply(x, x, out=s), np.multiply(y, y, out=t), out=s)
        np.multiply(np.sqrt(s, out=s), 0.5, out=s)
        return reduce(np.add(s, np.divide(x, 3, out=t), out=s).sum())

    return repeating(work, lambda result: close(result, total(np.hypot(x, y) * 0.5 + x / 3)))


def scan(dtype, length):
    a, out, carry = uniform(dtype, length), uniform(dtype, length), np.zeros(1, dtype)

    def work():
        np.cumsum(a, out=out)
        world.Exscan(out[-1:], carry)
        if rank > 0:
            np.add(out, carry[0], out=out)

    return repeating(work, lambda _: close(world.bcast(out[-1], size - 1), total(a)))


def histogram(dtype, length):
    a = uniform(dtype, length)

    def work():
        counts, _ = np.histogram(a, BINS, (0, 1))
        world.Allreduce(MPI.IN_PLACE, counts)
        return counts

    return repeating(work, lambda counts: counts[0] == total(a < 1 / BINS))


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


def sort(dtype, length, shape=lambda keys: keys):
    keys, a = shape(uniform(dtype, length, 2**29)), uniform(dtype, length)

    def work():
        a[:] = keys
        a.sort()
        received, _ = exchange(a, split_counts(a))
        # This kind merges the sorted runs that have arrived.
        received.sort(kind="stable")
        return received

    return repeating(work, lambda result: close(total(result), total(keys)) and is_ascending(result))


def argsort(dtype, length):
    keys = uniform(dtype, length)

    def work():
        order = np.argsort(keys)
        ascending = keys[order]
        counts = split_counts(ascending)
        received, _ = exchange(ascending, counts)
        indices, _ = exchange(order + rank * len(keys), counts)
        return indices[np.argsort(received, kind="stable")]

    return repeating(work, lambda order: is_ascending(np.concatenate(world.allgather(keys))[order]))


def keep(dtype, length):
    a, reduce = uniform(dtype, length), reducer()
    return repeating(lambda: reduce(len(np.compress(a < 0.5, a))), lambda kept: kept == total(a < 0.5))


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

    return repeating(work, lambda values: np.array_equal(values, indices))


def argmax(dtype, length):
    a, mine, best = uniform(dtype, length), np.zeros(2), np.zeros((size, 2))

    def work():
        at = a.argmax()
        mine[:] = a[at], at + rank * len(a)
        world.Allgather(mine, best)
        return best[best[:, 0].argmax()]

    return repeating(work, lambda result: result[0] == max(world.allgather(a.max())))


def exact_sum(dtype, length):
    """Exact only within a rank."""
    a, reduce = uniform(dtype, length), reducer()
    return repeating(lambda: reduce(math.fsum(memoryview(a))), lambda result: close(result, total(a)))


def count(dtype, length):
    a, reduce = uniform(dtype, length), reducer()
    passes = np.empty(len(a), bool)
    return repeating(lambda: reduce(np.count_nonzero(np.less(a, 0.5, out=passes))), lambda n: n == total(a < 0.5))


def records(dtype, length):
    bodies, reduce = np.zeros(length // size, [("mass", dtype), ("speed", dtype)]), reducer()
    mass, speed = bodies["mass"], bodies["speed"]
    mass[:], speed[1::2] = 2, 1
    return repeating(lambda: reduce(0.5 * np.einsum("i,i,i", mass, speed, speed)), lambda energy: close(energy, length / 2))


def unique(dtype, length):
    a, reduce = np.floor(uniform(dtype, length) * 1000), reducer()

    def work():
        mine = np.unique(a)
        received, _ = exchange(mine, split_counts(mine))
        return reduce(len(np.unique(received)))

    return repeating(work, lambda distinct: distinct == 1000)


def scatter_at(dtype, length):
    share = length // size
    a, indices, ones = np.zeros(share, dtype), generator.integers(0, length, 1_000_000), np.ones(1_000_000, dtype)
    calls = 0

    def work():
        nonlocal calls
        owners = (indices // share).astype(np.int16)
        order, counts = np.argsort(owners, kind="stable"), np.bincount(owners, minlength=size)
        np.add.at(a, exchange(indices[order], counts)[0] - rank * share, exchange(ones[order], counts)[0])
        calls += 1

    return repeating(work, lambda _: total(a) == calls * size * len(ones))


def counting(dtype, length, halo=0):
    share = length // size
    return np.arange(rank * share - halo, (rank + 1) * share + halo, dtype=dtype)


def halo_exchanger(u):
    before, after = (rank - 1) % size, (rank + 1) % size
    first, last, below, above = u[1:2], u[-2:-1], u[:1], u[-1:]

    def exchange_halo():
        world.Sendrecv(last, after, recvbuf=below, source=before)
        world.Sendrecv(first, before, recvbuf=above, source=after)

    return exchange_halo


def shifted(dtype, length):
    u, following = counting(dtype, length, 1), counting(dtype, length)
    exchange_halo = halo_exchanger(u)

    def work():
        exchange_halo()
        np.multiply(np.add(u[:-2], u[2:], out=following), 0.5, out=following)

    return repeating(work, lambda _: np.array_equal(following[1:-1], u[2:-2]))


def halo(dtype, length):
    u = counting(dtype, length, 1)
    return repeating(halo_exchanger(u), lambda _: u[-1] == next_block(length))


def redistribute(dtype, length):
    a = counting(dtype, length)
    packed, cyclic = np.empty_like(a).reshape(size, -1, 1000), np.empty_like(a)
    by_owner = a.reshape(-1, size, 1000).transpose(1, 0, 2)

    def work():
        packed[:] = by_owner
        world.Alltoall(packed, cyclic)
        world.Alltoall(cyclic, packed)
        by_owner[:] = packed

    return repeating(work, lambda _: np.array_equal(a, counting(dtype, length)))


def to_array(dtype, length):
    a = counting(dtype, length)

    def work():
        whole = np.empty(length, dtype)
        world.Allgather(a, whole)
        return whole

    return repeating(work, lambda whole: np.array_equal(whole, np.arange(length)))


def next_block(length):
    return (rank + 1) % size * length // size


def one_sided(dtype, length, access, written=None):
    """`access(window, target)` returns the work, which reads from the target's first element on, or sets it to `written`."""
    mine = counting(dtype, length)
    window = MPI.Win.Allocate(mine.nbytes, mine.itemsize, comm=world)
    np.frombuffer(window, dtype)[:] = mine
    world.Barrier()
    window.Lock_all()

    def check(result):
        window.Unlock_all()
        world.Barrier()
        first = np.frombuffer(window, dtype)[0]
        window.Free()
        return first == written if written else np.ravel(result)[0] == next_block(length)

    return repeating(access(window, (rank + 1) % size), check)


def get(dtype, length):
    cell = np.zeros(1, dtype)

    def access(window, target):
        def work():
            window.Get(cell, target)
            window.Flush_local(target)
            return cell[0]

        return work

    return one_sided(dtype, length, access)


def put(dtype, length):
    cell, value = np.zeros(1, dtype), -1

    def access(window, target):
        def work():
            cell[0] = value
            window.Put(cell, target)
            window.Flush(target)

        return work

    return one_sided(dtype, length, access, value)


def read(dtype, length):
    def access(window, target):
        def work():
            block = np.empty(length // size, dtype)
            window.Get(block, target)
            window.Flush_local(target)
            return block

        return work

    return one_sided(dtype, length, access)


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
    "sort-sorted": partial(sort, shape=lambda keys: (np.sort(keys) + rank) / size),
    "sort-skewed": partial(sort, shape=lambda keys: keys**20),
    "sort-duplicates": partial(sort, shape=lambda keys: np.floor(keys * 16)),
    "argmax": argmax,
    "exact-sum": exact_sum,
    "count": count,
    "records": records,
    "unique": unique,
    "scatter-at": scatter_at,
    "shifted": shifted,
    "redistribute": redistribute,
    "to-array": to_array,
    "halo": halo,
    "get": get,
    "set": put,
    "read": read,
}
VARIANTS = {
    "": (np.float64, LENGTH),
    "-float32": (np.float32, LENGTH),
    "-int32": (np.int32, LENGTH),
    "-int64": (np.int64, LENGTH),
    "-100000": (np.float64, 100_000),
    "-1000": (np.float64, 1000),
}

measure({name + suffix: partial(kernel, *variant) for name, kernel in KERNELS.items() for suffix, variant in VARIANTS.items()})
