"""A bridge's terminal: the conversation above, a line to type into below, and state reports for the host."""

import asyncio
import base64
import codecs
import json
import os
import re
import subprocess
import sys
import tty
from collections.abc import Callable, Collection

from teamrun.agents.paste import PASTE_END, PASTE_START
from teamrun.domain.text import printable

DIM, BOLD, RED, YELLOW = "2", "1", "31", "33"
REPORTED_CHARACTERS = 600
_ERASE_LINE = "\r\x1b[K"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b\r|.", re.DOTALL)
_UNFINISHED_KEY = re.compile(r"\x1b\[[0-?]*\Z")


class Console:
    def __init__(self, hook_command: str) -> None:
        self.prompts: asyncio.Queue[str] = asyncio.Queue()
        self.on_interrupt: Callable[[], object] = lambda: None
        self._hook_command = hook_command
        self._state = "working"
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unread = self._line = ""
        self._in_mid_line = self._line_shown = False
        self._dialog = asyncio.Lock()
        self._choices: Collection[str] = ()
        self._answer: asyncio.Future[str | None] | None = None
        tty.setraw(sys.stdin)
        self._write("\x1b[?2004h")
        asyncio.get_running_loop().add_reader(sys.stdin, self._read)

    def stream(self, text: str, style: str = "") -> None:
        """Whatever the text holds, it cannot act on the terminal or pass for a state report."""
        if text := printable(text):
            erase = _ERASE_LINE if self._line_shown else ""
            self._write(f"{erase}\x1b[{style}m" + text.replace("\n", "\r\n") + "\x1b[m")
            self._line_shown, self._in_mid_line = False, not text.endswith("\n")
            if not self._in_mid_line:
                self._draw_line()

    def say(self, text: str, style: str = "") -> None:
        self.stream(f"\n{text}\n" if self._in_mid_line else f"{text}\n", style)

    def report(self, state: str, *, kind: str = "", message: str = "") -> None:
        if state != "blocked":
            self._state = state
        words = base64.b64encode(message[:REPORTED_CHARACTERS].encode(errors="replace")).decode()
        self._write(f"\x1b]7501;state={state}:kind={kind}:msg={words}\x1b\\")

    def hook(self, **payload: object) -> None:
        subprocess.run(["/bin/sh", "-c", self._hook_command], input=json.dumps(payload).encode(), check=False)

    async def ask(self, question: str, choices: dict[str, str], kind: str = "permission") -> str | None:
        """The person's choice, or None if they interrupt. It takes Enter, so that keys in flight answer nothing."""
        async with self._dialog:
            set_aside, self._line, self._choices = self._line, "", choices
            self._answer = asyncio.get_running_loop().create_future()
            listed = ", ".join(f"{key}: {meaning}" for key, meaning in choices.items())
            self.say(f"{question}\n{listed}. Then Enter.", YELLOW)
            self.report("blocked", kind=kind, message=question)
            try:
                return await self._answer
            finally:
                self._line, self._answer = set_aside, None
                self.report(self._state)  # a subagent may ask after the turn has ended
                self._draw_line()

    def _read(self) -> None:
        if not (data := os.read(sys.stdin.fileno(), 2**16)):
            sys.exit()
        self._unread += self._decoder.decode(data)
        while self._unread and not _UNFINISHED_KEY.match(self._unread):
            if self._unread.startswith(PASTE_START):
                pasted, ended, rest = self._unread.removeprefix(PASTE_START).partition(PASTE_END)
                if not ended:
                    return
                self._line, self._unread = self._line + printable(pasted), rest
            elif key := _KEY.match(self._unread):
                self._unread = self._unread[key.end() :]
                self._press(key[0])
        self._draw_line()

    def _press(self, key: str) -> None:
        """The host follows the same keys, to tell whether a line is half typed."""
        if key == "\x1b" or (key == "\x03" and not self._line):
            self._settle(None)
            self.on_interrupt()
        elif key in {"\n", "\x1b\r"} or (key == "\r" and self._line.endswith("\\")):
            self._line = self._line.removesuffix("\\") + "\n"
        elif key == "\r":
            self._enter()
        elif key in {"\x7f", "\x08"}:
            self._line = self._line[:-1]
        elif key in {"\x03", "\x15"}:
            self._line = self._line.rpartition("\n")[0] if key == "\x15" else ""
        elif key.isprintable():
            self._line += key

    def _enter(self) -> None:
        line, self._line = self._line.strip(), ""
        if self._answer and line.lower() in self._choices:
            self._settle(line.lower())
        elif line:
            self.prompts.put_nowait(line)
            if self._answer:
                self.say("That is no answer to the question, so it is kept for the next turn.", DIM)

    def _settle(self, choice: str | None) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(choice)

    def _draw_line(self) -> None:
        if self._in_mid_line and not self._line:
            return
        room = max(os.get_terminal_size().columns - 4, 1)
        shown = self._line[-room:].replace("\n", "\N{RETURN SYMBOL}")
        new_line = "\r\n" if self._in_mid_line else ""
        self._write(f"{new_line}{_ERASE_LINE}> {shown}")
        self._in_mid_line, self._line_shown = False, True

    @staticmethod
    def _write(text: str) -> None:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.flush()
