"""Acting in a running sandbox's namespaces from outside, as the user who owns them may."""

import ctypes
import fcntl
import os
import socket
import struct
import threading

_GET_OWNER = 0xB701
_REQUEST = struct.Struct("iii")
libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def enter(pid: int, kind: str) -> None:
    """For good, and only in a process with one thread."""
    namespace = os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY)
    checked(libc.setns(fcntl.ioctl(namespace, _GET_OWNER), 0))
    checked(libc.setns(namespace, 0))


class Network:
    """Makes sockets in a sandbox's network, through a child that has entered it. Create it before any thread."""

    def __init__(self, pid: int) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._lock = threading.Lock()
        self._child = os.fork()
        if not self._child:
            try:
                self._channel.close()
                enter(pid, "net")
                self._serve(theirs)
            finally:
                os._exit(0)
        theirs.close()

    @staticmethod
    def _serve(channel: socket.socket) -> None:
        while request := channel.recv(_REQUEST.size):
            try:
                with socket.socket(*_REQUEST.unpack(request)) as made:
                    socket.send_fds(channel, [b"+"], [made.fileno()])
            except OSError:
                channel.send(b"-")

    def open(self, family: int, kind: int = socket.SOCK_STREAM, protocol: int = 0) -> socket.socket:
        with self._lock:
            self._channel.send(_REQUEST.pack(family, kind, protocol))
            _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        if not descriptors:
            raise OSError("No socket can be made in the sandbox's network.")
        return socket.socket(fileno=descriptors[0])

    def close(self) -> None:
        self._channel.close()
        os.waitpid(self._child, 0)
