"""The grid rows in mpi4py and NumPy: slabs with ghost layers, and sums formed in place."""

from functools import partial
from itertools import product

import numpy as np
from measure import measure, world
from mpi4py import MPI

STEPS = 10
rank, size = world.rank, world.size
below = rank - 1 if rank > 0 else MPI.PROC_NULL
above = rank + 1 if rank < size - 1 else MPI.PROC_NULL


def stencil(dtype, shape, rise, offsets):
    rows = shape[0] // size
    index = np.arange(rank * rows - 1, (rank + 1) * rows + 1).reshape((-1,) + (1,) * (len(shape) - 1))
    a, b = (np.empty((rows + 2, *shape[1:]), dtype) for _ in range(2))
    a[...] = b[...] = index % 7
    bounds = [(2 if rank == 0 else 1, rows if rank == size - 1 else rows + 1)] + [(1, n - 1) for n in shape[1:]]

    def shifted(array, offset):
        return array[tuple(slice(low + d, high + d) for (low, high), d in zip(bounds, offset))]

    def stepper(source, target):
        out = shifted(target, (0,) * len(shape))
        first, second, *others = (shifted(source, offset) for offset in offsets)

        def step():
            world.Sendrecv(source[-2], above, recvbuf=source[0], source=below)
            world.Sendrecv(source[1], below, recvbuf=source[-1], source=above)
            np.add(first, second, out=out)
            for other in others:
                np.add(out, other, out=out)
            np.multiply(out, 1 / len(offsets), out=out)

        return step

    forth, back = stepper(a, b), stepper(b, a)

    def run(count):
        for _ in range(count * STEPS // 2):
            forth()
            back()

    def check():
        a[...] = b[...] = (index - shape[0] // 2) ** 2
        run(1)
        owner, row = divmod(shape[0] // 2, rows)
        return rank != owner or abs(a[(row + 1, *(n // 2 for n in shape[1:]))] - STEPS * rise) < 1e-4

    return run, check, 1


def transpose(n):
    rows = n // size
    a = np.arange(rank * rows * n, (rank + 1) * rows * n, dtype=np.float64).reshape(rows, n)
    b, sent, received = np.empty_like(a), np.empty((size, rows, rows)), np.empty((n, rows))

    def run(count):
        for _ in range(count):
            sent[...] = a.reshape(rows, size, rows).swapaxes(0, 1)
            world.Alltoall(sent, received)
            b[...] = received.T

    return run, lambda: (b[1] == np.arange(n) * n + rank * rows + 1).all(), 1


SQUARE, CUBE = (list(product((-1, 0, 1), repeat=axes)) for axes in (2, 3))
FIVE = [d for d in SQUARE if sum(map(abs, d)) == 1]
SEVEN = [d for d in CUBE if sum(map(abs, d)) <= 1]

measure(
    {
        "stencil-5": partial(stencil, np.float64, (1500, 1500), 1 / 2, FIVE),
        "stencil-9": partial(stencil, np.float64, (1500, 1500), 2 / 3, SQUARE),
        "stencil-7": partial(stencil, np.float64, (130, 130, 130), 2 / 7, SEVEN),
        "stencil-27": partial(stencil, np.float64, (130, 130, 130), 2 / 3, CUBE),
        "stencil-5-float32": partial(stencil, np.float32, (1500, 1500), 1 / 2, FIVE),
        "stencil-5-32x32": partial(stencil, np.float64, (32, 32), 1 / 2, FIVE),
        "transpose": partial(transpose, 2000),
    }
)
