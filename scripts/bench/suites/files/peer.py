"""The file rows in mpi4py. A .npy file is saved through MPI-IO and a rename, and loaded through a memory map."""

import io
import os
import sys
from functools import partial

import numpy as np
from measure import measure, world
from mpi4py import MPI

N = 2000
rank, size = world.rank, world.size
path = os.path.join(sys.argv[1], "array.npy")
rows = slice(rank * N // size, (rank + 1) * N // size)


def transfer_row(length, transfer, view=None):
    """The file starts with zeros for a write, and the buffer for a read: only a timed call moves the data."""
    writes = transfer not in (MPI.File.Read_at, MPI.File.Read_at_all)
    expected, zeros = np.arange(length) + rank + 1.0, np.full(length, 0.0)
    stored, data = (zeros, expected.copy()) if writes else (expected, zeros)
    offset = 0 if view else rank * data.nbytes
    file = MPI.File.Open(world, path, MPI.MODE_RDWR | MPI.MODE_CREATE)
    file.Set_size(0)
    if view:
        file.Set_view(0, MPI.DOUBLE, view)
    file.Write_at_all(offset, stored)

    def run(count):
        for _ in range(count):
            transfer(file, offset, data)

    def check():
        if writes:
            data.fill(0)
            file.Read_at_all(offset, data)
        file.Close()
        return (data == expected).all()

    return run, check, 1


def npy_row(saves, dtype="<f8", order="C"):
    whole = np.add.outer(np.arange(N), np.arange(N)).astype(dtype, order)
    mine = np.array(whole[rows], np.float64, order="C")
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(whole))
    if rank == 0:
        np.save(path, np.zeros_like(whole) if saves else whole)
    world.Barrier()

    def save():
        file = MPI.File.Open(world, path + ".tmp", MPI.MODE_WRONLY | MPI.MODE_CREATE)
        if rank == 0:
            file.Write_at(0, header.getvalue())
        file.Write_at(header.tell() + rank * mine.nbytes, mine)
        file.Sync()
        file.Close()
        if rank == 0:
            os.replace(path + ".tmp", path)
        world.Barrier()

    def load():
        return np.array(np.load(path, mmap_mode="r")[rows], np.float64, order="C")

    def run(count):
        for _ in range(count):
            (save if saves else load)()

    return run, lambda: (load() == mine).all(), 1


SHARE = N * N // size
columns = MPI.DOUBLE.Create_subarray([N, N], [N, N // size], [0, rank * N // size]).Commit()

measure(
    {
        "write-at-64-bytes": partial(transfer_row, 8, MPI.File.Write_at),
        "read-at-64-bytes": partial(transfer_row, 8, MPI.File.Read_at),
        "write-at-all-64-bytes": partial(transfer_row, 8, MPI.File.Write_at_all),
        "write-at-all": partial(transfer_row, SHARE, MPI.File.Write_at_all),
        "read-at-all": partial(transfer_row, SHARE, MPI.File.Read_at_all),
        "iwrite-at": partial(transfer_row, SHARE, lambda file, at, data: file.Iwrite_at(at, data).Wait()),
        "write-columns": partial(transfer_row, SHARE, MPI.File.Write_at_all, columns),
        "npy-save": partial(npy_row, True),
        "npy-load": partial(npy_row, False),
        "npy-load-big-endian": partial(npy_row, False, ">f8"),
        "npy-load-fortran": partial(npy_row, False, order="F"),
    }
)
