"""Finding, starting and stopping a home's host. The CLI imports this, so it stays light."""

import contextlib
import fcntl
import json
import os
import selectors
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.store.home import Home

# A socket's path is limited to about 100 bytes, so it is always named from inside its folder.
SOCKET = "host.sock"
LOCK = "host.lock"
_MODULE = "teamrun.host"
MARK_VARIABLE = "TEAMRUN_PROCESS"
ANSWER_SECONDS = 90
STATUS_SECONDS = 30
_CHANGING_FOLDER = threading.Lock()
"""Without this lock, one thread would go back to where another had just gone, and stay there."""
SUCCESSOR_TRIES = 3


class NoAnswerError(UnavailableError):
    def __init__(self) -> None:
        super().__init__(
            "teamrun's host process does not answer. If that lasts, run `teamrun stop`: runs go on at the next start."
        )


def own_module(name: str) -> list[str]:
    """The command that runs one of our modules, whatever the user's PYTHONPATH and folder hold."""
    return [sys.executable, "-E", "-P", "-m", name]


@contextlib.contextmanager
def inside(folder: Path) -> Iterator[None]:
    """The way back is a descriptor, since the folder that a command started in may have been deleted."""
    with _CHANGING_FOLDER:
        back = os.open(os.curdir, getattr(os, "O_PATH", os.O_RDONLY))
        try:
            os.chdir(folder)
            yield
        finally:
            os.fchdir(back)
            os.close(back)


def ask(home: Home, operation: str, **fields: str) -> dict[str, Any] | None:
    """The host's answer to a request, or None when no host runs."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(STATUS_SECONDS if operation == "status" else ANSWER_SECONDS)
        try:
            with inside(home.private):
                connection.connect(SOCKET)
            connection.sendall(json.dumps({"op": operation, **fields}).encode() + b"\n")
            line = connection.makefile("rb").readline()
        except (FileNotFoundError, ConnectionError):
            return None
        except (TimeoutError, BlockingIOError):  # the latter when the socket's backlog is full
            raise NoAnswerError from None
    return read_answer(line) if line else None


def await_exit(home: Home) -> None:
    with contextlib.suppress(FileNotFoundError), (home.private / LOCK).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)


def crashed(home: Home) -> bool:
    """Whether an absent host crashed: one that is stopped removes its socket first."""
    return (home.private / SOCKET).exists()


def _kill(home: Home) -> None:
    import psutil

    for process in psutil.process_iter(["cmdline", "cwd"]):
        if (process.info["cmdline"] or [])[-2:] == ["-m", _MODULE] and process.info["cwd"] == str(
            home.private.resolve()
        ):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def stop(home: Home) -> bool:
    """Whether anything ran. A silent host is killed. What a dead host left behind is ended by starting the next."""
    try:
        running = ask(home, "status")
    except NoAnswerError:
        _kill(home)
        running = None
    if not running:
        if not crashed(home):
            return False
        start(home, os.environ)
    ask(home, "stop")
    await_exit(home)
    return True


def use_this_install(home: Home) -> int | None:
    """The id of the host, if its next service will be of this install. A 0.2 host starts only its own."""
    if not (status := ask(home, "status")):
        return None
    host: int = status["pids"]["host"]
    try:
        ask(home, "use-python", python=sys.executable)
    except NoAnswerError:
        raise
    except TeamrunError:
        import psutil

        if Path(psutil.Process(host).cmdline()[0]).parent != Path(sys.executable).parent:
            return None
    return host


def hand_over(home: Home) -> NoReturn:
    """End a service whose host is gone. After a crash, first start the next host."""
    for _ in range(SUCCESSOR_TRIES):
        # The next command meets the same cause and names it, or starts its own install if this one is gone.
        with contextlib.suppress(TeamrunError, OSError):
            if crashed(home):
                start(home, os.environ)
            break
    os._exit(0)


def read_answer(line: bytes) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(line)
    if "error" in answer:
        raise TeamrunError(answer["error"])
    return answer


def start(home: Home, env: Mapping[str, str]) -> None:
    """Start the host unless one runs. It starts the service."""
    home.create()
    with Path(home.private / "start.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if ask(home, "status"):
            return
        reader, writer = os.pipe()
        with (home.logs / "host.log").open("ab") as log, os.fdopen(reader, "rb") as greeting:
            subprocess.run(  # returns at once: the host detaches itself
                own_module(_MODULE),
                cwd=home.private,
                env={**env, "TEAMRUN_HOME": str(home.root), MARK_VARIABLE: ""},
                stdin=subprocess.DEVNULL,
                stdout=writer,
                stderr=log,
                check=False,
            )
            os.close(writer)
            waiting = selectors.PollSelector()
            waiting.register(greeting, selectors.EVENT_READ)
            if not waiting.select(ANSWER_SECONDS):
                raise NoAnswerError
            line = greeting.readline()
        if not line:
            raise UnavailableError(f"teamrun could not start. The cause is at the end of {log.name}.")
        read_answer(line)
