"""The sparse rows in mpi4py and SciPy, with in-place BLAS updates and halos that overlap the local product."""

import os
import sys
from collections import Counter
from zlib import crc32

import numpy as np
import scipy.io
import scipy.sparse as sparse
from measure import measure, repeating, world
from mpi4py import MPI
from scipy.linalg.blas import daxpy

rank, size = world.rank, world.size
FOLDER = os.path.dirname(sys.argv[1])  # where ours.js has written the input files


def bounds(length):
    return [length * each // size for each in range(size + 1)]


def multiplier(mine):
    """The product with a square matrix, of which `mine` holds this rank's rows."""
    cuts = bounds(mine.shape[1])
    start, end = cuts[rank : rank + 2]
    used = np.unique(mine.indices)
    foreign = used[(used < start) | (used >= end)]
    own, outer = mine[:, start:end].tocsr(), mine[:, foreign].tocsr()
    edge = np.flatnonzero(np.diff(outer.indptr))
    is_dense = 4 * len(edge) > end - start
    outer = outer if is_dense else outer[edge]
    places = np.searchsorted(foreign, cuts)[1:-1]
    wanted = world.alltoall(np.split(foreign, places))
    halo = np.empty(len(foreign))
    sends = [(to, indices - start, np.empty(len(indices))) for to, indices in enumerate(wanted) if len(indices)]
    requests = [world.Recv_init(part, source) for source, part in enumerate(np.split(halo, places)) if len(part)]
    requests += [world.Send_init(buffer, to) for to, _, buffer in sends]

    def multiply(x):
        for _, indices, buffer in sends:
            x.take(indices, out=buffer, mode="clip")
        MPI.Prequest.Startall(requests)
        y = own @ x
        MPI.Request.Waitall(requests)
        if is_dense:
            y += outer @ halo
        else:
            y[edge] += outer @ halo
        return y

    return multiply


def cg(side, axes, iterations, is_jacobi, expected, scale=1.0):
    line = scale * sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    whole = line
    for _ in range(axes - 1):
        whole = sparse.kronsum(whole, line, format="csr")
    start, end = bounds(side**axes)[rank : rank + 2]
    multiply, diagonal = multiplier(whole[start:end]), whole.diagonal()[start:end]
    b, mine, total = np.ones(end - start), np.zeros(1), np.zeros(1)

    def dot(u, v):
        mine[0] = u @ v
        world.Allreduce(mine, total)
        return total[0]

    def solve():
        x, r = np.zeros_like(b), b.copy()
        scaling = 1 / diagonal if is_jacobi else None
        z = r * scaling if is_jacobi else r
        p, rz = z.copy(), dot(r, z)
        for _ in range(iterations):
            q = multiply(p)
            alpha = rz / dot(p, q)
            daxpy(p, x, a=alpha)
            daxpy(q, r, a=-alpha)
            rr = dot(r, r)
            before, rz = rz, dot(r, np.multiply(r, scaling, out=z)) if is_jacobi else rr
            p *= rz / before
            p += z
        return np.sqrt(rr / side**axes)

    return repeating(solve, lambda residual: abs(residual / expected - 1) < 0.01)


def multiply_random(order=200_000):
    count = order // size
    columns = np.random.default_rng(rank).integers(0, order, 10 * count, dtype=np.int32)
    rows = np.repeat(np.arange(count, dtype=np.int32), 10)
    multiply = multiplier(sparse.csr_matrix((np.ones(10 * count), (rows, columns)), shape=(count, order)))
    x = np.ones(count)
    return repeating(lambda: multiply(x), lambda y: world.allreduce(y.sum()) == 10 * order)


def random_triplets(order=200_000, count=10**6):
    rows, columns = np.random.default_rng(rank).integers(0, order, (2, count), dtype=np.int32)
    return order, rows, columns, np.ones(count)


def assemble(order, rows, columns, values):
    """This rank's rows, and their product's set-up, which mpi4node's matrix includes."""
    height = order // size
    picks = [np.flatnonzero(rows // height == to) for to in range(size)]
    counts = [len(pick) for pick in picks]
    arriving, pick = world.alltoall(counts), np.concatenate(picks)
    arrived = [np.empty(sum(arriving), array.dtype) for array in (rows, columns, values)]
    for array, into in zip((rows, columns, values), arrived):
        world.Alltoallv([array[pick], counts], [into, arriving])
    mine = sparse.csr_matrix((arrived[2], (arrived[0] - rank * height, arrived[1])), shape=(height, order))
    multiplier(mine)
    return mine


def has_all_entries(mine):
    return world.allreduce(mine.nnz) > 1_999_000


def from_triplets():
    triplets = random_triplets()
    return repeating(lambda: assemble(*triplets), has_all_entries)


def transpose():
    mine = assemble(*random_triplets())
    height, order = mine.shape

    def work():
        entries = mine.tocoo()
        return assemble(order, entries.col, entries.row + np.int32(rank * height), entries.data)

    return repeating(work, has_all_entries)


def map_set_and_get():
    keys = [7 * i + rank for i in range(100_000)]

    def work():
        parcels = [{} for _ in range(size)]
        for key in keys:
            parcels[key % size][key] = key / 2
        entries = {}
        for parcel in world.alltoall(parcels):
            entries.update(parcel)
        asked = world.alltoall([[key for key in keys if key % size == to] for to in range(size)])
        answers = [iter(each) for each in world.alltoall([[entries[key] for key in some] for some in asked])]
        return [next(answers[key % size]) for key in keys]

    return repeating(work, lambda values: values == [key / 2 for key in keys])


def load():
    def work():
        if rank > 0:
            shape, count = world.recv(source=0)
            arrays = np.empty(count), np.empty(count, np.int32), np.empty(shape[0] + 1, np.int32)
            for array in arrays:
                world.Recv(array, 0)
            return sparse.csr_matrix(arrays, shape=shape)
        whole = scipy.io.mmread(f"{FOLDER}/matrix.mtx").tocsr()
        cuts = bounds(whole.shape[0])
        for to in reversed(range(size)):
            offsets = whole.indptr[cuts[to] : cuts[to + 1] + 1]
            entries = slice(offsets[0], offsets[-1])
            arrays = whole.data[entries], whole.indices[entries], offsets - offsets[0]
            shape = (len(offsets) - 1, whole.shape[1])
            if to == 0:
                return sparse.csr_matrix(arrays, shape=shape)
            world.send((shape, len(arrays[0])), to)
            for array in arrays:
                world.Send(array, to)

    return repeating(work, lambda mine: world.allreduce(mine.nnz) > 2_999_000)


def word_count():
    path = f"{FOLDER}/text.txt"

    def work():
        start, end = bounds(os.path.getsize(path))[rank : rank + 2]
        counts = Counter()
        with open(path, "rb") as file:
            if start > 0:
                file.seek(start - 1)
                file.readline()
            while file.tell() < end:
                block = file.read(min(1 << 16, end - file.tell() - 1)) + file.readline()
                counts.update(block.decode().split())
        parcels = [{} for _ in range(size)]
        for word, count in counts.items():
            parcels[crc32(word.encode()) % size][word] = count
        totals = Counter()
        for parcel in world.alltoall(parcels):
            totals.update(parcel)
        return totals

    return repeating(work, lambda totals: world.allreduce(totals.total()) == 4_800_000)


measure(
    {
        "cg-700": lambda: cg(700, 2, 40, False, 14.1),
        "cg-40": lambda: cg(40, 2, 60, False, 3.709e-06),
        "cg-3d-jacobi": lambda: cg(60, 3, 30, True, 1.071, 0.1),
        "multiply-random": multiply_random,
        "from-triplets": from_triplets,
        "transpose": transpose,
        "map-set-and-get": map_set_and_get,
        "load": load,
        "word-count": word_count,
        "word-count-by-line": word_count,
    }
)
