"""The tool that an agent is calling, read from the end of what it writes down anyway.

Claude Code and Codex have their transcripts. Agents behind the ACP bridge, and scripted ones, have their recordings.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from teamrun.agents import call_log
from teamrun.agents.metering import MISSHAPEN, Line
from teamrun.host.log_files import read_tail

TAIL_BYTES = 2**19
_SUBJECTS = (
    *("command", "cmd", "pattern", "query", "url", "file_path", "filePath", "notebook_path", "path"),
    *("description", "skill", "task_name", "subject", "to", "featureSummary", "text"),
)
"""The arguments that say what a call is about, the most telling first."""
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (.+?)(?:\\n|$)", re.MULTILINE)
_SCRIPTED_TOOL = re.compile(r"\btools\.(\w+)\(")
_SCRIPTED_SUBJECT = re.compile(rf"""\b(?:{"|".join(_SUBJECTS)})["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)\1""")
_CODEX_TOOLS = {
    **dict.fromkeys(("exec_command", "shell", "shell_command"), "Run"),
    **dict.fromkeys(("write_stdin", "wait"), "Wait"),
    "apply_patch": "Edit",
}


@dataclass(frozen=True)
class ToolCall:
    id: str
    at: datetime
    tool: str
    subject: str
    """Whole and as the agent wrote it: a secret can only be masked before it is cut."""
    done: bool = False


Reader = Callable[[Line], Iterable[ToolCall | str]]
"""Yields the calls that a line begins, and the ids of those that it ends."""


def subject_of(arguments: Mapping[str, Any]) -> str:
    found = next(filter(None, map(arguments.get, _SUBJECTS)), "")
    return " ".join(map(str, found)) if isinstance(found, list) else str(found)


def _call(key: str, at: str, tool: str, subject: str) -> ToolCall:
    return ToolCall(key, datetime.fromisoformat(at).astimezone(), str(tool), str(subject))


def _read_claude(line: Line) -> Iterator[ToolCall | str]:
    for block in line["message"]["content"] if line["type"] in {"user", "assistant"} else ():
        if block["type"] == "tool_use":
            yield _call(block["id"], line["timestamp"], block["name"].rpartition("__")[2], subject_of(block["input"]))
        elif block["type"] == "tool_result":
            yield block["tool_use_id"]


def _in_script(script: str) -> tuple[str | None, str]:
    """The first tool that a piece of JavaScript calls, and its subject. Newer models reach Codex's tools that way."""
    tool, literal = _SCRIPTED_TOOL.search(script), _SCRIPTED_SUBJECT.search(script)
    subject = literal[2] if literal else ""
    with suppress(ValueError):  # its escapes, where they are JSON's
        subject = json.loads(f'"{subject}"', strict=False)
    return tool and tool[1], ", ".join(_PATCHED_FILE.findall(script)) or subject


def _read_codex(line: Line) -> Iterator[ToolCall | str]:
    item = line["payload"]
    if item["type"].endswith("_call_output"):
        yield item["call_id"]
    elif item["type"] in {"function_call", "custom_tool_call"}:
        inner, subject = (
            _in_script(item["input"]) if "input" in item else (None, subject_of(json.loads(item["arguments"])))
        )
        tool = (inner or item["name"]).rpartition("__")[2]
        yield _call(item["call_id"], line["timestamp"], _CODEX_TOOLS.get(tool, tool), subject)


TRANSCRIPT_READERS: dict[str, Reader] = {"claude": _read_claude, "codex": _read_codex}


def _tail(file: Path) -> bytes:
    with suppress(OSError):
        return read_tail(file, TAIL_BYTES) if file.is_file() else b""
    return b""


def in_recording(file: Path) -> Iterator[ToolCall | str]:
    """Newest first."""
    for at, call, tool, subject in call_log.newest_first(_tail(file)):
        with suppress(*MISSHAPEN):
            yield _call(call, at, tool, subject) if tool else call


def in_transcript(file: Path, read: Reader) -> Iterator[ToolCall | str]:
    """Newest first."""
    for line in reversed(_tail(file).split(b"\n")):
        if b'"tool_use' in line or b'"call_id"' in line:
            with suppress(*MISSHAPEN):
                yield from reversed(list(read(json.loads(line))))


def latest_call(facts: Iterable[ToolCall | str]) -> ToolCall | None:
    """Of the calls that the agent made last, and perhaps together: one that has not ended, or else the newest."""
    ended: list[str] = []
    newest = None
    for fact in facts:
        if not isinstance(fact, ToolCall):
            if newest:
                break
            ended.append(fact)
        elif fact.id not in ended:
            return fact
        else:
            newest = newest or replace(fact, done=True)
    return newest
