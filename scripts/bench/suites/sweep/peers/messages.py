from functools import partial

import numpy as np
from measure import other, world
from mpi4py import MPI

from .case import both, each, ping_pong

BATCH = 8


def sending(c, name="Send"):
    return c.call(world, name, c.input(), other)


def receiving(c):
    return c.call(world, "Recv", c.output(), other)


def bsend(c):
    MPI.Attach_buffer(np.empty(4 * (c.bytes + MPI.BSEND_OVERHEAD), "u1"))
    c.endings.append(MPI.Detach_buffer)
    return ping_pong(sending(c, "Bsend"), receiving(c))


def mprobe(c):
    inbox, claim = c.output(), partial(world.Mprobe, other)
    awaited = c.form == "awaited"
    return ping_pong(sending(c), (lambda: claim().Irecv(inbox).Wait()) if awaited else lambda: claim().Recv(inbox))


def batch(c, receive=world.Irecv, send=world.Isend):
    posts = [partial(receive, c.output(), other) for _ in range(BATCH)]
    posts += [partial(send, c.input(), other) for _ in range(BATCH)]
    return lambda: [post() for post in posts]


def finishing(finish):
    def operation(c):
        post = batch(c)
        return lambda: finish(post())

    return operation


def wait_any(requests, wait=MPI.Request.Waitany):
    for _ in requests:
        wait(requests)


def test(requests):
    for request in requests:
        while not request.Test():
            pass


def start_all(c):
    requests = [c.own(request) for request in batch(c, world.Recv_init, world.Send_init)()]
    return both(partial(MPI.Prequest.Startall, requests), partial(MPI.Request.Waitall, requests))


def sendrecv(c):
    data, inbox = c.input(), c.output()
    if c.form != "awaited":
        return partial(world.Sendrecv, data, other, 0, inbox, other)
    receive, send = partial(world.Irecv, inbox, other), partial(world.Isend, data, other)
    wait_all = MPI.Request.Waitall
    return lambda: wait_all([receive(), send()])


def cancel(c):
    post = partial(world.Irecv, c.output(), other)

    def step():
        request = post()
        request.Cancel()
        request.Wait()

    return step


messages = {
    # A ready send is wrong unless its receive is known to be posted, so a standard one stands in.
    **each("send rsend", lambda c, name: ping_pong(sending(c), receiving(c))),
    "ssend": lambda c: ping_pong(sending(c, "Ssend"), receiving(c)),
    "bsend": bsend,
    "probe": lambda c: ping_pong(sending(c), both(partial(world.Probe, other, 0, MPI.Status()), receiving(c))),
    "mprobe": mprobe,
    "sendrecv": sendrecv,
    "sendrecvInPlace": lambda c: partial(world.Sendrecv_replace, c.in_place(), other, 0, other),
    "waitAll": finishing(MPI.Request.Waitall),
    "promiseAll": finishing(MPI.Request.Waitall),
    "waitAny": finishing(wait_any),
    "test": finishing(test),
    "startAll": start_all,
    "tryProbe": lambda c: partial(world.Iprobe, other),
    "cancel": cancel,
}
