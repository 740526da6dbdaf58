"""The terminal side of the scripted agent: prompts in, state reports out."""

import codecs
import os
import re
import select
import sys
import tty

_PROMPT = re.compile(r"((?:\x1b\[200~.*?\x1b\[201~|(?!\x1b\[200~)[^\r])*+)\r", re.DOTALL)
_PASTE_MARKS = re.compile(r"\x1b\[20[01]~")


class InterruptedTurnError(Exception):
    """Someone pressed Escape."""


class Console:
    def __init__(self) -> None:
        tty.setraw(sys.stdin)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._typed = ""

    def say(self, text: str) -> None:
        self._write(text.replace("\n", "\r\n") + "\r\n")

    def report(self, state: str) -> None:
        self._write(f"\x1b]7501;state={state}:app=scripted\x1b\\" + ("" if state == "working" else "> "))

    def prompt(self) -> str:
        while not (found := _PROMPT.match(self._typed)):
            keys = self._read()
            if "\x1b[200~" not in self._typed:
                self._write(keys.replace("\x7f", "\b \b") if keys.isprintable() or keys == "\x7f" else "")
            self._typed = self._typed.rpartition("\x03")[2]
        self._typed = self._typed[found.end() :]
        return _PASTE_MARKS.sub("", found[1])

    def think(self, seconds: float) -> None:
        while select.select([sys.stdin], [], [], seconds)[0]:
            if self._read() == "\x1b":
                self._typed = self._typed[:-1]
                raise InterruptedTurnError

    def _read(self) -> str:
        if not (data := os.read(sys.stdin.fileno(), 2**16)):
            sys.exit()
        keys = self._decoder.decode(data)
        self._typed += keys
        return keys

    @staticmethod
    def _write(text: str) -> None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
