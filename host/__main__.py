"""The host's process. It says on standard output whether it started, then lets go of it."""

import asyncio
import json
import os
import signal
import sys
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from teamrun.domain.errors import TeamrunError
from teamrun.host import descriptors, marks
from teamrun.host.control import LOCK, ask
from teamrun.host.journal import Journal
from teamrun.host.listener import listen
from teamrun.host.logs import NoRepeats, log_to_stderr
from teamrun.host.processes import Processes
from teamrun.host.server import Server
from teamrun.store.home import Home

PREDECESSOR_SECONDS = 15
LOCK_ATTEMPT_SECONDS = 0.1


def greet(answer: dict[str, str]) -> None:
    with suppress(BrokenPipeError):  # started by a service, which it has just ended
        os.write(sys.stdout.fileno(), json.dumps(answer).encode() + b"\n")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


async def serve(home: Home) -> None:
    journal = Journal(home.private / "host.db")
    processes = Processes(journal)
    await processes.end_recorded()
    server = Server(home, journal, processes, listen(home))
    stops: list[asyncio.Task[None]] = []
    asyncio.get_running_loop().add_signal_handler(
        signal.SIGTERM, lambda: stops.append(asyncio.create_task(server.stop()))
    )
    server.start()
    greet({})
    await server.stopped.wait()
    os._exit(0)  # unwinding would report the consoles as closed on purpose


def take_home(home: Home, lock: FileLock) -> bool:
    """False if another host has it and answers.

    Two may start at once: the first ends the service that started it, which lets a waiting command start the second.
    """
    deadline = time.monotonic() + PREDECESSOR_SECONDS
    while time.monotonic() < deadline:
        with suppress(Timeout):
            lock.acquire(timeout=LOCK_ATTEMPT_SECONDS)
            return True
        if ask(home, "status"):
            return False
    raise TeamrunError(f"Another teamrun holds {home.root} and does not answer. Its logs are in {home.logs}.")


def main() -> None:
    marks.shed()
    if os.fork():
        os._exit(0)
    os.setsid()
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):  # under nohup or &, consoles too would ignore them
        signal.signal(number, signal.SIG_DFL)
    log_to_stderr(NoRepeats())
    descriptors.raise_limit()
    home = Home.from_environment()
    try:
        lock = FileLock(home.private / LOCK)  # held until the process ends
        if take_home(home, lock):
            asyncio.run(serve(home))
        else:
            greet({})
            os._exit(0)  # Python's own way out is slow enough to outlast a `stop` that follows
    except TeamrunError as error:
        greet({"error": str(error)})
    except OSError as error:  # on a full disk the log could not say so
        greet({"error": f"teamrun cannot start in {home.root}: {error}."})


main()
