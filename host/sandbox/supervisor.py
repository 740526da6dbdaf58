"""`python -m teamrun.host.sandbox.supervisor FOLDER COMMAND...` runs a command under the policy in the folder.

It stays outside the sandbox for as long as the command runs. Each command waits for its start, so it imports little.
"""

import fcntl
import json
import os
import select
import shlex
import signal
import socket
import struct
import subprocess
import sys
import termios
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from teamrun.host.sandbox import config, pinning, reservations, view
from teamrun.host.sandbox.guard import Guard
from teamrun.host.sandbox.loopback import Loopback
from teamrun.host.sandbox.protocol import NOT_STARTED, ORDERS, REPORTS, SPEC, Lines

LOOK_SECONDS = 0.5
"""Nothing announces a new server inside, or a new socket outside, so they are looked for this often."""
MOST_REFUSALS = 50
_HERE = Path(__file__).parent
_LIBRARY = "node_modules/@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-manager.js"
_FOR_THE_RUNNER = ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "java_tool_options", "node_extra_ca_certs")
_CREDENTIALS = struct.Struct("iII")
_LINUX = sys.platform == "linux"


def _give_up_terminal() -> bool:
    """A terminal controls one session only, and the command gets a session of its own."""
    with suppress(OSError):
        if os.tcgetpgrp(0) == os.getsid(0) == os.getpid():
            before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
            try:
                fcntl.ioctl(0, termios.TIOCNOTTY)
            finally:
                signal.signal(signal.SIGHUP, before)
            return True
    return False


