"""The host's part as a terminal: it answers a CLI's queries and reads its state reports."""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from teamrun.domain.masking import mask

_END = rb"(?:\x07|\x1b\\)"
_MAX_SEQUENCE = 4096
# These never reach a viewer, whose own terminal would answer a second time or change how it sends keys.
_OURS = re.compile(
    rb"\x1b\]7501;(?P<report>[^\x07\x1b]{0,%d})" % (_MAX_SEQUENCE - len("7501;"))
    + _END
    + rb"|\x1b\](?P<colour>1[01]);\?"
    + _END
    + rb"|\x1b\[(?P<query>0?c|>0?[cq]|\??6n|1[468]t|\?\d{1,5}\$p|[?<>=][\d;]{0,9}u|>4(?:;\d)?m)"
)
_UNFINISHED = re.compile(rb"\x1b(?:\[[0-?$]{0,16}|\][^\x07\x1b]{0,%d}\x1b?)?\Z" % _MAX_SEQUENCE)
_ANSWERS = {b"c": b"\x1b[?62c", b"0c": b"\x1b[?62c", b"6n": b"\x1b[1;1R"}
_COLOURS = {b"10": b"e5e5/e5e5/e5e5", b"11": b"0000/0000/0000"}


@dataclass
class Scanned:
    display: bytes = b""
    answers: bytes = b""
    reports: list[dict[str, str]] = field(default_factory=list)


class Scanner:
    def __init__(self) -> None:
        self._held = b""

    def feed(self, chunk: bytes) -> Scanned:
        data = self._held + chunk
        unfinished = _UNFINISHED.search(data, max(0, len(data) - _MAX_SEQUENCE - 8))
        cut = unfinished.start() if unfinished else len(data)
        self._held = data[cut:]
        scanned, answers = Scanned(), bytearray()

        def take(found: re.Match[bytes]) -> bytes:
            if found["report"] == b"?":
                answers.extend(b"\x1b]7501;?\x1b\\")
            elif found["report"] is not None:
                pairs = (pair.partition("=") for pair in found["report"].decode(errors="replace").split(":"))
                scanned.reports.append({key: value for key, _, value in pairs})
            elif found["colour"]:
                answers.extend(b"\x1b]%s;rgb:%s\x1b\\" % (found["colour"], _COLOURS[found["colour"]]))
            else:
                answers.extend(_ANSWERS.get(found["query"], b""))
            return b""

        scanned.display = _OURS.sub(take, data[:cut])
        scanned.answers = bytes(answers)
        return scanned


def masked_report(report: dict[str, str], secrets: Sequence[str]) -> dict[str, str]:
    """A report's message is in base64, and may quote the key that an API refused."""
    masked = mask(report, secrets)
    with suppress(KeyError, ValueError):
        masked["msg"] = base64.b64encode(mask(base64.b64decode(report["msg"] + "=="), secrets)).decode()
    return masked
