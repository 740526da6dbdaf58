"""The log of an agent's tool calls, for agents without a transcript. It uses the standard library alone."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path


class CallLog:
    def __init__(self, scratch: Path) -> None:
        self.file = scratch / "calls.jsonl"

    def began(self, call: str, tool: str, subject: str) -> None:
        """It may be told again, as more of the call becomes known."""
        self._write(call_id=call, tool=tool, subject=subject)

    def ended(self, call: str) -> None:
        self._write(call_id=call)

    def _write(self, **line: str) -> None:
        with suppress(OSError), self.file.open("a") as file:  # it is only for show, and not worth a turn
            file.write(json.dumps({"at": datetime.now(UTC).isoformat(), **line}) + "\n")
