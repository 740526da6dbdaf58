"""`python -m tests.support.isolate COMMAND...` runs a command where loopback is the only network.

Where no network namespace can be made (macOS, a container that forbids it), it says so and runs the command directly.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def _unshare(flags):
    if ctypes.CDLL(None, use_errno=True).unshare(flags):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _leave_the_network():
    try:
        _unshare(CLONE_NEWNET)
    except PermissionError:
        user, group = os.geteuid(), os.getegid()
        _unshare(CLONE_NEWUSER | CLONE_NEWNET)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def _can_leave_the_network():
    """Tried in a child, because a half-made namespace cannot be left again."""
    if sys.platform != "linux":
        return False
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        _leave_the_network()
        os._exit(0)
    finally:
        os._exit(1)


def main(command):
    if not command:
        sys.exit("Usage: python -m tests.support.isolate COMMAND...")
    if _can_leave_the_network():
        _leave_the_network()
    else:
        print("No network namespace can be made here: running with the machine's network.", file=sys.stderr)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
