# NumPy does what it can express, as it is faster at that than MPI_Pack.
from functools import partial

import numpy as np
from mpi4py import MPI

from .case import making, scattered

VIEWS = {
    "span": lambda array: array[::2],
    "column": lambda array: array[::25],
    "tile": lambda array: array.reshape(-1, 20)[:, 3:15],
}


def view_of(c, buffer):
    return VIEWS.get(c.kind, lambda array: array)(buffer[0])


def packed_input(c):
    packed = np.zeros(c.type.size * (c.n if c.kind in ("record", "span", "float64") else 1), "u1")
    c.type.Pack(c.input()[0][: c.type.extent // 8] if c.kind in ("column", "indexed") else c.input()[0], packed, 0, MPI.COMM_SELF)
    return packed


def assigning(to, source):
    return partial(to.__setitem__, ..., source)


def pack(c):
    data = view_of(c, c.input())
    if c.form == "new":
        return lambda: data.copy().view("u1")
    packed = c.watch(packed_input(c))
    if c.kind == "record":
        return partial(c.type.Pack, data, packed, 0, MPI.COMM_SELF)
    if c.kind == "indexed":
        return partial(data.take, scattered(c.n), None, packed.view(c.dtype), "clip")
    return assigning(packed.view(c.dtype).reshape(data.shape), data)


def unpack(c):
    packed, out = packed_input(c), view_of(c, c.output())
    if c.kind == "record":
        return partial(c.type.Unpack, packed, 0, out, MPI.COMM_SELF)
    if c.kind == "indexed":
        return partial(out.__setitem__, scattered(c.n), packed.view(c.dtype))
    return assigning(out, packed.view(c.dtype).reshape(out.shape))


def unpack_sum(c):
    out = view_of(c, c.output())
    return partial(np.add, out, packed_input(c).view(c.dtype), out)


def copy(c):
    data, out = view_of(c, c.input()), view_of(c, c.output())
    if c.kind == "indexed":
        places = scattered(c.n)
        return lambda: out.__setitem__(places, data.take(places))
    return assigning(out.view("u1"), data.view("u1")) if c.kind == "record" else assigning(out, data)


def get(c):
    records = c.input()[0]
    return lambda: sum(number + mass + float(pos[0]) for number, mass, pos in records.tolist())


def set_all(c):
    records = c.output()[0]

    def step():
        for i in range(len(records)):
            records[i] = (i, 0.5, (i, 1, 2))

    return step


def over(c):
    """NumPy's view of the same column."""
    matrix = np.arange(800.0)
    return lambda: matrix[2::8]


datatypes = {
    "pack": pack,
    "unpack": unpack,
    "unpackSum": unpack_sum,
    "copy": copy,
    "get": get,
    "set": set_all,
    "fieldGet": lambda c: c.input()[0]["mass"].sum,
    "fieldSet": lambda c: partial(np.multiply, c.input()[0]["mass"], 0.5, c.output()[0]["pos"][:, 1]),
    "build": lambda c: making(lambda: MPI.DOUBLE.Create_vector(100, 3, 7).Commit(), lambda made: made.extent),
    "over": over,
}
