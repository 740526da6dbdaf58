"""Live updates, and a console as the page and `teamrun attach` have it."""

import json
import time
from contextlib import ExitStack

from bench.scale.stopwatch import REPEATS
from tests.integration.api.browsers import desktop, open_socket
from tests.support.product import PATIENCE
from tests.support.terminal import Terminal

LIVE, CONSOLE = "WebSocket /api/live", "WebSocket /api/runs/{run}/consoles/{agent}"
GREETING = "scripted agent"


def _first_message(stack, browser, path):
    socket = stack.enter_context(open_socket(browser, path))
    socket.recv(PATIENCE)
    return socket


def tour(watch, home, run, agent):
    """`agent` is idle, and echoes what is typed."""
    browser = desktop(home.product)

    def add_a_cycle():
        cycles = run.steer("add-cycles", count=1)["maxCycles"]
        while cycles not in [each["maxCycles"] for each in json.loads(live.recv(PATIENCE))["runs"]]:
            pass

    def type_a_key():
        console.send(json.dumps({"keys": "~"}))
        while b"~" not in console.recv(PATIENCE):
            pass

    def attach():
        terminal = stack.enter_context(Terminal(home.product, "attach", run.id, agent))
        deadline = time.monotonic() + PATIENCE
        while GREETING not in terminal.screen:
            assert time.monotonic() < deadline, terminal.screen
            time.sleep(0.005)

    with ExitStack() as stack:
        live = watch.time(LIVE, lambda: _first_message(stack, browser, "/api/live"), "to its first update")
        watch.time(LIVE, add_a_cycle, "with a request, to its update", REPEATS, linear=True)
        watch.time("teamrun attach", attach, "to the screen")
        path = f"/api/runs/{run.id}/consoles/{agent}"
        console = watch.time(CONSOLE, lambda: _first_message(stack, browser, path), "to the screen")
        watch.time(CONSOLE, type_a_key, "to the echo of a key", REPEATS)
