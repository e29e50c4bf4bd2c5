import os
import sys
from functools import partial

from measure import rank, world
from mpi4py import MPI

from .case import both, each

PATH = f"{sys.argv[1]}/data"


def file_of(c):
    c.endings.append(lambda: rank == 0 and os.remove(PATH))
    file = MPI.File.Open(world, PATH, MPI.MODE_RDWR | MPI.MODE_CREATE)
    c.endings.append(file.Close)
    return file


def viewing(c, file):
    every_other = c.own(c.type.Create_resized(0, 2 * c.type.size).Commit())
    return partial(file.Set_view, rank * c.type.size, c.type, every_other)


def transfer(c, name):
    file, data, inbox = file_of(c), c.input(), c.output()
    verb = "Write" if name.startswith("write") else "Read"
    how, at = name[len(verb) :], rank * c.n * c.type.size
    if how == "View":
        viewing(c, file)()
        how, at = "AtAll", 0
    if verb == "Write":
        c.collect = partial(file.Read_at_all, at, inbox)
    else:
        file.Write_at_all(at, data)
    method = verb + "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in how)
    buffer = data if verb == "Write" else inbox
    if how.startswith("At"):
        return c.call(file, method, at, buffer)
    seek = partial(file.Seek_shared, 0) if how == "Ordered" else partial(file.Seek, at)
    return both(seek, c.call(file, method, buffer))


def sized(c):
    file = file_of(c)
    file.Set_size(5)
    return file


def reopen(c):
    sized(c)

    def step():
        file = MPI.File.Open(world, PATH)
        size = file.Get_size()
        file.Close()
        return size

    return step


def truncate(c):
    file = file_of(c)
    return both(partial(file.Set_size, 5), file.Get_size)


files = {
    **each("writeAt readAt writeAtAll readAtAll write read writeAll readAll", transfer),
    **each("writeOrdered readOrdered writeView readView", transfer),
    "open": reopen,
    "setView": lambda c: viewing(c, file_of(c)),
    "byteLength": lambda c: sized(c).Get_size,
    "truncate": truncate,
}
