import numpy as np
from measure import bounce, measure, other, rank
from mpi4py import MPI
from mpi4py.util.dtlib import from_numpy_dtype

ROWS, COLS, RECORDS = 4096, 250, 1_000_000


def column():
    matrix = np.arange(ROWS * COLS, dtype=np.float64) + rank
    vector = MPI.DOUBLE.Create_vector(ROWS, 1, COLS).Commit()
    run = bounce([matrix, 1, vector], [matrix[COLS - 1 :], 1, vector])
    return run, lambda: matrix[-1] == (ROWS - 1) * COLS + other, 2


def records():
    particle = np.dtype([("id", "i4"), ("mass", "f8"), ("pos", "f8", 3)], align=True)
    outgoing, incoming = np.zeros(RECORDS, particle), np.zeros(RECORDS, particle)
    outgoing["id"] = outgoing["pos"][:, 2] = np.arange(RECORDS)
    outgoing["mass"] = rank
    struct = from_numpy_dtype(particle).Commit()
    run = bounce([outgoing, struct], [incoming, struct])
    return run, lambda: incoming["id"][-1] == RECORDS - 1 and incoming["mass"][-1] == other, 2


def pack_column():
    first = np.arange(ROWS * COLS, dtype=np.float64)[::COLS]
    packed = np.zeros(ROWS)

    def run(count):
        for _ in range(count):
            packed[:] = first

    return run, lambda: packed[-1] == (ROWS - 1) * COLS, 1


measure({"column": column, "million-records": records, "pack-column": pack_column})
