"""Applying a team to the text of its file, so that a person's comments, order and spelling stay.

A YAML block is a series of *entries*: keys with their values, or the items of a list. An entry owns its lines and the
comments above them. One that means what it meant before keeps its lines byte for byte; a changed one is edited in the
same way, down to a value that is no block, which alone is written anew.

Only a step or a connection that is removed takes its comments with it. Any other comment that loses its place gets a
line of its own there.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from teamrun.domain.errors import BadInputError
from teamrun.domain.team import Team
from teamrun.domain.team_origins import Data, Origins, same
from teamrun.domain.validation.document import read_team
from teamrun.domain.validation.findings import Location
from teamrun.store.teams.comments import comments_in, lost_comments
from teamrun.store.teams.parsing import Document, ParseError, parse
from teamrun.store.teams.values import as_written, dump_yaml, load_yaml, origins_under, styled, updated

_NEWLINE = re.compile(r"\r\n|\r|\n")


def rewrite(text: str, team: Team, path: Path) -> str:
    after = as_written(team)
    if not text:
        return dump_yaml(styled(after, ""))
    try:
        document = parse(text)
    except ParseError:
        document = None
    if document is None or document.findings:
        raise BadInputError(
            f"{path} has a syntax error or a repeated key, and saving would discard it. Mend or delete it first."
        )
    known, _ = read_team(document.data)
    before = as_written(known) if known else {key: value for key, value in document.data.items() if key != "$schema"}
    if same(before, after):
        return text
    if is_json(path):
        written = json.dumps(updated(document.data, before, after, ""), indent=2, ensure_ascii=False)
        return _ended_like(text, _lines(written))
    return edit_yaml(text, document, before, after)


def edit_yaml(text: str, document: Document, before: Data, after: Data) -> str:
    """`text`, which means `before`, changed to mean `after`."""
    return _ended_like(text, _Editor(document, _lines(text)).edit_file(before, after))


def _ended_like(text: str, lines: list[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    return newline.join([*lines, ""])


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


@dataclass(frozen=True)
class _Entry:
    location: Location
    comments: list[str]
    body: range


class _Editor:
    def __init__(self, document: Document, lines: list[str]) -> None:
        self._document = document
        self._lines = lines

    def edit_file(self, before: Data, after: Data) -> list[str]:
        return self._edit(_Entry((), [], range(len(self._lines))), before, after)

    def _edit(self, entry: _Entry, before: object, after: object, origins: Origins | None = None) -> list[str]:
        if same(before, after):
            return self._text(entry.body)
        if (block := self._document.blocks.get(entry.location)) and after:
            if block.is_mapping and isinstance(before, dict) and isinstance(after, dict):
                return self._edit_mapping(entry, before, after)
            if not block.is_mapping and origins is not None and isinstance(before, list) and isinstance(after, list):
                return self._edit_list(entry, before, after, origins)
        old, new = self._text(entry.body), self._write_anew(entry, before, after, origins)
        return _on_own_lines(lost_comments(old, new), _indentation(new[0])) + new

    def _edit_mapping(self, entry: _Entry, before: Data, after: Data) -> list[str]:
        column = self._column(entry)
        children = self._children(entry)
        # An item's first key shares its line with the dash, which stays first whatever becomes of that key.
        first = children[0].body.start
        dash, self._lines[first] = self._lines[first][:column], " " * column + self._lines[first][column:]
        written: list[tuple[object, list[str]]] = []
        for child in children:
            key = str(child.location[-1])
            if key in after:
                body = self._edit(child, before.get(key), after[key], origins_under(before, after, key))
            else:
                body = self._comments_of(child, column) if key in before else self._text(child.body)
            written.append((key, child.comments + body))
        order = list(after)
        for key in order:
            if key not in dict(written) and not (key in before and same(before[key], after[key])):
                later = order[order.index(key) :]
                place = next((i for i, (other, _) in enumerate(written) if other in later), len(written))
                written.insert(place, (key, _indent(dump_yaml({key: styled(after[key], key)}), column)))
        lines = [line for _, part in written for line in part]
        opening = next(i for i, line in enumerate(lines) if not _is_gap(line, column))
        lines[opening] = dash + lines[opening][column:]
        return self._around(entry, children, lines)

    def _edit_list(self, entry: _Entry, before: list[Any], after: list[Any], origins: Origins) -> list[str]:
        key, children, column = str(entry.location[-1]), self._children(entry), self._column(entry)
        kept = set(origins.values())

        def left_by_those_before(origin: int) -> list[str]:
            first = next((i + 1 for i in range(origin - 1, -1, -1) if i in kept), 0)
            removed = children[first:origin]
            if key in {"nodes", "edges"}:
                return [line for child in removed for line in _headings(child.comments)]
            return [line for child in removed for line in child.comments + self._comments_of(child, column)]

        lines: list[str] = []
        for position, part in enumerate(after):
            if (origin := origins.get(position)) is None:
                lines += _indent(dump_yaml([styled(part, key)]), column)
            else:
                child = children[origin]
                lines += left_by_those_before(origin) + child.comments + self._edit(child, before[origin], part)
        return self._around(entry, children, lines + left_by_those_before(len(children)))

    def _comments_of(self, entry: _Entry, column: int) -> list[str]:
        return _on_own_lines(comments_in(self._text(entry.body)), column)

    def _write_anew(self, entry: _Entry, before: object, after: object, origins: Origins | None) -> list[str]:
        old = self._text(entry.body)
        column = _indentation(old[0]) if entry.location else 0
        text = "\n".join([*(line[min(column, _indentation(line)) :] for line in old), ""])
        if not entry.location:
            return _lines(dump_yaml(updated(load_yaml(text), before, after, "")))
        slot = entry.location[-1] if isinstance(entry.location[-1], str) else 0
        key = str(slot or entry.location[-2])
        try:
            holder = load_yaml(text)
            holder[slot] = updated(holder[slot], before, after, key, origins)
        except (YAMLError, KeyError):  # it refers to an anchor outside itself, or its key is not text
            holder = {slot: styled(after, key)} if slot else [styled(after, key)]
        return _indent(dump_yaml(holder), column)

    def _children(self, entry: _Entry) -> list[_Entry]:
        block, starts, column = self._document.blocks[entry.location], self._starts(entry), self._column(entry)
        children: list[_Entry] = []
        # Comments above the first key of the file are about the file.
        taken = self._gap_before(starts[0], column, entry.body.start) if entry.location else starts[0]
        for key, start, limit in zip(block.keys, starts, [*starts[1:], entry.body.stop], strict=True):
            stop = self._gap_before(limit, column, start + 1)
            children.append(_Entry((*entry.location, key), self._lines[taken:start], range(start, stop)))
            taken = stop
        return children

    def _starts(self, entry: _Entry) -> list[int]:
        block = self._document.blocks[entry.location]
        starts = [self._document.lines[*entry.location, key] - 1 for key in block.keys]
        if block.is_mapping:
            return starts
        # A dash may stand on a line of its own, above its item.
        return [next(i for i in range(start, -1, -1) if self._lines[i].lstrip().startswith("-")) for start in starts]

    def _column(self, entry: _Entry) -> int:
        """Where the entries of a block begin."""
        line = self._lines[self._starts(entry)[0]]
        return len(line) - len(line.lstrip("- " if self._document.blocks[entry.location].is_mapping else " "))

    def _gap_before(self, line: int, column: int, floor: int) -> int:
        while line > floor and _is_gap(self._lines[line - 1], column):
            line -= 1
        return line

    def _around(self, entry: _Entry, children: list[_Entry], lines: list[str]) -> list[str]:
        head = range(entry.body.start, children[0].body.start - len(children[0].comments))
        return self._text(head) + lines + self._text(range(children[-1].body.stop, entry.body.stop))

    def _text(self, lines: range) -> list[str]:
        return self._lines[lines.start : lines.stop]


def _lines(text: str) -> list[str]:
    lines = _NEWLINE.split(text)
    return lines if lines[-1] else lines[:-1]


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _is_gap(line: str, column: int) -> bool:
    """Further to the right, `#` may be part of a text."""
    return not line.strip() or (line.lstrip().startswith("#") and _indentation(line) <= column)


def _headings(comments: list[str]) -> list[str]:
    """The comments that a blank line sets apart from the entry below them."""
    last_blank = max((i for i, line in enumerate(comments) if not line.strip()), default=0)
    return comments[: last_blank + 1] if any(map(str.strip, comments[:last_blank])) else []


def _on_own_lines(comments: list[str], column: int) -> list[str]:
    return [" " * column + comment for comment in comments]


def _indent(text: str, column: int) -> list[str]:
    return [" " * column + line if line else "" for line in _lines(text)]
