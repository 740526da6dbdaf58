"""Records out of JSON, wherever in it they are kept."""

import json
import re
from collections.abc import Iterator

from teamrun.domain.backlog.importing import trello
from teamrun.domain.backlog.importing.records import (
    NAME_LENGTH,
    TITLES,
    Field,
    Json,
    Record,
    Remarks,
    is_set,
    name_of,
    plain,
    quoted,
)
from teamrun.domain.backlog.importing.states import is_state
from teamrun.domain.errors import BadInputError
from teamrun.domain.text import printable

MAX_DEPTH = 60
_TOO_DEEP = f"The file is nested over {MAX_DEPTH} levels deep. Give a list of tickets."
_LISTS = ("tickets", "issues", "cards", "tasks", "items", "backlog", "nodes", "edges", "data", "results", "value")
_INNER = ("node", "issue", "content", "fields")
"""Where GraphQL, GitHub's projects and Jira keep most of an entry's fields."""
_SPACE = re.compile(r"\s*")


def _members(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members: dict[str, Json] = {}
    for name, value in pairs:
        if members.setdefault(name, value) is not value and members[name] != value:
            raise BadInputError(f"{quoted(name)} is given twice in one object. Keep one of them.")
    return members


def _shallow(value: Json) -> Json:
    level = [value]
    for _ in range(MAX_DEPTH):
        containers = (
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        )
        if not (level := [inner for each in containers for inner in each]):
            return value
    raise BadInputError(_TOO_DEEP)


def _values(text: str) -> Iterator[Json]:
    """There may be several: JSON Lines, or the pages that `gh api --paginate` prints."""
    decoder, end = json.JSONDecoder(object_pairs_hook=_members, strict=False), 0
    try:
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(text, start)
            yield _shallow(value)
    except RecursionError:
        raise BadInputError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        found = printable(error.doc[error.pos :][:30]).partition("\n")[0]
        raise BadInputError(
            f"The file is not JSON at line {error.lineno}, column {error.colno}, `{found}`: {error.msg.lower()}. "
            "JSON has no comments, no trailing commas and no text round it."
        ) from None
    except ValueError:
        raise BadInputError("The file holds a number that is too long. Put it in quotes.") from None


def _object(entry: Json) -> dict[str, Json]:
    return entry if isinstance(entry, dict) else {"title": entry}


def _has_title(value: dict[str, Json]) -> bool:
    return any(plain(name) in TITLES and is_set(each) for name, each in _flat(value).items())


def _holds_tickets(value: Json) -> bool:
    if isinstance(value, list):
        return any(isinstance(each, dict) and _has_title(each) for each in value)
    return isinstance(value, dict) and any(map(_holds_tickets, value.values()))


def _holders(value: dict[str, Json]) -> list[str]:
    """The members that hold the tickets. None, if the object is a ticket itself."""
    names = {plain(name): name for name, each in value.items() if isinstance(each, list | dict)}
    if "tickets" not in names and "title" in map(plain, value):
        return []  # its `tasks` or `items` are a part of it
    if known := [names[name] for name in _LISTS if name in names]:
        return known
    return [] if _has_title(value) else [name for name in names.values() if _holds_tickets(value[name])]


def _entries(value: Json, remarks: Remarks) -> list[dict[str, Json]]:
    if isinstance(value, list):
        return [_object(entry) for each in value for entry in (each if isinstance(each, list) else [each])]
    if not isinstance(value, dict):
        raise BadInputError('The file holds no tickets. Give a list such as [{"title": "…", "description": "…"}].')
    if trello.is_board(value):
        return trello.cards(value, remarks)
    holders = _holders(value)
    if value and all(isinstance(each, list) and is_state(name) for name, each in value.items()):
        holders = list(value)
    elif not holders:
        return [value]
    for name in sorted(value.keys() - holders):
        remarks.omit(name)
    is_column = len(holders) > 1 or holders == list(value)
    return [
        {"column": name, **entry} if is_column and is_state(name) else entry
        for name in holders
        for entry in _entries(value[name], remarks)
    ]


def _project_fields(values: Json) -> dict[str, Json]:
    """GraphQL gives the fields of a GitHub project's item as a list."""
    nodes = values.get("nodes") if isinstance(values, dict) else None
    return {
        name: next((each for key, each in node.items() if key not in {"field", "id", "__typename"}), None)
        for node in (nodes if isinstance(nodes, list) else [])
        if isinstance(node, dict) and (name := name_of(node.get("field")))
    }


def _flat(entry: dict[str, Json], levels: int = 3) -> dict[str, Json]:
    """With the members of inner objects beside its own. Of two that differ, neither is lost."""
    inner = {name: _flat(entry[name], levels - 1) for name in _INNER if levels and isinstance(entry.get(name), dict)}
    inner = {name: members for name, members in inner.items() if members.get("type") != "doc"}  # rich text
    if fields := _project_fields(entry.get("fieldValues")):
        inner["fieldValues"] = fields
    flat: dict[str, Json] = {}
    for rank, members in enumerate(
        [*inner.values(), {name: each for name, each in entry.items() if name not in inner}]
    ):
        for name, each in members.items():
            if not is_set(flat.get(name)):
                flat[name] = each
            elif each != flat[name]:
                flat[name + " " * rank] = each
    return flat


def records(text: str, remarks: Remarks) -> Iterator[Record]:
    entries = (entry for value in _values(text) for entry in _entries(value, remarks))
    for number, entry in enumerate(map(_flat, entries), 1):
        fields = [Field(name.strip()[:NAME_LENGTH], each) for name, each in entry.items() if is_set(each)]
        yield Record(f"Ticket {number} of the file", fields, frozenset(map(plain, entry)))
