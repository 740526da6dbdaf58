"""The service's port. The host holds it, so calls made during a restart wait instead of failing."""

import os
import socket
from contextlib import suppress

from teamrun.domain.errors import TeamrunError
from teamrun.store.files import write_atomically
from teamrun.store.home import Home

LOOPBACK = "127.0.0.1"
MAX_PORT = 65535


def _listen(port: int) -> socket.socket:
    listener = socket.create_server((LOOPBACK, port), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # uvicorn sets it only on its own sockets
    return listener


def reserve_port(port: int = 0) -> int:
    """That port if it is free, or any for 0, for a program that is about to start and listen on it.

    Closing a connection from the listening end leaves the port in TIME_WAIT for a minute. Meanwhile the system gives it
    to nobody who asks for any port, while a server that names it may have it.
    """
    with socket.create_server((LOOPBACK, port)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])


def listen(home: Home) -> socket.socket:
    if named := os.environ.get("TEAMRUN_PORT"):
        remedy = "Set TEAMRUN_PORT to a free port, or unset it to let teamrun choose."
        if not (named.isdecimal() and int(named) <= MAX_PORT):
            raise TeamrunError(f"TEAMRUN_PORT is {named!r}, which is no port number. {remedy}")
        try:
            return _listen(int(named))
        except OSError as error:
            raise TeamrunError(f"Port {named} cannot be used: {os.strerror(error.errno or 0)}. {remedy}") from None
    remembered = home.private / "port"
    with suppress(OSError, ValueError):
        return _listen(int(remembered.read_text()))
    listener = _listen(0)
    write_atomically(remembered, str(listener.getsockname()[1]))
    return listener
