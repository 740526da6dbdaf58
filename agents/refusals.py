"""One line for the timeline on what a sandbox or a permission rule refused."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

LINE_LIMIT = 300

_REFUSAL = re.compile(
    r"Read-only file system|Operation not permitted|blocked by network allowlist|^deny (?:network|file)"
    r"|(?:CONNECT tunnel failed|Tunnel connection failed)\D{0,200}403",
    re.MULTILINE,
)


def refusal_in(output: object) -> str | None:
    """The first line of a command's output that reads like a sandbox's refusal."""
    for text in _texts(output):
        if match := _REFUSAL.search(text):
            start = text.rfind("\n", 0, match.start()) + 1
            return one_line(text[max(start, match.end() - LINE_LIMIT) :].partition("\n")[0])
    return None


def refused_call(call: Mapping[str, Any]) -> str:
    arguments = call.get("tool_input") or {}
    subject = next((arguments[key] for key in ("command", "file_path", "url") if key in arguments), "")
    return one_line(f"{call.get('tool_name')} was refused: {subject}").removesuffix(":")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from (text for text in value.values() if isinstance(text, str))


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text[:LINE_LIMIT]).split())
