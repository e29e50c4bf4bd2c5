# Methods are looked up once and datatypes are given, which spares mpi4py work on each call.
import numpy as np
from measure import bounce, measure, rank, world
from mpi4py import MPI

windows = []


def open_window(length, dtype):
    win = MPI.Win.Allocate((length + 8) // 8 * 64, np.dtype(dtype).itemsize, comm=world)
    local = np.frombuffer(win.tomemory(), dtype)[:length]
    local[:] = 0
    win.Lock_all()
    windows.append(win)
    return win, local


def put(length):
    win, local = open_window(length, np.float64)
    data = [np.full(length, 2.5), MPI.DOUBLE]

    def run(count):
        send, flush = win.Put, win.Flush
        for _ in range(count if rank == 0 else 0):
            send(data, 1)
            flush(1)

    return run, lambda: rank == 0 or local[-1] == 2.5, 1


def fetch_and_op():
    win, _ = open_window(1, np.int32)
    one, old = [np.ones(1, np.int32), MPI.INT], [np.zeros(1, np.int32), MPI.INT]
    total = 0

    def run(count):
        nonlocal total
        fetch, flush = win.Fetch_and_op, win.Flush
        for _ in range(count if rank == 0 else 0):
            fetch(one, old, 1)
            flush(1)
        total += count

    return run, lambda: rank == 1 or old[0][0] == total - 1, 1


def ping_pong():
    sent, received = [np.full(1, 2.5), MPI.DOUBLE], [np.zeros(1), MPI.DOUBLE]
    return bounce(sent, received), lambda: received[0][0] == 2.5, 2


measure(
    {
        "put-flush": lambda: put(1),
        "fetch-and-op": fetch_and_op,
        "put-1MiB": lambda: put(2**17),
        "pgas-fetch-add": fetch_and_op,
        "pgas-signal": ping_pong,
        "pgas-put-1MiB": lambda: put(2**17),
    }
)
for window in windows:
    window.Unlock_all()
    window.Free()
