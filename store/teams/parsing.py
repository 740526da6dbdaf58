"""From YAML, or JSON, to plain data that knows its lines.

The data is built from the parser's events, so that a file past a limit is refused before it is read to its end, and
every repeated key is reported rather than the first.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from teamrun.domain.validation.findings import Code, Finding, Location
from teamrun.store.text import MAX_FILE_BYTES

MAX_DEPTH = 20
MAX_VALUES = 30_000

_WORDS = {"true": True, "false": False} | dict.fromkeys(["", "~", "null", "Null", "NULL"])
_ESCAPED_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}|(?P<fraction>-?[0-9]{1,17}\.[0-9]{1,17})")


class ParseError(Exception):
    def __init__(self, code: Code, message: str, line: int) -> None:
        super().__init__(message)
        self.finding = Finding.at((), code, message, line=line)


@dataclass(frozen=True)
class Block:
    """A mapping or list that is laid out by indentation, not in brackets."""

    is_mapping: bool
    keys: list[str | int]


@dataclass
class Document:
    data: dict[str, Any] = field(default_factory=dict)
    lines: dict[Location, int] = field(default_factory=dict)
    blocks: dict[Location, Block] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def line_of(self, location: Location) -> int:
        """The line of the location, or of the nearest thing that holds it."""
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location, 1)


def read_unquoted(text: str) -> str | float | bool | None:
    """A value gets a type only if that loses nothing: `1.10`, `007`, `no` and dates stay as they were written."""
    if text in _WORDS:
        return _WORDS[text]
    if match := _NUMBER.fullmatch(text):
        number = float(text) if match["fraction"] else int(text)
        return number if str(number) == text else text
    return text


def _as_yaml(text: str) -> str:
    """JSON may have tabs outside its braces, and characters in its texts that YAML refuses or takes for new lines."""
    before, brace, rest = text.rstrip().partition("{")
    with suppress(ValueError, RecursionError):
        json.loads(text)
        rest = _ESCAPED_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", rest)
    return before.expandtabs(1) + brace + rest


def parse(text: str) -> Document:
    if text.lstrip().startswith("{"):
        text = _as_yaml(text)
    try:
        return _Builder(YAML(typ="safe", pure=True).parse(text)).build()
    except MarkedYAMLError as error:
        raise _explain_syntax(error, text) from None
    except ReaderError as error:
        message = f"The file holds the control character U+{error.character:04X}. Remove it; save the file as UTF-8."
        raise ParseError(Code.SYNTAX, message, text.count("\n", 0, error.position) + 1) from None
    except (ValueError, OverflowError, AssertionError) as error:  # how the parser refuses an escape or a YAML version
        raise ParseError(Code.SYNTAX, f"Syntax error: {error}.", 1) from None


def _explain_syntax(error: MarkedYAMLError, text: str) -> ParseError:
    mark = error.problem_mark or error.context_mark
    line = mark.line + 1 if mark else 1
    began = error.context_mark.line + 1 if error.context_mark else line
    context = f" ({error.context} that begins on line {began})" if began != line else ""
    lines = text.split("\n")
    is_json = text.lstrip().startswith(("{", "//", "/*"))
    if is_json and (comment := re.search(r"^[ \t]*/[/*]", text, re.MULTILINE)):
        line, remedy = text.count("\n", 0, comment.start()) + 1, "JSON has no comments: remove this one."
    elif not is_json and "\t" in "".join(lines[line - 1 : line]):
        remedy = "Use spaces, not tabs."
    elif "\N{NO-BREAK SPACE}" in "".join(lines[max(line - 2, 0) : line]):
        remedy = "Replace the no-break spaces on this line, or the one above, with plain ones."
    elif conflict := re.search(r"^<{7} ", text, re.MULTILINE):
        line, remedy = text.count("\n", 0, conflict.start()) + 1, "Resolve the merge conflict."
    elif is_json:
        remedy = "Check the commas, quotes and brackets, on this line and the one above."
    else:
        remedy = "Check the indentation and brackets, and quote text that holds ': ' or starts with a symbol."
    return ParseError(Code.SYNTAX, f"Syntax error: {error.problem or error.context}{context}. {remedy}", line)


def _line(event: events.Event) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, stream: Iterator[events.Event]) -> None:
        self._stream = stream
        self._document = Document()
        self._anchors: dict[str, object] = {}
        self._values = 0
        self._characters = 0

    def build(self) -> Document:
        found = None
        for event in self._stream:
            if isinstance(event, events.NodeEvent) and (value := self._value(event, ())) is not None:
                if found is not None:
                    raise ParseError(Code.SYNTAX, "A second document begins. Keep one team per file.", _line(event))
                found = value
        if not isinstance(found, dict):
            message = "The file holds no team. It needs `name`, `nodes` and `edges`; `teamrun teams new` writes one."
            raise ParseError(Code.BAD_VALUE, message, 1)
        self._document.data = found
        return self._document

    def _value(self, event: events.Event, location: Location) -> object:
        self._document.lines.setdefault(location, _line(event))
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                message = f"*{event.anchor} refers to no finished anchor above. Quote text that starts with *."
                raise ParseError(Code.SYNTAX, message, _line(event))
            return self._copy(self._anchors[event.anchor], len(location), event)
        self._count(getattr(event, "value", ""), len(location), event)
        if (tag := getattr(event, "tag", None)) and tag != "tag:yaml.org,2002:str":
            raise ParseError(Code.SYNTAX, "YAML tags are not read. Quote text that starts with !.", _line(event))
        value: object
        if isinstance(event, events.ScalarEvent):
            value = _text(event) if event.style or tag else read_unquoted(event.value)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, (*location, i)) for i, item in enumerate(self._members())]
            self._note_block(event, location, list(range(len(value))))
        else:
            value = self._mapping(event, location)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = value
        return value

    def _members(self) -> Iterator[events.Event]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield event

    def _note_block(self, start: events.Event, location: Location, keys: list[str | int]) -> None:
        if not getattr(start, "flow_style", True):
            is_mapping = isinstance(start, events.MappingStartEvent)
            self._document.blocks[location] = Block(is_mapping, keys)

    def _mapping(self, start: events.Event, location: Location) -> dict[str, object]:
        own: dict[str, object] = {}
        lines = self._document.lines
        for event in self._members():
            if not isinstance(event, events.ScalarEvent):
                raise ParseError(Code.SYNTAX, "A key must be text. Quote text that starts with {.", _line(event))
            key = _text(event)
            if key in own:
                message = f"`{key}` is already given on line {lines[*location, key]}. Keep one."
                self._document.findings.append(Finding.at(location, Code.DUPLICATE_KEY, message, line=_line(event)))
            lines[*location, key] = _line(event)
            own[key] = self._value(next(self._stream), (*location, key))
        self._note_block(start, location, list(own))
        merged = own.pop("<<", [])
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise ParseError(Code.SYNTAX, "`<<` must refer to keys with values.", lines[*location, "<<"])
            own = source | own
        return own

    def _copy(self, value: object, depth: int, alias: events.Event) -> object:
        self._count(value if isinstance(value, str) else "", depth, alias)
        if isinstance(value, dict):
            return {self._copy(k, depth, alias): self._copy(v, depth + 1, alias) for k, v in value.items()}
        return [self._copy(item, depth + 1, alias) for item in value] if isinstance(value, list) else value

    def _count(self, text: str, depth: int, event: events.Event) -> None:
        self._values += 1
        self._characters += len(text)
        if depth > MAX_DEPTH:
            message = f"The file is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it."
            raise ParseError(Code.TOO_LARGE, message, _line(event))
        if self._values > MAX_VALUES or self._characters > MAX_FILE_BYTES:
            message = (
                f"The file is over the limit of {MAX_VALUES:,} values or {MAX_FILE_BYTES:,} characters, "
                "counting what aliases repeat. Shorten it."
            )
            raise ParseError(Code.TOO_LARGE, message, _line(event))


def _text(event: events.ScalarEvent) -> str:
    """JSON writes an emoji as two escapes, which the YAML parser leaves apart."""
    return str(event.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
