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


def stencil(dtype, shape, rise, offsets, periodic=False):
    rows = shape[0] // size
    up, down = ((rank + 1) % size, (rank - 1) % size) if periodic else (above, below)
    index = np.arange(rank * rows - 1, (rank + 1) * rows + 1).reshape((-1,) + (1,) * (len(shape) - 1))
    a, b = (np.empty((rows + 2, *(n + 2 * periodic for n in shape[1:])), dtype) for _ in range(2))
    a[...] = b[...] = index % 7
    bounds = [(2 if rank == 0 else 1, rows if rank == size - 1 else rows + 1)] + [(1, n - 1) for n in shape[1:]]
    if periodic:
        bounds = [(1, n - 1) for n in a.shape]

    def shifted(array, offset):
        return array[tuple(slice(low + d, high + d) for (low, high), d in zip(bounds, offset))]

    def stepper(source, target):
        out = shifted(target, (0,) * len(shape))
        first, second, *others = (shifted(source, offset) for offset in offsets)

        def step():
            if periodic:
                source[:, 0], source[:, -1] = source[:, -2], source[:, 1]
            world.Sendrecv(source[-2], up, recvbuf=source[0], source=down)
            world.Sendrecv(source[1], down, recvbuf=source[-1], source=up)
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


def halo(shape, axis):
    padded = [(n // size if each == axis else n) + 2 for each, n in enumerate(shape)]
    grid = np.zeros(padded)
    grid[(slice(1, -1),) * len(shape)] = rank + 1
    faces = np.moveaxis(grid, axis, 0)
    # The one neighbour of each of the two ranks.
    inner, outer = (faces[1], faces[0]) if rank else (faces[-2], faces[-1])
    sent, received = (np.empty(inner.shape) for _ in range(2)) if axis else (inner, outer)

    def run(count):
        for _ in range(count):
            if axis:
                sent[...] = inner
            world.Sendrecv(sent, 1 - rank, recvbuf=received, source=1 - rank)
            if axis:
                outer[...] = received

    return run, lambda: outer.max() == 2 - rank, 1


def patch(side, writes, n=1000):
    window = MPI.Win.Allocate_shared(8 * n * n // size, 8, comm=world)
    mine = np.frombuffer(window.tomemory())
    mine.fill(1)
    target = (3 * n + 5, 1, MPI.DOUBLE.Create_vector(side, side, n).Commit())
    cells = np.full((side, side), 2.0)
    window.Lock_all()
    world.Barrier()

    def run(count):
        nonlocal cells
        for _ in range(count):
            if writes:
                window.Put(cells, 1 - rank, target)
            else:
                cells = np.empty((side, side))
                window.Get(cells, 1 - rank, target)
            window.Flush(1 - rank)

    def check():
        window.Unlock_all()
        world.Barrier()
        is_right = mine.sum() == len(mine) + writes * side * side and cells[-1, -1] == 1 + writes
        window.Free()
        return is_right

    return run, check, 1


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
        "stencil-5-periodic": partial(stencil, np.float64, (1500, 1500), 1 / 2, FIVE, True),
        "transpose": partial(transpose, 2000),
        "transpose-2048": partial(transpose, 2048),
        "halo-rows": partial(halo, (1500, 1500), 0),
        "halo-columns": partial(halo, (1500, 1500), 1),
        "halo-3d": partial(halo, (130, 130, 130), 0),
        "read-patch-8x8": partial(patch, 8, False),
        "read-patch-200x200": partial(patch, 200, False),
        "write-patch-8x8": partial(patch, 8, True),
        "write-patch-200x200": partial(patch, 200, True),
    }
)
