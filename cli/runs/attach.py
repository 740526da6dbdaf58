"""`teamrun attach`: an agent's console in this terminal."""

import asyncio
import codecs
import json
import os
import shutil
import signal
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from teamrun.cli.client import Client, Json, run_path
from teamrun.cli.output import paint, say
from teamrun.domain.errors import BadInputError, NotFoundError, UnavailableError

DETACH_KEY = "\x1d"
POLL_SECONDS = 0.5
RECONNECT_SECONDS = 0.2
FLUSH_SECONDS = 1
# Undoes the modes that a CLI may have set: other screen, mouse, focus and paste reports, hidden cursor, colours.
# That can leave the cursor anywhere, so it goes to the last row, where nothing is written over.
_RESET = "\x1b[?1049;1000;1002;1003;1006;1004;2004;2031l\x1b[r\x1b[999H\x1b[?25h\x1b[0m"
_CLEAR = "\x1b[H\x1b[2J"


def _agent(run: Json, step: str | None) -> Json:
    """The agent that is named, else the one that needs a person, else the one at work."""
    agents = run["agents"]
    wanted = (
        [step]
        if step
        else [*(stall["step"] for stall in run["stalls"]), *(s["id"] for s in run["steps"]), *run["path"][::-1]]
    )
    for name in filter(None, wanted):
        for agent in agents:
            if name.casefold() in (each.casefold() for each in (*agent["steps"], agent["role"], agent["id"])):
                return agent
    known = ", ".join(name for agent in agents for name in agent["steps"]) or "none yet"
    raise NotFoundError(f"Run {run['id']} has no console{f' for {step}' if step else ''}. Steps with one: {known}.")


@contextmanager
def _raw_terminal() -> Iterator[None]:
    saved = termios.tcgetattr(sys.stdin)
    tty.setraw(sys.stdin, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, saved)
        click.echo(_RESET, color=True)


def _size() -> dict[str, int]:
    columns, rows = shutil.get_terminal_size()
    return {"rows": min(rows, 1000), "columns": min(columns, 1000)}


async def _send(socket: ClientConnection, typed: asyncio.Queue[Json]) -> None:
    with suppress(WebSocketException):
        while True:
            await socket.send(json.dumps(await typed.get()))
            typed.task_done()


async def _mirror(client: Client, path: str, typed: asyncio.Queue[Json]) -> None:
    """Shows the console until the run has closed. A restart of the service only interrupts it."""
    while True:
        url = f"{client.url.replace('http', 'ws', 1)}{path}?rows={_size()['rows']}&columns={_size()['columns']}"
        with suppress(WebSocketException, OSError):
            async with connect(url, additional_headers=client.headers, proxy=None, max_size=None) as socket:
                click.echo(_CLEAR + paint("Ctrl-] detaches.", "dim") + "\r\n", nl=False, color=True)
                sending = asyncio.create_task(_send(socket, typed))
                try:
                    async for data in socket:
                        click.echo(data, nl=False)
                    return
                finally:
                    sending.cancel()
        click.echo("\r\x1b[K" + paint("The link dropped. Reconnecting…", "yellow"), nl=False, color=True)
        await asyncio.sleep(RECONNECT_SECONDS)


async def _attach(client: Client, path: str, done: Callable[[], bool] | None) -> None:
    loop, decoder = asyncio.get_running_loop(), codecs.getincrementaldecoder("utf-8")(errors="replace")
    typed: asyncio.Queue[Json] = asyncio.Queue()
    mirroring = asyncio.create_task(_mirror(client, path, typed))

    leaving: list[asyncio.Task[None]] = []

    async def leave() -> None:
        """What was typed before the detach key still arrives."""
        with suppress(TimeoutError):
            await asyncio.wait_for(typed.join(), FLUSH_SECONDS)
        mirroring.cancel()

    async def leave_when(done: Callable[[], bool]) -> None:
        while not done():  # noqa: ASYNC110 - it asks another process
            await asyncio.sleep(POLL_SECONDS)
        await leave()

    def read_keys() -> None:
        data = os.read(sys.stdin.fileno(), 4096)
        keys, detach, _ = decoder.decode(data).partition(DETACH_KEY)
        typed.put_nowait({"keys": keys})
        if detach or not data:
            loop.remove_reader(sys.stdin)
            leaving.append(asyncio.create_task(leave()))

    if done:
        leaving.append(asyncio.create_task(leave_when(done)))
    loop.add_reader(sys.stdin, read_keys)
    loop.add_signal_handler(signal.SIGWINCH, lambda: typed.put_nowait(_size()))
    with suppress(asyncio.CancelledError):
        await mirroring


def attach_to(client: Client, run: str, step: str | None, *, until_it_works: bool = False) -> None:
    found = client.get(run_path(run))
    if found["unreachable"]:
        raise UnavailableError(found["unreachable"])
    agent = _agent(found, step)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        there = f"teamrun's home on {found['machine']}"
        recording = there if found["machine"] else client.home.recording(found["id"], agent["id"])
        raise BadInputError(f"Attaching needs a terminal. What the console has shown is in {recording}.")

    def works() -> bool:
        now = client.get(run_path(run))
        return not now["stalled"] and (not now["moving"] or any(each["console"] == "working" for each in now["agents"]))

    with _raw_terminal():
        click.echo(f"\x1b]2;{agent['id']} (Ctrl-] detaches)\x07", nl=False, color=True)
        asyncio.run(_attach(client, run_path(found["id"], "consoles", agent["id"]), works if until_it_works else None))
    say(f"Left the console of {agent['role']}.")
