"""A command on a terminal, with a person at the keys."""

import signal
import threading
import time

import pyte
from ptyprocess import PtyProcess

from tests.support.product import TEAMRUN, until

ROWS, COLUMNS = 40, 120


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *_, **__):
        """Colours are not looked at, and pyte trips over some ways to set them."""


def _heed_ctrl_c():
    """A shell makes its background jobs ignore it, and they pass that on."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    def __init__(self, product, *arguments, cwd=None, size=(ROWS, COLUMNS)):
        argv = [str(TEAMRUN), *map(str, arguments)]
        self._process = PtyProcess.spawn(
            argv, cwd=cwd or product.folder, env=product.env, dimensions=size, preexec_fn=_heed_ctrl_c
        )
        self._screen = _Screen(*reversed(size))
        self._stream = pyte.ByteStream(self._screen)
        self._lock = threading.Lock()
        self.output = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate(force=True)

    def _read(self):
        try:
            while data := self._process.read(65536):
                with self._lock:
                    self.output += data
                    self._stream.feed(data)
        except EOFError:
            return

    @property
    def screen(self):
        with self._lock:
            return "\n".join(line.rstrip() for line in self._screen.display)

    def shows(self, text):
        try:
            until(lambda: text in self.screen, repr(text))
        except AssertionError as error:
            raise AssertionError(f"{error}. The screen:\n{self.screen}") from None

    def type(self, keys):
        self._process.write(keys.encode())

    def press(self, *keys):
        """At a person's pace: the CLIs ignore keys that come right after a dialog opens, or take them for a paste."""
        for key in keys:
            time.sleep(0.8)
            self.type(key)

    def exit_code(self):
        until(lambda: not self._reader.is_alive(), "the command to end")
        return self._process.wait()
