"""Showing what a followed run is doing between the entries of its timeline: live on a terminal, as lines in a pipe."""

import os
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import TextIO

from teamrun.cli.client import Client, Json, run_path
from teamrun.cli.runs.rendering import show_entry
from teamrun.domain.errors import NotFoundError
from teamrun.domain.text import shorten

_ERASE_BELOW, _SAVE_CURSOR, _RESTORE_CURSOR, _LINE_DOWN = "\x1b[J", "\x1b7", "\x1b8", "\x1bD"
_ERASE_RIGHT = "\x1b[K"
SUBJECT_IN_A_LINE = 160


class Watch:
    seconds = 10.0
    """Between two looks."""

    def __init__(self, client: Client, *, err: bool) -> None:
        self._client, self._err = client, err
        self._looked_at = time.monotonic()

    def _look(self, run: Json, after: float) -> Json | None:
        """None if it is too soon."""
        if time.monotonic() - self._looked_at >= after:
            self._looked_at = time.monotonic()
            with suppress(NotFoundError):  # a service of an earlier version
                return self._client.get(run_path(run["id"], "activity"))
        return None

    def show(self, run: Json, *, asking: bool) -> None:
        """`asking`: a question is on the screen, and the person may be typing."""

    def make_way(self) -> None:
        """Before anything else is printed."""


class _Lines(Watch):
    """A line for each step that has gone on to another tool."""

    def __init__(self, client: Client, *, err: bool) -> None:
        super().__init__(client, err=err)
        self._told: dict[str, str] = {}

    def show(self, run: Json, *, asking: bool) -> None:
        activity = None if asking else self._look(run, self.seconds)
        for step in activity["steps"] if activity else ():
            who = f"{step['role']} ({step['step']})" if "/" in step["step"] else step["role"]
            text = f"{who}: {step['doing']} {shorten(step['subject'], SUBJECT_IN_A_LINE)}".rstrip()
            if step["kind"] in {"tool", "thinking"} and self._told.get(step["step"]) != text:
                self._told[step["step"]] = text
                show_entry(
                    {"at": datetime.now(UTC).isoformat(), "kind": "tool", "text": text, "detail": ""}, err=self._err
                )


class _Panel(Watch):
    """It hangs below the cursor, and leaves the cursor where it is.

    So the terminal's own line editing goes on working above it. `rich.live` would draw over a half-typed answer.
    """

    seconds = 1.0

    def __init__(self, client: Client, terminal: TextIO, *, err: bool) -> None:
        super().__init__(client, err=err)
        self._terminal = terminal
        self._activity: Json = None
        self._is_drawn = False

    def show(self, run: Json, *, asking: bool) -> None:
        from teamrun.cli.runs import panel

        self._activity = self._look(run, self.seconds / 4) or self._activity
        columns, rows = os.get_terminal_size(self._terminal.fileno())
        if not (self._activity and self._is_in_front()):
            return
        lines = panel.render(run, self._activity, columns or 80, rows or 24)
        if lines := [""] * asking + lines if lines else []:  # an answer that wraps runs into the empty line
            make_room = f"{_LINE_DOWN * len(lines)}\x1b[{len(lines)}A"  # or scrolling would move the saved place
            drawing = _ERASE_RIGHT + "".join(f"\r\n{line}{_ERASE_RIGHT}" for line in lines)
            self._write(f"{make_room}{_SAVE_CURSOR}{drawing}{_ERASE_BELOW}{_RESTORE_CURSOR}")
            self._is_drawn = True

    def make_way(self) -> None:
        if self._is_drawn:
            self._is_drawn = False
            self._write(_ERASE_BELOW)

    def _is_in_front(self) -> bool:
        """A job in the background leaves the screen to the shell."""
        with suppress(OSError):
            return os.tcgetpgrp(self._terminal.fileno()) == os.getpgrp()
        return True

    def _write(self, text: str) -> None:
        self._terminal.write(text)
        self._terminal.flush()


def watch_on(client: Client, *, err: bool) -> Watch:
    stream = sys.stderr if err else sys.stdout
    can_draw = stream and stream.isatty() and os.environ.get("TERM") != "dumb"
    return _Panel(client, stream, err=err) if can_draw else _Lines(client, err=err)