class Supervisor:
    def __init__(self, folder: Path, argv: list[str], cleanups: ExitStack) -> None:
        spec = json.loads((folder / SPEC).read_bytes())
        self._policy: dict[str, Any] = spec["policy"]
        self._runtime = Path(spec["runtime"])
        self._folder = folder.resolve()
        self._argv = argv
        self._cleanups = cleanups
        self._reports = os.open(folder / REPORTS, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NONBLOCK, 0o600)
        self._orders = Lines(os.open(folder / ORDERS, os.O_RDWR)) if (folder / ORDERS).exists() else None
        self._refused: set[tuple[str, str]] = set()
        self._loopback: Loopback | None = None
        self._guard: Guard | None = None
        self._command: int | None = None
        self._temporary = view.TEMPORARY[0]
        if not _LINUX:  # the user's own has too long a path for sockets
            import tempfile

            made = tempfile.TemporaryDirectory(prefix="teamrun-", dir=self._temporary, ignore_cleanup_errors=True)
            self._temporary = os.path.realpath(cleanups.enter_context(made))

    def run(self) -> int:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._pass_on)
        terminal = _give_up_terminal()
        self._cleanups.callback(reservations.clear, self._policy)
        for folder in self._policy["reserved"]:
            if (held := reservations.hold(Path(folder))) is not None:
                self._cleanups.callback(os.close, held)
        runner, entry = self._start()
        with entry:
            if not (pid := self._await_entry(entry)):
                return NOT_STARTED
            if _LINUX:
                pinning.pin(pid, self._policy)
                self._loopback, self._guard = Loopback(pid), Guard(pid, self._policy)
                self._cleanups.callback(self._loopback.close)
                self._loopback.allow(self._policy["ports"])
            order = {"argv": self._argv, "cwd": str(Path.cwd()), "env": self._environment(), "terminal": terminal}
            shells = ["PWD", "OLDPWD", "SHLVL", "_", "LC_CTYPE", "TMPDIR", "HOME", "PATH"]
            self._report({"started": {"pid": pid}})
            self._command = pid
            entry.sendall(json.dumps(order | {"runners": shells, "sockets": self._policy["sockets"]}).encode() + b"\n")
        self._serve()
        self._command = None
        code = runner.wait()
        return code if code >= 0 else 128 - code

    def _pass_on(self, number: int, _: object) -> None:
        if self._command is None:
            raise SystemExit(128 + number)
        with suppress(OSError):
            os.kill(self._command, number)

    def _environment(self) -> dict[str, str]:
        temporary = {name: self._temporary for name in ("TMP", "TEMP", "XDG_RUNTIME_DIR") if name in os.environ}
        own = {"TMPDIR": self._temporary, "NODE_USE_ENV_PROXY": "1"}
        return {**os.environ, **temporary, **own, **self._policy["variables"]}

    def _start(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        """The runner is unconfined, so it gets none of the variables that choose programs or load code."""
        programs, python = self._runtime / "programs" / "bin", os.path.realpath(sys.executable)
        self._runner, runners_end = socket.socketpair()
        entry, entrys_end = socket.socketpair()
        descriptors = [runners_end.fileno(), entrys_end.fileno()]
        argv = [str(programs / "node"), "--input-type=module", "--eval", (_HERE / "runner.mjs").read_text(), "-"]
        argv += [str(self._runtime / _LIBRARY), str(self._runtime / "compiled"), *map(str, descriptors)]
        env = {
            name: value
            for name, value in os.environ.items()
            if name.lower() in _FOR_THE_RUNNER or name in {"TEAMRUN_PROCESS", "TEAMRUN_HOME", "TEAMRUN_RUN"}
        }
        # Under its HOME the runtime would open some folders for writing.
        env |= {"PATH": f"{programs}:/usr/bin:/bin:/usr/sbin", "HOME": str(self._runtime / "empty")}
        if _LINUX:
            entry.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
            argv = self._in_view(argv, str(programs / "bwrap"))
            env["TMPDIR"] = view.RUNNERS_TEMPORARY
        with runners_end, entrys_end:
            runner = subprocess.Popen(argv, env=env, cwd=self._runtime / "empty", pass_fds=descriptors)
        self._cleanups.callback(runner.wait)
        self._cleanups.callback(self._runner.close)  # at which the runner ends the sandbox
        self._cleanups.callback(entry.close)
        entry_call = shlex.join([python, "-I", "-S", "-c", (_HERE / "entry.py").read_text()])
        # A shell that sees its command killed prints that command, and so would print the entry's whole source.
        command = f"{{ {entry_call} 2>&9 9>&-; }} 9>&2 2>/dev/null"
        self._tell({"config": config.runtime_config(self._policy, programs, self._temporary), "command": command})
        return runner, entry

    def _in_view(self, argv: list[str], bwrap: str) -> list[str]:
        policy = self._policy | {"readable": [*self._policy["readable"], str(self._runtime), sys.base_prefix]}
        mounts = view.mounts(policy, self._folder, [str(Path.cwd()), *self._argv], self._environment())
        argv = [bwrap, "--unshare-user", *mounts, "--", *argv]
        if policy["layered"]:
            argv = [bwrap, "--unshare-user", *view.layer_storage(policy, self._folder), "--", *argv]
        # bubblewrap would end at a signal that is meant for the command.
        return ["/bin/sh", "-c", "trap '' TERM INT HUP; exec \"$@\"", "sandbox", *argv]

    @staticmethod
    def _await_entry(entry: socket.socket) -> int | None:
        """The command's process id. On Linux only the kernel knows it as it reads outside."""
        said, credentials, _, _ = entry.recvmsg(32, socket.CMSG_SPACE(_CREDENTIALS.size))
        if not said:
            return None
        return int(_CREDENTIALS.unpack(credentials[0][2])[0] if credentials else said)

    def _serve(self) -> None:
        runner, loopback, looked = Lines(self._runner.fileno()), self._loopback, time.monotonic()
        sources: list[Any] = [runner, *filter(None, [self._orders]), *(loopback.watchers if loopback else ())]
        while (ready := self._await(sources, 0 if runner.ended else LOOK_SECONDS)) or not runner.ended:
            for source in ready:
                if source is runner:
                    for asked in runner.read():
                        self._refuse_host(asked["host"], asked["port"])
                    if runner.ended:
                        sources.remove(runner)
                elif self._orders and source is self._orders:
                    for order in self._orders.read():
                        self._allow(order["hosts"], order["ports"])
                elif loopback and (port := loopback.refused(source)):
                    self._refuse("port", str(port))
            if time.monotonic() - looked >= LOOK_SECONDS:
                looked = time.monotonic()
                self._look()

    def _await(self, sources: list[Any], seconds: float) -> list[Any]:
        """Those that can be read. A mount that is lifted meanwhile is put back at once."""
        ready, _, changed = select.select(sources, [], [self._guard] if self._guard else [], seconds)
        for guard in changed:
            guard.mounts_changed()
        return ready

    def _look(self) -> None:
        reservations.enforce(self._policy)
        if self._guard:
            self._guard.mend()
        if self._loopback and self._policy["serves"]:
            self._loopback.publish()

    def _allow(self, hosts: list[str], ports: list[int]) -> None:
        self._tell({"allowedDomains": config.allowed_domains(hosts, ports)})
        if self._loopback:
            self._loopback.allow(ports)

    def _refuse_host(self, host: str, port: int) -> None:
        if host in {"localhost", "127.0.0.1", "::1"}:
            self._refuse("port", str(port))
        else:
            name = f"[{host}]" if ":" in host else host.lower()
            self._refuse("host", name if port in {80, 443} else f"{name}:{port}")

    def _refuse(self, kind: str, what: str) -> None:
        if (kind, what) not in self._refused and len(self._refused) < MOST_REFUSALS:
            self._refused.add((kind, what))
            self._report({"refused": {"kind": kind, "what": what}})

    def _report(self, report: object) -> None:
        with suppress(OSError):
            os.write(self._reports, json.dumps(report).encode() + b"\n")

    def _tell(self, message: object) -> None:
        with suppress(ConnectionError):  # the runner has said why it ended
            self._runner.sendall(json.dumps(message).encode() + b"\n")


def main() -> int:
    with ExitStack() as cleanups:
        try:
            return Supervisor(Path(sys.argv[1]), sys.argv[2:], cleanups).run()
        except OSError as error:
            sys.stderr.write(f"{error}\n")
            return NOT_STARTED


if __name__ == "__main__":
    sys.exit(main())
