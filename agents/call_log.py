"""The tool calls of an agent without a transcript. It uses the standard library alone.

They are written to its terminal, in a sequence that no terminal shows. So the host masks the run's secrets in them, as
in all that it records, and the agent need not know those.
"""

import re
import sys
from collections.abc import Iterator
from datetime import UTC, datetime

_START, _END = "\x1b]7502;", "\x1b\\"
_ENTRY = re.compile(r"\x1b\]7502;([\d:.+T-]+);([^;\x1b]*);([^;\x1b]*);([^\x1b]*)\x1b\\")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_LONGEST = 2000


def began(call: str, tool: str, subject: str) -> None:
    """It may be told again, as more of the call becomes known. A long subject is cut where no secret can be."""
    fitting = subject if len(subject) <= _LONGEST else subject[:_LONGEST].rpartition("\n")[0]
    fields = (datetime.now(UTC).isoformat(), call.replace(";", ","), tool.replace(";", ","), fitting)
    sys.stdout.buffer.write(f"{_START}{_CONTROLS.sub(' ', ';'.join(fields))}{_END}".encode(errors="replace"))
    sys.stdout.flush()


def ended(call: str) -> None:
    began(call, "", "")


def newest_first(recording: bytes) -> Iterator[tuple[str, str, str, str]]:
    """The time, id, tool and subject of each entry. One that ends a call has no tool."""
    yield from reversed(_ENTRY.findall(recording.decode(errors="replace")))
