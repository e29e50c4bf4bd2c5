from functools import partial

from measure import other, rank, world
from mpi4py import MPI

from .case import both, making

size_of, rank_in = MPI.Comm.Get_size, MPI.Comm.Get_rank
group = world.group


def bridge_of(c):
    return c.own(c.own(world.Split(rank)).Create_intercomm(0, world, other))


def idup():
    comm, request = world.Idup()
    request.Wait()
    return comm


def groups():
    last = group.Incl([1])
    union = MPI.Group.Union(last, group)
    place = union.rank
    last.Free()
    union.Free()
    return place


def attributes(c):
    key, comm = MPI.Comm.Create_keyval(), c.own(world.Dup())
    return both(partial(comm.Set_attr, key, 7), partial(comm.Get_attr, key))


communicators = {
    "dup": lambda c: making(idup if c.form == "awaited" else world.Dup, size_of),
    "split": lambda c: making(partial(world.Split, 0, other), rank_in),
    "splitShared": lambda c: making(partial(world.Split_type, MPI.COMM_TYPE_SHARED), size_of),
    "create": lambda c: making(partial(world.Create, group), size_of),
    "createGroup": lambda c: making(partial(world.Create_group, group), size_of),
    "groups": lambda c: groups,
    "attributes": attributes,
    "merge": lambda c: making(partial(bridge_of(c).Merge, rank == 0), rank_in),
    "interAllreduce": lambda c: partial(bridge_of(c).Allreduce, c.input(), c.output()),
    "interAllgather": lambda c: partial(bridge_of(c).Allgather, c.input(), c.output()),
}
