"""The first program inside a sandbox. It waits until the supervisor is ready, and then becomes the command.

Its text is given to a bare interpreter, so it imports nothing of teamrun's.
"""

import ctypes
import fcntl
import json
import os
import signal
import struct
import sys
import termios

CHANNEL = 3
NOT_FOUND = 127
_NEW_RULES, _ADD_RULE, _RESTRICT = 444, 445, 446
_MOVE, _CONNECT = 1 << 13, 1 << 16


def _close_sockets(allowed: list[str]) -> None:
    """Landlock closes every Unix socket that was made outside, even one that the view missed. Older kernels cannot."""
    if sys.platform != "linux":
        return
    call = ctypes.CDLL(None).syscall
    if (rules := call(_NEW_RULES, struct.pack("Q", _MOVE | _CONNECT), ctypes.c_size_t(8), 0)) < 0:
        return
    # Any set of rules forbids moves between folders, unless it allows them.
    for path, right in [("/", _MOVE), *((each, _CONNECT) for each in filter(os.path.exists, allowed))]:
        call(_ADD_RULE, rules, 1, struct.pack("=Qi", right, os.open(path, os.O_PATH)), 0)
    call(_RESTRICT, rules, 0)


def _environment(wanted: dict[str, str], runners: list[str]) -> dict[str, str]:
    """The command's own, with what the runtime has set for its proxy."""
    added = {name: value for name, value in os.environ.items() if name not in runners}
    if "GIT_CONFIG_PARAMETERS" in wanted and "GIT_CONFIG_PARAMETERS" in added:
        added["GIT_CONFIG_PARAMETERS"] += " " + wanted["GIT_CONFIG_PARAMETERS"]
    # The runtime also exempts private addresses, to which the proxy is the only way.
    return wanted | added | dict.fromkeys(("NO_PROXY", "no_proxy"), "localhost,127.0.0.1,::1")


def main() -> None:
    os.write(CHANNEL, b"%d" % os.getpid())
    with os.fdopen(CHANNEL, "rb") as channel:
        order = json.loads(channel.readline())
    os.setsid()
    if order["terminal"]:  # so that resizes and Ctrl-C reach the command
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    _close_sockets(order["sockets"])
    try:
        os.chdir(order["cwd"])
        os.execvpe(order["argv"][0], order["argv"], _environment(order["env"], order["runners"]))  # noqa: S606
    except OSError as error:
        sys.stderr.write(f"{order['argv'][0]} cannot be started in the sandbox: {error}\n")
        sys.exit(NOT_FOUND)


if __name__ == "__main__":
    main()
