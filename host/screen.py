"""What an agent's console has shown: kept on disk, replayed to each new viewer."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from teamrun.domain.console import COLUMNS, ROWS
from teamrun.host.log_files import append_masked, read_tail

log = logging.getLogger(__name__)

SCROLLBACK_BYTES = 2**20
RECORDING_BYTES = 32 * 2**20
"""A recording is rolled over once at this size, so it holds the last 32 to 64 MiB."""
BACKLOG_BYTES = 4 * SCROLLBACK_BYTES
FRAME_SECONDS = 0.25
FRAME_BYTES = 2**18
"""More output than this in one frame is a flood, of which viewers get only glimpses. The recording has it all."""
GLIMPSE_BYTES = 2**13
GLIMPSE_SECONDS = 0.5
"""Each glimpse makes a viewer draw its whole screen."""
SKIPPED = b"\x1b[0m\r\n[output skipped]\r\n"

Size = tuple[int, int]


class Screen:
    def __init__(self, recording: Path, resized: Callable[[Size], None]) -> None:
        recording.parent.mkdir(parents=True, exist_ok=True)
        self._recording = recording
        self._resized = resized
        self._viewers: dict[asyncio.StreamWriter, Size] = {}
        self._frame: asyncio.TimerHandle | None = None
        self._in_frame = 0
        self._flooded = False

    @property
    def watched(self) -> bool:
        return bool(self._viewers)

    @property
    def size(self) -> Size:
        """The size of the smallest viewer."""
        sizes = list(self._viewers.values()) or [(ROWS, COLUMNS)]
        return min(rows for rows, _ in sizes), min(columns for _, columns in sizes)

    def show(self, data: bytes, secrets: Sequence[str] = ()) -> None:
        try:
            self._record(data, secrets)
        except OSError as error:
            log.warning("%s cannot be written: %s", self._recording, error)
        if self._viewers:
            self._frame = self._frame or asyncio.get_running_loop().call_later(FRAME_SECONDS, self._end_frame)
            self._in_frame += len(data)
            self._flooded |= self._in_frame > FRAME_BYTES
            if not self._flooded:
                self._send(data)

    def _end_frame(self) -> None:
        if self._flooded and self._in_frame:
            self._send(SKIPPED + read_tail(self._recording, GLIMPSE_BYTES))
        self._flooded &= self._in_frame > GLIMPSE_BYTES
        self._in_frame = 0
        self._frame = asyncio.get_running_loop().call_later(GLIMPSE_SECONDS, self._end_frame) if self._flooded else None

    def _send(self, data: bytes) -> None:
        for viewer in self._viewers:
            if viewer.transport.get_write_buffer_size() > BACKLOG_BYTES:
                viewer.transport.abort()  # a slow viewer reconnects; the console never waits for one
            elif not viewer.is_closing():
                viewer.write(data)

    def watch(self, viewer: asyncio.StreamWriter, size: Size) -> None:
        if viewer not in self._viewers:
            viewer.write(read_tail(self._recording, SCROLLBACK_BYTES))
        self._viewers[viewer] = size
        self._resized(self.size)

    def leave(self, viewer: asyncio.StreamWriter) -> None:
        self._viewers.pop(viewer, None)
        self._resized(self.size)

    def close(self) -> None:
        for viewer in self._viewers:
            viewer.close()

    def _record(self, data: bytes, secrets: Sequence[str]) -> None:
        """The file is not kept open, since every agent of every waiting run has one."""
        if self._recording.exists() and self._recording.stat().st_size > RECORDING_BYTES:
            self._recording.replace(self._recording.with_suffix(".earlier"))
        with self._recording.open("a+b", buffering=0) as file:
            append_masked(file, data, secrets)
