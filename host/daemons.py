"""Programs that the host keeps running: the service and the embedded Temporal."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from teamrun.host.log_files import last_words
from teamrun.host.processes import NO_RUN, Child, Processes, Spawned

LOG_BYTES = 8 * 2**20
MAX_BACKOFF_SECONDS = 10
SHORTEST_LIFE_SECONDS = 1
"""Temporal exits with 0 when it is told to stop. So does a wrong program, but at once."""
_KILLED = {0, -signal.SIGKILL, -signal.SIGTERM}


class Daemon:
    def __init__(self, processes: Processes, argv: list[str], log: Path, pass_fds: Sequence[int] = ()) -> None:
        self.argv = argv
        self._processes = processes
        self._log = log
        self._pass_fds = pass_fds
        self._child: Child | None = None
        self._failures = 0
        self.changed = asyncio.Condition()
        self.serving = False
        self.failure: str | None = None
        """Why the program last ended by itself before it served."""
        self._task = asyncio.create_task(self._keep_running())

    @property
    def pid(self) -> int | None:
        return self._child.tree.pid if self._child else None

    async def report_serving(self) -> None:
        self.serving, self.failure, self._failures = True, None, 0
        await self._announce()

    async def restart(self) -> None:
        self.serving, self.failure = False, None
        if self._child:
            await self._processes.end(self._child)

    async def _announce(self) -> None:
        async with self.changed:
            self.changed.notify_all()

    async def _keep_running(self) -> None:
        while True:
            try:
                code = await self._run_once()
            except OSError as error:
                code, self.failure = 1, f"{self.argv[0]} cannot be started: {error}"
            if code not in _KILLED:  # it gave up or crashed; a killed one is restarted at once
                self._failures += 1
                await self._announce()
                await asyncio.sleep(min(0.1 * 2 ** min(self._failures, 10), MAX_BACKOFF_SECONDS))

    async def _run_once(self) -> int:
        self._child = child = self._processes.start(NO_RUN, os.environ, self._spawn)
        started = time.monotonic()
        try:
            code = await child.exited
            lasted = time.monotonic() - started
            if lasted > MAX_BACKOFF_SECONDS:
                self._failures = 0
            elif code == 0 and lasted < SHORTEST_LIFE_SECONDS and not self.serving:
                code = 1
            if code not in _KILLED and not self.serving:
                last_line = last_words(self._log, 2000).rpartition("\n")[2]
                self.failure = f"{last_line} (more in {self._log})"
            return code
        finally:
            self._child, self.serving = None, False
            await self._processes.end(child)

    def _spawn(self, env: dict[str, str]) -> Spawned:
        if self._log.exists() and self._log.stat().st_size > LOG_BYTES:
            self._log.replace(self._log.with_suffix(".earlier"))
        with self._log.open("ab") as log:
            process = subprocess.Popen(
                self.argv,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=self._pass_fds,
                start_new_session=True,
            )
        return Spawned(process.pid, process.poll)
