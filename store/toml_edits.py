"""Changing a TOML text as little as it takes to mean something else."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import reduce
from itertools import zip_longest
from operator import getitem
from typing import Any

import tomlkit

Table = dict[str, Any]
Finder = Callable[[], Any]
"""Looks a table or a list up anew. What tomlkit gives for a table that is written in pieces goes stale at a change."""
_STRING_OR_COMMENT = re.compile(
    r"""
      "{3} (?: \\. | [^\\] )*? "{3,5} | '{3} .*? '{3,5}
    | " (?: \\. | [^"\\] )* " | ' [^']* '
    | \# [^\n]*
    """,
    re.VERBOSE | re.DOTALL,
)


def rewritten(text: str, wanted: Table) -> str:
    """Untouched lines stay as they are, and every comment stays: that of a removed entry gets its line."""
    ending, text = "\r\n" if "\r\n" in text else "\n", text.replace("\r\n", "\n")
    for path, old, new in _renames(tomllib.loads(text), wanted):
        with suppress(tomllib.TOMLDecodeError, KeyError):  # the entry is then removed and added
            text = _renamed(text, path, old, new)
    for result in _attempts(text, wanted):
        with suppress(tomllib.TOMLDecodeError):
            if _same(tomllib.loads(result), wanted):
                return result.replace("\n", ending)
    raise ValueError("its layout would give the edit another meaning")


def _renames(before: Table, after: Table, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """A key that goes was renamed if one that comes has its value, or a part of its table."""
    added = [key for key in after if key not in before]
    for old, value in before.items():
        new = old if old in after else next((key for key in added if _alike(value, after[key])), None)
        if new is None:
            continue
        if new != old:
            added.remove(new)
            yield path, old, new
        if isinstance(value, dict) and isinstance(after[new], dict):
            yield from _renames(value, after[new], (*path, new))


def _alike(one: object, other: object) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return any(key in other and _same(part, other[key]) for key, part in one.items())
    return not isinstance(one, bool) and _same(one, other)


def _renamed(text: str, path: tuple[str, ...], old: str, new: str) -> str:
    """Tomlkit cannot rename a key. So all that looks like it is numbered, and parsing tells which numbers are it."""
    spelling = re.compile(rf"""(?<![\w-])(["']?){re.escape(old)}\1(?=[ \t]*[.=\]])""")
    numbered = spelling.sub(lambda found: f"{found[1]}renamed-at-{found.start()}{found[1]}", text)
    keys = reduce(getitem, path, tomllib.loads(numbered))
    key = tomlkit.key(new).as_string()
    return spelling.sub(lambda found: key if f"renamed-at-{found.start()}" in keys else found[0], text)


def _attempts(text: str, wanted: Table) -> Iterator[str]:
    """A new table's header can capture the keys that follow it, and a comment that is put back can land in a string."""
    for values in (wanted, {key: _inline(value) for key, value in wanted.items()}):
        edited = _edited(text, values)
        yield _with_comments_of(text, edited)
        yield edited


def _edited(text: str, wanted: Table) -> str:
    document = tomlkit.parse(text)
    _update_table(lambda: document, tomllib.loads(text), wanted)
    return document.as_string()


def _inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(part) for key, part in value.items()})
    return table


def _meaning(value: object) -> Hashable:
    """To Python 1 is True, which to a reader it is not. 24 and 24.0 mean the same."""
    if isinstance(value, dict):
        return frozenset((key, _meaning(part)) for key, part in value.items())
    return tuple(map(_meaning, value)) if isinstance(value, list) else (isinstance(value, bool), value)


def _same(one: object, other: object) -> bool:
    return _meaning(one) == _meaning(other)


def _update(parent: Finder, key: str | int, before: object, after: object) -> None:
    if _same(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict) and after:
        _update_table(lambda: parent()[key], before, after)
    elif isinstance(before, list) and isinstance(after, list) and after:
        _update_list(lambda: parent()[key], before, after)
    else:
        parent()[key] = after


def _update_table(table: Finder, before: Table, after: Table) -> None:
    for key, value in after.items():
        if key in before:
            _update(table, key, before[key], value)
        else:
            table()[key] = value
    for key in before.keys() - after.keys():
        del table()[key]


def _update_list(items: Finder, before: list[Any], after: list[Any]) -> None:
    """From the end, so that the places of the entries yet to be changed hold."""
    matcher = SequenceMatcher(a=list(map(_meaning, before)), b=list(map(_meaning, after)))
    for _, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        pairs = list(zip_longest(range(start, end), after[new_start:new_end]))
        for place, value in reversed(pairs):
            if place is None:
                items().insert(end, value)
            elif value is None:
                del items()[place]
            else:
                _update(items, place, before[place], value)


def _comments(text: str) -> dict[int, str]:
    """By line."""
    found, line, end = {}, 0, 0
    for token in _STRING_OR_COMMENT.finditer(text):
        line, end = line + text.count("\n", end, token.start()), token.start()
        if token[0].startswith("#"):
            found[line] = token[0]
    return found


def _with_comments_of(old: str, new: str) -> str:
    """An entry that is removed takes the comment on its line along, and a table also those that head the next one."""
    comments = _comments(old)
    if not (lost := Counter(comments.values()) - Counter(_comments(new).values())):
        return new
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    lines: list[str] = []
    for tag, start, end, new_start, new_end in SequenceMatcher(a=before, b=after, autojunk=False).get_opcodes():
        for place in range(start, end) if tag != "equal" else ():
            if lost[comment := comments.get(place, "")]:
                lost[comment] -= 1
                lines.append(before[place].removesuffix(before[place].lstrip()) + comment)
        lines += after[new_start:new_end]
    return "\n".join(lines) + "\n"
