"""Claude Code in a terminal with no teamrun, tools, hooks or sandbox: the floor under a hand-off."""

import queue
import threading
import time
import uuid
from contextlib import suppress

from ptyprocess import PtyProcess

from teamrun.agents.paste import paste_and_enter
from teamrun.domain.console import COLUMNS, ROWS
from teamrun.host.terminal import Scanner
from tests.support.product import PATIENCE
from tests.support.scripted_model import Text

BRIEF = "Do your part, of which this is one line in a brief of the usual length.\n" * 14


class BareClaude:
    def __init__(self, product, project):
        self._env, self._project, self._conversation = product.env, project, uuid.uuid4()
        self._requests, self._states = queue.Queue(), queue.Queue()
        product.model.script = self._answer

    def __enter__(self):
        self._start(f"--session-id={self._conversation}")
        self._await_rest()
        return self

    def __exit__(self, *_):
        self._process.terminate(force=True)

    def prompt(self):
        """Seconds from a paste to its request."""
        began = time.monotonic()
        self._process.write(paste_and_enter(BRIEF).encode())
        asked = self._requests.get(timeout=PATIENCE)
        self._await_rest()
        time.sleep(0.2)  # as between two steps
        return asked - began

    def resume(self):
        """Seconds from a start on the conversation, with a brief as its argument, to the request."""
        began = time.monotonic()
        self._start(f"--resume={self._conversation}", BRIEF)
        try:
            return self._requests.get(timeout=PATIENCE) - began
        finally:
            self.__exit__()

    def _answer(self, request):
        if request.tools:  # the others ask for a title
            self._requests.put(request.at)
        return Text("ok")

    def _start(self, *arguments):
        argv = ["/usr/bin/env", "claude", "--permission-mode=acceptEdits", *arguments]
        self._process = PtyProcess.spawn(argv, cwd=self._project, env=self._env, dimensions=(ROWS, COLUMNS))
        threading.Thread(target=self._read, args=[self._process], daemon=True).start()

    def _read(self, process):
        scanner = Scanner()
        with suppress(EOFError, OSError, ValueError):
            while scanned := scanner.feed(process.read(2**16)):
                process.write(scanned.answers)
                for report in scanned.reports:
                    self._states.put(report.get("state"))

    def _await_rest(self):
        while self._states.get(timeout=PATIENCE) not in {"idle", "done"}:
            pass
