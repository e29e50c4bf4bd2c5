# Methods are looked up once, datatypes are given and results reuse their memory, as a careful user has it.
import sys
from functools import partial
from itertools import repeat

from measure import measure, world
from peers.case import Case
from peers.collectives import collectives, reductions, topologies
from peers.communicators import communicators
from peers.datatypes import datatypes
from peers.files import files
from peers.messages import messages
from peers.objects import objects
from peers.one_sided import pgas, windows

FAMILIES = dict(
    messages=messages,
    collectives=collectives,
    reductions=reductions,
    topologies=topologies,
    communicators=communicators,
    objects=objects,
    datatypes=datatypes,
    windows=windows,
    pgas=pgas,
    files=files,
)


def row(name):
    family, operation, form, kind, size = name.split(",")
    c = Case(form, kind, int(size))
    step = FAMILIES[family][operation](c)

    def run(count):
        for _ in repeat(None, count):
            step()

    def check():
        digest = c.digest_of(step)
        c.free()
        return digest

    world.Barrier()
    return run, check, 1


measure({name: partial(row, name) for name in sys.argv[3:]})
