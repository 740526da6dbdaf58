"""The service's process. The host starts it, with the listening socket as its argument."""

import asyncio
import gc
import os
import socket
import sys

import uvloop

from teamrun.domain.errors import TeamrunError
from teamrun.host import client as host
from teamrun.host import control
from teamrun.host.logs import log_to_stderr
from teamrun.host.messages import Status, Supervise
from teamrun.service.temporal import embedded
from teamrun.store import temporary
from teamrun.store.home import Home
from teamrun.store.keys import Keys

OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""Python's own 700 are fewer than one copy of a run's state has."""


def start_temporal(home: Home, status: Status) -> None:
    if embedded.is_wanted(os.environ) and "temporal" not in status.supervised:
        argv = embedded.command(home, embedded.binary(home, os.environ), embedded.choose_ports(home), status.url)
        asyncio.run(host.call(Supervise(name="temporal", argv=argv)))


def load_and_serve(home: Home, url: str, listener: socket.socket) -> None:
    """Loading takes a second or two, in which Temporal boots. Collecting garbage meanwhile would add a quarter."""
    gc.disable()
    from teamrun.api.server import serve

    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    uvloop.run(serve(home, url, listener))


def main() -> None:
    log_to_stderr()
    home = Home.from_environment()
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    try:
        status = asyncio.run(host.status())
        Keys(home).create()
        start_temporal(home, status)
        temporary.keep_in(home)
        load_and_serve(home, status.url, listener)
    except* ConnectionError:
        control.hand_over(home)
    except* TeamrunError as errors:
        sys.exit(" ".join(str(errors.exceptions[0]).split()))


main()
