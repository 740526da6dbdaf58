"""Records out of a table, as a tracker exports it or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from teamrun.domain.backlog.importing import MAX_IMPORT_BYTES
from teamrun.domain.backlog.importing.records import (
    DESCRIPTIONS,
    NAME_LENGTH,
    TITLES,
    Field,
    Record,
    Remarks,
    plain,
    quoted,
)
from teamrun.domain.backlog.importing.states import STATES, is_state, state_names
from teamrun.domain.errors import BadInputError

MAX_COLUMNS = 20_000
"""Jira gives each comment of an issue a column."""
_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 30
_LINES_NAMED = 10
_KNOWN = {*TITLES, *DESCRIPTIONS, *STATES, "id", "key", "issuekey", "labels", "priority", "assignee"}
_FORMULA_GUARD = re.compile(r"\A'(?=[-=+@>])")
"""Trackers put an apostrophe before what a spreadsheet would take for a formula."""

_ACCOUNT = re.compile(r"\[~accountid:([\w:-]{1,100})\]|(?<=M;)([\w:-]{20,100})(?=;)")
"""How Jira writes a mention, and a comment's author after its time."""

csv.field_size_limit(MAX_IMPORT_BYTES)


def _header(text: str) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter: those that give the most names that we know."""
    lines = [line[:1_000_000] for line in islice(io.StringIO(text), _HEADER_WITHIN_LINES)]
    found = []
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = set(map(plain, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])))
            has_title = not names.isdisjoint(TITLES)
            found.append((len(names & _KNOWN), has_title, -number, line.count(delimiter), delimiter))
    _, has_title, number, _, delimiter = max(found, key=lambda each: each[:-1])
    if not has_title:
        raise BadInputError(
            f"The file is neither JSON nor a table with a column of titles: it begins {quoted(text.lstrip())}. "
            "In a table, name that column Title."
        )
    return -number, delimiter


def _rows(lines: Iterator[str], delimiter: str, above: int) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with the line on which it begins."""
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), above + 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = above + reader.line_num + 1
    except csv.Error:
        raise BadInputError(
            f"The row on line {line} has a quotation mark that is not closed, or text right after a closing one. "
            "Inside a quoted cell, write each quotation mark twice."
        ) from None


def _misfit(row: list[str], named: int, state_columns: set[int]) -> str | None:
    """What shows that a row of another length than the header was split wrongly. `named` columns have a name."""
    if extra := "".join(row[named:]).strip():
        return f"has more cells than there are column names: {quoted(extra)} is left over"
    has_state = any(is_state(cell) for number, cell in enumerate(row) if number in state_columns)
    if state_columns and not has_state and (stray := next(filter(is_state, row[1:]), None)):
        return f"has the state {quoted(stray)} in another column"
    return None


def records(text: str, remarks: Remarks) -> Iterator[Record]:
    text = re.sub(r"\r+\n?", "\n", text)
    (above, delimiter), lines = _header(text), io.StringIO(text)
    skipped = [line.strip(f'{_DELIMITERS}" \n') for line in islice(lines, above)]
    if skipped := [line for line in skipped if line and line != "sep="]:
        remarks.notes.append(f"Left out above the column names: {', '.join(map(quoted, skipped))}.")
    rows = _rows(lines, delimiter, above)
    _, header = next(rows)
    if len(header) > MAX_COLUMNS:
        raise BadInputError(f"The table has over {MAX_COLUMNS:,} columns. Export fewer fields.")
    names = [name.strip()[:NAME_LENGTH] or f"Column {number}" for number, name in enumerate(header, 1)]
    plain_names = frozenset(map(plain, names))
    named = max(number for number, name in enumerate(header, 1) if name.strip())
    states = set(state_names(plain_names))
    state_columns = {number for number, name in enumerate(names) if plain(name) in states}
    remedy = f"Put quotation marks round a cell that holds {delimiter!r} or a line break."
    lengths: dict[int, int] = {}
    for line, row in rows:
        lengths[line] = len(row)
        if len(row) != len(header) and (misfit := _misfit(row, named, state_columns)):
            raise BadInputError(f"The row on line {line} {misfit}. {remedy}")
        if row == header:  # pages of an export, joined
            continue
        cells = zip(names, row, strict=False)
        fields = [Field(name, _FORMULA_GUARD.sub("", cell.strip())) for name, cell in cells if cell.strip()]
        yield Record(f"Line {line}", fields, plain_names, is_row=True)
    if len(set(lengths.values())) > 1:
        uneven = [str(line) for line, length in lengths.items() if length != len(header)]
        places = ", ".join(uneven[:_LINES_NAMED]) + (" and more" if uneven[_LINES_NAMED:] else "")
        remarks.notes.append(f"Rows of uneven length may have been split wrongly: see line {places}. {remedy}")


def name_accounts(rows: list[Record]) -> None:
    """Puts names in place of Jira's account ids, wherever the table has both for somebody."""
    roles = ("assignee", "reporter", "creator", "watchers", "projectlead")
    people = (zip(row.every((f"{role}id",)), row.every((role,)), strict=False) for row in rows for role in roles)
    names = {account: name[:NAME_LENGTH] for pairs in people for account, name in pairs}

    def named(found: re.Match[str]) -> str:
        name = names.get(found[1] or found[2])
        return f"@{name}" if name else found[0]

    for row in rows if names else ():
        row.fields[:] = [Field(name, _ACCOUNT.sub(named, cell)) for name, cell in row.fields]
